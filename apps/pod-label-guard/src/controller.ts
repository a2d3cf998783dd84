import {
  counted,
  type Attempt,
  type KubeObject,
  type ObjectRef,
  type Outcome,
  type PolicyContext,
  type PolicyController,
  type Preview,
  type RequestResult,
  type StatusReport,
} from '@trueup/core';
import { Enforcer } from './admission/enforcer.ts';
import { previewAdmission } from './admission/preview.ts';
import { heldPin } from './admission/probe.ts';
import { digestOf } from './digest.ts';
import type { GuardedPods } from './guarded-pods.ts';
import {
  ADMISSION_KEY,
  BASELINES_KEY,
  DAMAGE_KEY,
  isPodKey,
  orphanKey,
  uidOfOrphan,
} from './keys.ts';
import type { Spec } from './policy.ts';
import { previewPod, summarize } from './preview.ts';
import { disputeProblems, repair } from './repair.ts';
import { repin } from './repin.ts';
import type { Services } from './services.ts';

/** How long to give a cache that lags, or a repin that is under way. */
const CATCH_UP_MS = 250;
const DONE: Outcome = { type: 'done' };

/** One generation of one LabelGuard. */
export class GuardController implements PolicyController {
  readonly pods: GuardedPods;
  readonly #context: PolicyContext<Spec>;
  readonly #services: Services;
  readonly #enforcer: Enforcer;
  #isAtWork = false;
  #hasSurveyed = false;
  /** A digest of the other mutators and the proof, as of the last reconcile of admission. */
  #admission = '';

  constructor(pods: GuardedPods, services: Services) {
    const { context } = pods;
    this.pods = pods;
    this.#context = context;
    this.#services = services;
    this.#enforcer = new Enforcer(context, services, {
      all: () => pods.watch.values().filter((pod) => this.#canProbe(pod)),
      get: (key) => [pods.watch.get(key)].find((pod) => pod && this.#canProbe(pod)),
    });
    services.registry.changes.add((policy = context.policy.name) => {
      if (policy === context.policy.name) context.enqueue(ADMISSION_KEY);
    }, context.signal);
    services.keyring.secret.changes.add(() => context.enqueue(ADMISSION_KEY), context.signal);
  }

  /** False on a standby, which has no counts. */
  get isAtWork(): boolean {
    return this.#isAtWork;
  }

  *keys(): Generator<string> {
    const { watch, book } = this.pods;
    yield ADMISSION_KEY;
    yield DAMAGE_KEY;
    for (const [key, pod] of watch.entries()) if (this.pods.isRelevant(pod)) yield key;
    for (const { pod, uid } of book.all())
      if (watch.get(pod)?.metadata.uid !== uid) yield orphanKey(uid);
    yield BASELINES_KEY;
  }

