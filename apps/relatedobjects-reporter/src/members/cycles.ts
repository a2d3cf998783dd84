import { isSameKind, type KindRef } from '@trueup/core';
import type { Spec } from '../policy.ts';

/**
 * Whether writing the list of a `parent` can lead, through lists that the policies write, to a new
 * version of a `member`. Recording each such version would never end.
 */
export function feedsBack(parent: KindRef, member: KindRef, policies: readonly Spec[]): boolean {
  const writing = policies.filter(
    ({ parentStatus, dryRun, suspend }) => parentStatus?.mode === 'Write' && !dryRun && !suspend,
  );
  const changed = new Set([parent]);
  for (const kind of changed) {
    if (isSameKind(kind, member)) return true;
    for (const spec of writing)
      if (spec.members.some((listed) => isSameKind(listed, kind))) changed.add(spec.parent);
  }
  return false;
}
