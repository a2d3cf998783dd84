import {
  isSameContent,
  keyOf,
  matchesSelector,
  type KubeObject,
  type PolicyContext,
  type Selected,
  type Watch,
} from '@trueup/core';
import { Book } from './baselines/book.ts';
import type { Origin, Pinned } from './baselines/format.ts';
import { Scribe } from './baselines/scribe.ts';
import { BASELINES_KEY, orphanKey } from './keys.ts';
import { pathOf, pinsOf, POD, type Pin } from './pins.ts';
import { heldValues, planPod, type Claim, type PodPlan } from './plan.ts';
import type { Spec } from './policy.ts';
import type { Services } from './services.ts';

export type Assessment = PodPlan | { readonly type: 'unknown' };

/** One policy's pods and their baselines. It follows the watches, and writes to no pod. */
export class GuardedPods {
  readonly context: PolicyContext<Spec>;
  readonly pins: readonly Pin[];
  readonly watch: Watch;
  readonly book: Book;
  readonly scribe: Scribe;
  /** By key, as of each pod's last reconcile. */
  readonly guarded = new Map<string, Origin>();
  firstSeen = 0;
  readonly #services: Services;
  /** By namespace alone: a pod that has left the label selector may still have a baseline. */
  readonly #scope: Selected;
  readonly #disputed = new Set<string>();

  constructor(context: PolicyContext<Spec>, services: Services, book: Book | undefined) {
    const { namespaceSelector } = context.policy.spec.pods;
    this.context = context;
    this.#services = services;
    this.pins = pinsOf(context.policy.spec);
    this.book = book ?? new Book();
    this.scribe = new Scribe(context, services.library, this.book);
    this.#scope = context.select(
      { ...POD, ...(namespaceSelector && { namespaceSelector }) },
      { at: 'spec.pods', fields: this.pins.map(pathOf) },
    );
    this.watch = this.#scope.watch;
    this.#scope.onChange((key, before, after) => this.#podChanged(key, before, after));
    this.book.changes.add(({ pod, uid }) => {
      context.enqueue(this.watch.get(pod)?.metadata.uid === uid ? pod : orphanKey(uid));
    }, context.signal);
  }

  /** Whether admission would take the pod, as it is now, for a guarded one. */
  isSelected(pod: KubeObject): boolean {
    return this.#hasLabels(pod) && this.#scope.judge(pod).type === 'selected';
  }

  /** Whether a pod could need any work. */
  isRelevant(pod: KubeObject): boolean {
    return this.#hasLabels(pod) || this.book.get(pod.metadata.uid) !== undefined;
  }

  assess(pod: KubeObject): Assessment {
    const { type } = this.#scope.judge(pod);
    if (type === 'unselected') return { type: 'unguarded' };
    return type === 'selected' ? this.#plan(pod) : { type: 'unknown' };
  }

  /** Assesses the pod with this key, and brings its baseline and the counts in line. */
  settle(key: string): Assessment {
    const pod = this.watch.get(key);
    const isLive = pod !== undefined && pod.metadata.deletionTimestamp === undefined;
    const plan: Assessment = isLive ? this.assess(pod) : { type: 'unguarded' };
    if (plan.type === 'unknown') return plan;
    const baseline = plan.type === 'guarded' ? plan.baseline : undefined;
    if (isLive && baseline !== this.book.get(pod.metadata.uid)) this.record(pod, baseline);
    this.#count(key, baseline?.origin);
    if (plan.type === 'guarded' && plan.disputes.length > 0) this.#disputed.add(key);
    else this.#disputed.delete(key);
    return plan;
  }

  /** Sets or drops a pod's baseline, which the next batch stores. */
  record(pod: KubeObject, baseline: Pinned | undefined): void {
    if (this.context.dryRun) return;
    if (!baseline) return this.forget(pod.metadata.uid);
    this.book.set(pod.metadata.uid, keyOf(pod), baseline);
    this.context.enqueueAfter(BASELINES_KEY, this.scribe.delayMs);
  }

  forget(uid: string): void {
    this.book.forget(uid);
    if (this.book.hasUnsaved) this.context.enqueueAfter(BASELINES_KEY, this.scribe.delayMs);
  }

  claimsOn(pod: KubeObject): Claim[] {
    const baseline = this.book.get(pod.metadata.uid);
    if (!baseline) return [];
    const { name: policy } = this.context.policy;
    return heldValues(this.pins, baseline).map((value) => ({ ...value, policy }));
  }

  /** What all policies hold a pod to. */
  allClaimsOn(pod: KubeObject): Claim[] {
    return [...this.claimsOn(pod), ...this.#services.peers.claimsOn(pod, this)];
  }

  revisitDisputes(): void {
    for (const key of this.#disputed) this.context.enqueue(key);
  }

  #podChanged(key: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before !== after && isSameContent(before, after)) return;
    if (before && !after) this.forget(before.metadata.uid);
    if (after && before !== after) this.#notice(after, before);
    if (this.guarded.has(key) || (after && this.isRelevant(after))) this.context.enqueue(key);
  }

  /**
   * Takes a baseline from the event itself, on a standby too: by the time of a reconcile, the
   * cache may hold a later version. An add is a creation only if it came by watch, not by list.
   */
  #notice(pod: KubeObject, before: KubeObject | undefined): void {
    if (!this.context.isSynced() || this.book.get(pod.metadata.uid)) return;
    if (pod.metadata.deletionTimestamp !== undefined || (before && this.#hasLabels(before))) return;
    const plan = this.#scope.judge(pod).type === 'unselected' ? undefined : this.#plan(pod);
    if (plan?.type !== 'guarded') return;
    const isBirth = !before && this.watch.state.type === 'synced';
    this.record(pod, { ...plan.baseline, origin: isBirth ? 'Creation' : 'FirstSeen' });
  }

  #plan(pod: KubeObject): PodPlan {
    return planPod({
      pins: this.pins,
      selector: this.context.policy.spec.pods.selector,
      pod: pod.metadata,
      baseline: this.book.get(pod.metadata.uid),
      claims: this.#services.peers.claimsOn(pod, this),
    });
  }

  #hasLabels({ metadata }: KubeObject): boolean {
    return matchesSelector(this.context.policy.spec.pods.selector, metadata.labels);
  }

  #count(key: string, origin: Origin | undefined): void {
    this.firstSeen +=
      Number(origin === 'FirstSeen') - Number(this.guarded.get(key) === 'FirstSeen');
    if (origin) this.guarded.set(key, origin);
    else this.guarded.delete(key);
  }
}