  reconcile(key: string, attempt: Attempt): Promise<Outcome> {
    this.#isAtWork = true;
    if (isPodKey(key)) return this.#reconcilePod(key, attempt);
    if (key === ADMISSION_KEY) return this.#reconcileAdmission(attempt);
    if (this.#context.dryRun) return Promise.resolve(DONE);
    if (key === DAMAGE_KEY)
      return Promise.resolve({ type: 'done', problems: this.pods.scribe.damage() });
    return key === BASELINES_KEY ? this.#save() : this.#reconcileOrphan(uidOfOrphan(key) ?? '');
  }

  async preview(key: string): Promise<Preview> {
    if (isPodKey(key)) return previewPod(this.pods, key);
    if (key === ADMISSION_KEY) return previewAdmission(this.#context, this.#services);
    return { actions: [], problems: key === DAMAGE_KEY ? this.pods.scribe.damage() : [] };
  }

  previewSummary(): string[] {
    return summarize(this.pods);
  }

  status(): StatusReport {
    const { guarded, firstSeen } = this.pods;
    const { fields } = this.#enforcer;
    const verb = this.#context.dryRun ? 'would guard' : 'guarding';
    return {
      fields: { ...fields, guardedPods: guarded.size, firstSeenPods: firstSeen },
      conditions: [this.#enforcer.verdict(guarded.size > 0)],
      summary: `${verb} ${counted(guarded.size, 'pod')}`,
    };
  }

  objectOf(key: string): ObjectRef | undefined {
    return isPodKey(key) ? this.pods.watch.refFor(key) : undefined;
  }

  request(payload: unknown): Promise<RequestResult> {
    return repin(this.pods, this.#services, payload);
  }

  async #reconcileAdmission({ log }: Attempt): Promise<Outcome> {
    const outcome = await this.#enforcer.reconcile(log);
    const admission = digestOf([this.#services.registry.mutators, this.#enforcer.fields.proof]);
    if (admission !== this.#admission)
      for (const key of this.#enforcer.unrepaired.keys()) this.#context.enqueue(key);
    this.#admission = admission;
    return outcome;
  }

  async #reconcilePod(key: string, attempt: Attempt): Promise<Outcome> {
    const { watch, book, scribe } = this.pods;
    const { peers, metrics, registry } = this.#services;
    const pod = watch.get(key);
    if (pod && peers.repinning.has(pod.metadata.uid))
      return { type: 'waiting', afterMs: CATCH_UP_MS };
    const plan = this.pods.settle(key);
    if (!pod || plan.type !== 'guarded' || this.#context.dryRun) {
      if (plan.type !== 'unknown') this.#enforcer.unrepaired.delete(key);
      return DONE;
    }
    if (this.#canProbe(pod) && this.#enforcer.notice(pod)) this.#context.enqueue(ADMISSION_KEY);
    const problems = disputeProblems(pod, plan.disputes);
    const { repairs } = plan;
    const baseline = book.get(pod.metadata.uid);
    if (repairs.length > 0 && baseline) {
      const isSound = await scribe.isCurrent(baseline);
      if (!isSound || book.get(baseline.uid)?.revision !== baseline.revision)
        return { type: 'requeue', afterMs: CATCH_UP_MS, problems };
    }
    const admission = this.#admission;
    const result =
      repairs.length > 0
        ? await repair(this.pods, registry, { pod, repairs, admission }, attempt.log)
        : this.#context.writes.atRest({ object: { ...watch.refFor(key), uid: pod.metadata.uid } });
    if (result?.type === 'written') {
      metrics.repairs.inc({ policy: this.#context.policy.name });
      this.#enforcer.doubt(key);
      this.#context.enqueue(ADMISSION_KEY);
    }
    const blocked = result?.type === 'written' ? result.contested : result;
    if (!blocked) {
      this.#enforcer.unrepaired.delete(key);
      return { type: 'done', problems };
    }
    this.#enforcer.unrepaired.set(key, blocked.problem);
    const afterMs = admission === this.#admission ? blocked.retryAfterMs : CATCH_UP_MS;
    return { type: 'requeue', afterMs, problems: [...problems, blocked.problem] };
  }

  /** The pod cache may lag the baselines, so only the server can say that a pod is gone. */
  async #reconcileOrphan(uid: string): Promise<Outcome> {
    const { watch, book } = this.pods;
    const baseline = book.get(uid);
    if (!baseline || watch.lookup(baseline.pod).type === 'unknown') return DONE;
    const live = await this.#context.client.find(watch.refFor(baseline.pod), {
      metadataOnly: true,
    });
    if (live?.metadata.uid !== uid) this.pods.forget(uid);
    return DONE;
  }

  /** The first batch covers every pod, so that `Ready` means that all baselines are stored. */
  async #save(): Promise<Outcome> {
    const { watch, book, scribe } = this.pods;
    if (!this.#hasSurveyed) {
      for (const [key, pod] of watch.entries())
        if (!book.get(pod.metadata.uid) && this.pods.isRelevant(pod)) this.pods.settle(key);
    }
    this.#hasSurveyed = true;
    await scribe.save();
    return book.hasUnsaved ? { type: 'requeue', afterMs: scribe.delayMs } : DONE;
  }

  #canProbe(pod: KubeObject): boolean {
    return this.pods.isSelected(pod) && heldPin(this.pods.pins, pod) !== undefined;
  }
}
