// How admission objects and baselines are tied to their policy.
import {
  entryOf,
  type FieldPath,
  type NewObject,
  type ObjectMeta,
  type UidRef,
} from '@trueup/core';
import { policyRef } from '@trueup/core/policy';

export const POLICY_LABEL = 'trueup.dev/label-guard';
const POLICY_UID_LABEL = 'trueup.dev/label-guard-uid';

/** What a cache must keep for `ownerOf`. */
export const OWNER_FIELDS: readonly FieldPath[] = [POLICY_LABEL, POLICY_UID_LABEL].map((key) => [
  'metadata',
  'labels',
  key,
]);

export function ownedBy(policy: UidRef): Pick<ObjectMeta, 'labels' | 'ownerReferences'> {
  return {
    labels: { [POLICY_LABEL]: policy.name, [POLICY_UID_LABEL]: policy.uid },
    ownerReferences: [{ ...policyRef(policy), controller: true }],
  };
}

/** Read from the labels, which outlast a deletion that orphans. */
export function ownerOf({ metadata }: NewObject): { name: string; uid: string } | undefined {
  const name = entryOf(metadata.labels, POLICY_LABEL);
  if (name === undefined) return undefined;
  return { name, uid: entryOf(metadata.labels, POLICY_UID_LABEL) ?? '' };
}
