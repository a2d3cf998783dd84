import {
  describeRef,
  fieldAt,
  isRefusal,
  messageOf,
  missingRight,
  refOf,
  type KubeObject,
  type Logger,
  type Outcome,
  type PolicyContext,
  type Problem,
  type Verdict,
} from '@trueup/core';
import { MECHANISMS, type Mechanism, type Spec } from '../policy.ts';
import type { Services } from '../services.ts';
import { enforcing, Evidence } from './evidence.ts';
import { mechanismFor, type Served } from './kinds.ts';
import { PROPAGATION_MS, type Finding, type Subjects } from './prober.ts';
import { Trial, type TrialTools } from './trial.ts';

/** Keeps one policy's mechanism installed and proven, and only then removes any other. */
export class Enforcer {
  /** The last probe found no pod to try. */
  #needsSubject = false;
  readonly #tools: TrialTools;
  readonly #trials = new Map<Mechanism, Trial>();
  #wanted: Mechanism | undefined;
  #hasRecalled = false;
  #removedAt = -Infinity;

  constructor(context: PolicyContext<Spec>, services: Services, subjects: Subjects) {
    const evidence = new Evidence(services.registry, context.policy);
    this.#tools = { context, services, evidence, subjects };
  }

  /** In a move between mechanisms, it is the old one until the new one is proven. */
  get fields(): { mechanism: Mechanism | undefined; proof: string | undefined } {
    const { proven, proof } = this.#tools.evidence;
    return { mechanism: proven ?? this.#wanted, proof: proven && proof };
  }

  verdict(hasPods: boolean): Verdict {
    const { context, evidence } = this.#tools;
    if (context.dryRun) return enforcing('False', 'DryRun', 'spec.dryRun is true');
    if (!hasPods) return evidence.verdict('none');
    return evidence.verdict(this.#needsSubject ? 'nothing held' : 'some');
  }

  /** By the pod's key, why a repair did not hold. While it has any, `Enforcing` is false. */
  get unrepaired(): Map<string, Problem> {
    return this.#tools.evidence.unrepaired;
  }

  /** A change to this pod got past admission, so the next run probes again. */
  doubt(key: string): void {
    for (const mechanism of MECHANISMS) this.#trialOf(mechanism).prober.doubt(key);
  }

  /** Hears of a pod that can be probed, and gives whether it should be. */
  notice(pod: KubeObject): boolean {
    if (this.#needsSubject) return true;
    return this.#wanted !== undefined && this.#trialOf(this.#wanted).prober.notice(pod);
  }

  async reconcile(log: Logger): Promise<Outcome> {
    const { context, services, evidence } = this.#tools;
    const { registry } = services;
    const served = await (context.dryRun ? registry.served() : registry.synced());
    const wanted = (this.#wanted = mechanismFor(context.policy.spec, served));
    if (context.dryRun) return { type: 'done' };
    await this.#recall();
    const finding = await this.#try(wanted, served, log);
    // A cluster can serve the API and not act on it, so the webhook is kept up until the proof.
    const standsIn =
      wanted === 'MutatingAdmissionPolicy' &&
      finding.type !== 'proven' &&
      registry.objectsOf(context.policy.name, 'Webhook').length > 0;
    const findings = standsIn ? [finding, await this.#try('Webhook', served, log)] : [finding];
    this.#needsSubject = finding.type === 'no subject';
    evidence.failure = failureOf(finding);
    return unfinished(findings) ?? this.#keepOnly(standsIn ? [wanted, 'Webhook'] : [wanted], log);
  }

  /** A proof outlives a restart, since each probe is a line in the audit log. */
  async #recall(): Promise<void> {
    if (this.#hasRecalled) return;
    const { context, evidence } = this.#tools;
    const proof = fieldAt(await context.client.get(context.policy), ['status', 'proof']);
    evidence.proof = typeof proof === 'string' ? proof : undefined;
    this.#hasRecalled = true;
  }

  async #try(mechanism: Mechanism, served: Served, log: Logger): Promise<Finding> {
    try {
      return await this.#trialOf(mechanism).run(served[mechanism], log);
    } catch (error) {
      if (isRefusal(error) || missingRight(error))
        this.#tools.evidence.failure = { reason: 'NotInstalled', message: messageOf(error) };
      throw error;
    }
  }

  #trialOf(mechanism: Mechanism): Trial {
    const trial = this.#trials.get(mechanism) ?? new Trial(this.#tools, mechanism);
    this.#trials.set(mechanism, trial);
    return trial;
  }

  /** It waits out each change, so that `Ready` means that this generation's rule alone applies. */
  async #keepOnly(kept: readonly Mechanism[], log: Logger): Promise<Outcome> {
    const { client, clock, policy } = this.#tools.context;
    const changedAt = Math.max(this.#removedAt, ...kept.map((one) => this.#trialOf(one).writtenAt));
    const afterMs = changedAt + PROPAGATION_MS - clock.now();
    if (afterMs > 0) return { type: 'waiting', afterMs };
    const others = MECHANISMS.filter((one) => !kept.includes(one)).flatMap((one) =>
      this.#tools.services.registry.objectsOf(policy.name, one),
    );
    if (others.length === 0) return { type: 'done' };
    for (const ref of others.toReversed().map(refOf)) {
      if ((await client.delete(ref)) === 'gone') continue;
      log.info({ object: describeRef(ref) }, 'removed an admission object');
    }
    this.#removedAt = clock.now();
    return { type: 'waiting', afterMs: PROPAGATION_MS };
  }
}

function failureOf(finding: Finding): Evidence['failure'] {
  if (finding.type !== 'blocked') return undefined;
  const { reason, message } = finding.problem;
  return { reason: reason === 'NotEnforcing' ? reason : 'NotInstalled', message };
}

/** Undefined if no trial has to run again. */
function unfinished(findings: readonly Finding[]): Outcome | undefined {
  const waits = findings.flatMap((one) => ('retryAfterMs' in one ? [one.retryAfterMs] : []));
  const problems = findings.flatMap((one) => (one.type === 'blocked' ? [one.problem] : []));
  if (waits.length === 0) return undefined;
  const afterMs = Math.min(...waits);
  return problems.length > 0
    ? { type: 'requeue', afterMs, problems }
    : { type: 'waiting', afterMs };
}
