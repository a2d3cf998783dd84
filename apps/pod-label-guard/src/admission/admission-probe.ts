import { keyOf, type KubeObject, type Logger } from '@trueup/core';
import type { Blocked, PolicyContext } from '@trueup/core/policy';
import { backoffMs, inParallel } from '@trueup/core/queue';
import type { GuardedPods } from '../pods/guarded-pods.ts';
import type { Spec } from '../policy.ts';
import { Coverage } from './coverage.ts';
import { probe, type ProbeResult, type ProbeTarget } from './probe.ts';

/** How long API servers may take to act on a change to admission objects. */
export const PROPAGATION_MS = 1500;
export const PROBE_BACKOFF = { firstMs: 200, longestMs: 10_000 };
/** Failed probes before a mechanism counts as broken: 13 s, where new objects take about one. */
const PROBES_BEFORE_A_VERDICT = 7;
const PROBES_AT_ONCE = 4;
/** Admission objects of others that never stop changing put a probe off for no longer. */
const LONGEST_DELAY_MS = 10_000;

/** The digest of the admission objects that a probe last found working. */
export interface Proof {
  digest?: string | undefined;
}

export type ProbeOutcome =
  | { readonly type: 'proven' | 'no pod' }
  | { readonly type: 'pending'; readonly retryAfterMs: number }
  | Blocked;

export const PLAN_AGAIN: ProbeOutcome = { type: 'pending', retryAfterMs: 0 };

type Failed = Exclude<ProbeResult, { type: 'held' }>;

/** Decides when to probe one mechanism, and on which pods, until it is seen to work. */
export class AdmissionProbe {
  readonly #context: PolicyContext<Spec>;
  readonly #pods: GuardedPods;
  readonly #proof: Proof;
  /** The proof that is being worked towards. Another one starts all over. */
  #goal: string | undefined;
  /** Undefined while nothing of others bears on the mechanism, when one pod stands for all. */
  #coverage: Coverage | undefined;
  #mayLackCoverage = false;
  #isInDoubt = false;
  /** The key of a pod on which a change got through. No other pod can pass in its place. */
  #suspect: string | undefined;
  #failures = 0;
  #cause = '';
  #probeAt = 0;
  #delayedSince: number | undefined;

  constructor(pods: GuardedPods, proof: Proof) {
    this.#context = pods.context;
    this.#pods = pods;
    this.#proof = proof;
  }

  /** A change to this pod got past admission, so the next run probes whatever is proven. */
  probeAgain(key: string): void {
    this.#isInDoubt = true;
    this.#suspect ??= key;
  }

  /** The admission objects were just written. */
  restart(): void {
    this.#isInDoubt = true;
    this.#failures = 0;
    this.#probeAt = this.#context.clock.now() + PROBE_BACKOFF.firstMs;
  }

  /** Gives whether no probe has stood for this pod. The next run then makes one. */
  notice(pod: KubeObject): boolean {
    const isNew = this.#coverage?.lacks(pod) ?? false;
    this.#mayLackCoverage ||= isNew;
    return isNew;
  }

  /** `goal` is the digest of the objects under test. */
  async run(target: ProbeTarget, goal: string, log: Logger): Promise<ProbeOutcome> {
    const { clock } = this.#context;
    const { mechanism } = target;
    if (goal !== this.#goal) this.#aimAt(goal, target);
    const isProven = this.#proof.digest === goal && !this.#isInDoubt;
    if (isProven && !this.#mayLackCoverage) return { type: 'proven' };
    // The wait comes first: every repair leads here, and the search may pass over all pods.
    if (clock.now() < this.#probeAt) return this.#unproven();
    this.#delayedSince = undefined;
    const pods = this.#choose(isProven);
    if (pods.length === 0) return { type: isProven ? 'proven' : 'no pod' };
    this.#isInDoubt = true;
    const failed = await this.#probeAll(target, pods);
    this.#failures = failed ? this.#failures + 1 : 0;
    this.#probeAt = clock.now() + backoffMs(PROBE_BACKOFF, this.#failures || 1);
    if (failed) {
      this.#cause = `${mechanism}: ${failed.message}`;
      return this.#unproven();
    }
    if (this.#proof.digest !== goal) log.info({ mechanism }, 'admission is proven to work');
    this.#proof.digest = goal;
    this.#suspect = undefined;
    this.#isInDoubt = false;
    return { type: 'proven' };
  }

  #aimAt(goal: string, { mutators, hasAdditions }: ProbeTarget): void {
    const { clock } = this.#context;
    this.#goal = goal;
    this.#failures = 0;
    this.#coverage =
      mutators.length > 0 || hasAdditions ? new Coverage(this.#pods.pins) : undefined;
    if (!this.#coverage) return;
    if (this.#proof.digest === goal) {
      // A proof from before a restart stands for the pods that there are.
      for (const pod of this.#candidates()) this.#coverage.add(pod);
      return;
    }
    // A server that has yet to act on another's change would pass the probe as it did before.
    this.#delayedSince ??= clock.now();
    this.#probeAt = Math.min(clock.now() + PROPAGATION_MS, this.#delayedSince + LONGEST_DELAY_MS);
  }

  /** After a failure it adds a pod that differs each time, since some refuse every write. */
  #choose(isProven: boolean): KubeObject[] {
    this.#mayLackCoverage = false;
    const found = this.#suspect === undefined ? undefined : this.#pods.watch.get(this.#suspect);
    const suspect = found && this.#pods.canProbe(found) ? found : undefined;
    if (!suspect) this.#suspect = undefined;
    const pods = [
      ...(suspect ? [suspect] : []),
      ...(this.#coverage?.missingFrom(this.#candidates()) ?? []),
    ];
    if (isProven || (pods.length > 0 && this.#failures === 0)) return [...new Set(pods)];
    const first = this.#candidates()
      .take(this.#failures + 1)
      .toArray();
    const next = first[this.#failures % first.length];
    return [...new Set(next ? [...pods, next] : pods)];
  }

  /** A pod that refuses the probe for another reason is passed over, once any pod has passed. */
  async #probeAll(target: ProbeTarget, pods: readonly KubeObject[]): Promise<Failed | undefined> {
    const results = new Map<KubeObject, ProbeResult>();
    let hasSlipped = false;
    await inParallel(pods, PROBES_AT_ONCE, async (pod) => {
      if (hasSlipped) return;
      const result = await probe(this.#context.client, target, pod);
      results.set(pod, result);
      hasSlipped ||= result.type === 'slipped';
      if (result.type === 'held') this.#coverage?.add(pod);
    });
    const failures = pods.flatMap((pod) => {
      const result = results.get(pod);
      return result && result.type !== 'held' ? [{ ...result, pod }] : [];
    });
    const slipped = failures.find(({ type }) => type === 'slipped');
    if (slipped) {
      this.#suspect = keyOf(slipped.pod);
      return slipped;
    }
    if (failures.length === pods.length) return failures[0];
    for (const { pod } of failures) this.#coverage?.add(pod);
    return undefined;
  }

  #candidates(): IteratorObject<KubeObject> {
    return this.#pods.watch.values().filter((pod) => this.#pods.canProbe(pod));
  }

  #unproven(): ProbeOutcome {
    const { clock, policy } = this.#context;
    const retryAfterMs = this.#probeAt - clock.now();
    if (this.#failures < PROBES_BEFORE_A_VERDICT) return { type: 'pending', retryAfterMs };
    if (this.#proof.digest === this.#goal) this.#proof.digest = undefined;
    const problem = { object: policy, reason: 'NotEnforcing', message: this.#cause };
    return { type: 'blocked', problem, retryAfterMs };
  }
}
