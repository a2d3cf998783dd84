import { keyOf, type KubeObject } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { PolicyContext, Selected } from '@trueup/core/policy';
import { heldPin } from '../admission/probe.ts';
import type { BaselineCache } from '../baselines/cache.ts';
import type { Pinned } from '../baselines/format.ts';
import type { Spec } from '../policy.ts';
import { pathOf, pinsOf, POD, type Pin } from './pins.ts';
import { heldValues, planPod, type Claim, type ObservedPod } from './plan.ts';

/** One policy's pods and their baselines. It follows the watches, and writes to no pod. */
export class GuardedPods {
  readonly context: PolicyContext<Spec>;
  readonly pins: readonly Pin[];
  /** By namespace alone: a pod that has left the label selector may still have a baseline. */
  readonly scope: Selected;
  readonly watch: Watch;
  readonly baselines: BaselineCache;
  readonly #guards: { values(): Iterable<{ readonly pods: GuardedPods }> };

  constructor(
    context: PolicyContext<Spec>,
    baselines: BaselineCache,
    guards: { values(): Iterable<{ readonly pods: GuardedPods }> },
  ) {
    const { selector = {}, namespaceSelector } = context.policy.spec.pods;
    this.context = context;
    this.pins = pinsOf(context.policy.spec);
    this.baselines = baselines;
    this.#guards = guards;
    const options = { at: 'spec.pods', fields: this.pins.map(pathOf), match: [{ selector }] };
    this.scope = context.select({ ...POD, namespaceSelector }, options);
    this.watch = this.scope.watch;
    this.watch.onChange((key, before, after) => {
      if (before && !after) baselines.forget(before.metadata.uid);
      this.follow(key);
      if (after && context.isSynced() && !(before && this.watch.matches(before)))
        this.#notice(after, !before);
    });
  }

  /** Keeps a pod in view whose labels have left the selector, since its baseline still guards it. */
  follow(key: string): void {
    const pod = this.watch.get(key);
    if (pod && !this.watch.matches(pod)) this.watch.follow(key);
  }

  /** Whether admission takes the pod, as it is now, for a guarded one with a key to hold. */
  canProbe(pod: KubeObject): boolean {
    const isSelected = this.watch.matches(pod) && this.scope.judge(pod).type === 'selected';
    return isSelected && heldPin(this.pins, pod) !== undefined;
  }

  inputFor(pod: KubeObject): ObservedPod {
    return {
      object: pod,
      pod: pod.metadata,
      namespace: this.scope.judge(pod).type,
      pins: this.pins,
      selector: this.context.policy.spec.pods.selector,
      baseline: this.baselines.get(pod.metadata.uid),
      claims: this.claimsOn(pod, this),
    };
  }

  /** Sets or drops a pod's baseline, which the next batch stores. */
  record(pod: KubeObject, baseline: Pinned | undefined): void {
    if (this.context.dryRun) return;
    if (baseline) this.baselines.set(pod.metadata.uid, keyOf(pod), baseline);
    else this.baselines.forget(pod.metadata.uid);
  }

  /** Gives each pod that lacks one its baseline. */
  pinAll(): void {
    for (const pod of this.watch.values())
      if (this.scope.judge(pod).type === 'selected') this.#notice(pod, false);
  }

  /** What the policies hold a pod to. Two may pin one key, and must then agree on its value. */
  claimsOn({ metadata }: KubeObject, except?: GuardedPods): Claim[] {
    const claims: Claim[] = [];
    for (const { pods } of this.#guards.values()) {
      const baseline = pods === except ? undefined : pods.baselines.get(metadata.uid);
      const { name: policy } = pods.context.policy;
      if (baseline)
        claims.push(...heldValues(pods.pins, baseline).map((one) => ({ ...one, policy })));
    }
    return claims;
  }

  /**
   * Takes a baseline from the event itself, on a standby too: by the time of a reconcile, the
   * cache may hold a later version. An add is a creation only if it came by watch, not by list.
   */
  #notice(pod: KubeObject, isAdd: boolean): void {
    if (this.baselines.get(pod.metadata.uid) || pod.metadata.deletionTimestamp !== undefined)
      return;
    const input = this.inputFor(pod);
    const plan = input.namespace === 'unselected' ? undefined : planPod(input);
    const isBirth = isAdd && this.watch.state.type === 'synced';
    if (plan?.type === 'guarded')
      this.record(pod, { ...plan.baseline, origin: isBirth ? 'Creation' : 'FirstSeen' });
  }
}
