import {
  describeRef,
  keyPatch,
  pendingEdits,
  refOf,
  type Guarded,
  type KubeObject,
  type Logger,
  type Problem,
} from '@trueup/core';
import type { Registry } from './admission/registry.ts';
import { digestOf } from './digest.ts';
import type { GuardedPods } from './guarded-pods.ts';
import { describeKey, describeValue, pathOf, toEdit, valueOn, type KeyValue } from './pins.ts';
import type { Claim } from './plan.ts';
import { sideEffectOf } from './side-effects.ts';

export interface Repair {
  readonly pod: KubeObject;
  readonly repairs: readonly KeyValue[];
  /** A digest of the state of admission. A repair that it dropped is tried again when this changes. */
  readonly admission: string;
}

/** Puts pinned values back on the very version of the pod that was seen to differ. */
export async function repair(
  pods: GuardedPods,
  registry: Registry,
  { pod, repairs, admission }: Repair,
  log: Logger,
): Promise<Guarded> {
  const { context, watch } = pods;
  const object = refOf(pod);
  const edits = repairs.map(toEdit);
  const intent = {
    object,
    goal: digestOf([repairs, admission]),
    paths: repairs.map(pathOf),
    advice: 'admission is not stopping it',
  };
  const blocked = await context.writes.check(intent);
  if (blocked) return blocked;
  const harm = await sideEffectOf(pods, registry, { pod, changes: repairs });
  if (harm) return context.writes.block(intent, 'NotPersisted', `${harm}, so it is not made`);
  return context.writes.attempt(intent, async () => {
    const written = await context.client.patch(object, keyPatch(pod, edits) ?? {}, {
      resourceVersion: pod.metadata.resourceVersion,
      metadataOnly: true,
    });
    watch.accept(written);
    if (pendingEdits(written, edits).length > 0) return false;
    const changes = repairs
      .map((one) => describeChange(one, valueOn(pod.metadata, one)))
      .join(', ');
    log.info({ object: describeRef(object), changes }, 'repaired a pod');
    const message = `${describeRef(object)}: put back ${changes}`;
    context.event({ type: 'Warning', reason: 'Repaired', message });
    return true;
  });
}

export function describeChange(wanted: KeyValue, before: string | undefined): string {
  return `${describeKey(wanted)} from ${describeValue(before)} to ${describeValue(wanted.value)}`;
}

export function disputeProblems(pod: KubeObject, disputes: readonly Claim[]): Problem[] {
  return disputes.map((claim) => ({
    object: refOf(pod),
    reason: 'BaselinesDisagree',
    message: `LabelGuard ${claim.policy} holds ${describeKey(claim)} to another value (${describeValue(claim.value)}), so neither repairs it; choose one with pod-label-guard repin`,
  }));
}
