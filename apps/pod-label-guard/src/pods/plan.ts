// Pure: a pod and its baseline -> what is pinned on it, and what to put back.
import { refOf, type KubeObject } from '@trueup/core';
import type { Judgement, Plan } from '@trueup/core/policy';
import { matchesSelector, type LabelSelector } from '@trueup/core/schema';
import type { Pinned } from '../baselines/format.ts';
import {
  describeKey,
  describeValue,
  isHeld,
  isSameKey,
  readKey,
  valueOn,
  type KeyValue,
  type Pin,
  type PodKeys,
} from './pins.ts';

/** What another policy holds a key of the same pod to. */
export interface Claim extends KeyValue {
  readonly policy: string;
}

export interface PodInput {
  readonly pins: readonly Pin[];
  readonly selector: LabelSelector | undefined;
  readonly pod: PodKeys;
  readonly baseline: Pinned | undefined;
  readonly claims: readonly Claim[];
}

export type PodPlan =
  | { readonly type: 'unguarded' }
  | {
      readonly type: 'guarded';
      /** The very object that came in, unless it has to be stored. */
      readonly baseline: Pinned;
      readonly repairs: readonly KeyValue[];
      /** Keys that two policies hold to different values. Neither writes them. */
      readonly disputes: readonly Claim[];
    };

/** What a plan with a dispute depends on. */
export const OTHER_GUARDS = 'guards';

const GUARDED = { guarded: 1 };
const FIRST_SEEN = { guarded: 1, firstSeen: 1 };

export interface ObservedPod extends PodInput {
  readonly object: KubeObject;
  /** What the policy's namespaceSelector says of it. */
  readonly namespace: Judgement<KubeObject>['type'];
}

/** Its state says whether the pod is guarded. */
export interface GuardedPodPlan extends Plan<boolean> {
  readonly pod: PodPlan | { readonly type: 'unknown' };
}

export function planGuardedPod(seen: ObservedPod): GuardedPodPlan {
  const { namespace, object } = seen;
  if (namespace !== 'selected' && namespace !== 'unselected') return { pod: { type: 'unknown' } };
  const pod = namespace === 'selected' ? planPod(seen) : ({ type: 'unguarded' } as const);
  if (pod.type === 'unguarded') return { pod, state: false, counts: {} };
  const problems = pod.disputes.map((claim) => ({
    object: refOf(object),
    reason: 'BaselinesDisagree',
    message: `LabelGuard ${claim.policy} holds ${describeKey(claim)} to another value (${describeValue(claim.value)}), so neither repairs it; choose one with pod-label-guard repin`,
  }));
  const counts = pod.baseline.origin === 'FirstSeen' ? FIRST_SEEN : GUARDED;
  return {
    pod,
    state: true,
    counts,
    problems,
    dependsOn: problems.length > 0 ? [OTHER_GUARDS] : [],
  };
}

/** The selector is tried on the pinned values, so a change that slipped through sheds nothing. */
export function planPod(input: PodInput): PodPlan {
  const { pins, selector, pod, claims } = input;
  if (!input.baseline && !matchesSelector(selector, pod.labels)) return { type: 'unguarded' };
  const baseline = revise(input);
  if (!matchesSelector(selector, labelsOf(baseline)))
    return input.baseline ? planPod({ ...input, baseline: undefined }) : { type: 'unguarded' };
  const held = heldValues(pins, baseline);
  const disputes = claims.filter((claim) =>
    held.some((own) => isSameKey(own, claim) && own.value !== claim.value),
  );
  const repairs = held.filter(
    (own) => own.value !== valueOn(pod, own) && !disputes.some((claim) => isSameKey(own, claim)),
  );
  return { type: 'guarded', baseline, repairs, disputes };
}

/** The values of a baseline that the pins allow no change to. */
export function heldValues(pins: readonly Pin[], { values }: Pinned): KeyValue[] {
  return values.filter((one) => pins.some((pin) => isSameKey(pin, one) && isHeld(pin, one.value)));
}

/** Fits a baseline to the pins. An open key takes another policy's value before the pod's own. */
function revise({ pins, pod, baseline, claims }: PodInput): Pinned {
  const recorded = pins.map((pin) => baseline?.values.find((one) => isSameKey(one, pin)));
  const values = pins.map((pin, index): KeyValue => {
    const known = recorded[index];
    if (known && isHeld(pin, known.value)) return known;
    const claim = claims.find((one) => isSameKey(one, pin));
    const seen = claim ? { in: pin.in, key: pin.key, value: claim.value } : readKey(pod, pin);
    return known && seen.value === undefined ? known : seen;
  });
  if (!baseline || recorded.includes(undefined)) return { origin: 'FirstSeen', values };
  const isSame =
    values.length === baseline.values.length &&
    values.every((one, index) => one === recorded[index]);
  return isSame ? baseline : { origin: baseline.origin, values };
}

function labelsOf({ values }: Pinned): Record<string, string> {
  return Object.fromEntries(
    values.flatMap(({ in: map, key, value }) =>
      map === 'labels' && value !== undefined ? [[key, value]] : [],
    ),
  );
}
