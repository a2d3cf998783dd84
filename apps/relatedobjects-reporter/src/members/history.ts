// Pure: what was known of a member, and how it looks now -> its last applied version.
import { compareVersions } from '@trueup/core';
import type { History, Writer } from '../reports/format.ts';
import type { Marks } from './marks.ts';

/** One version of a member. */
export interface MemberVersion extends Marks {
  readonly uid: string;
  readonly resourceVersion: string;
}

export type Appliers = readonly string[] | undefined;

/** Who made the step from one version to a later one. */
export type Author = 'status' | 'applier' | 'foreign';

export function authorOf(before: Marks, after: Marks, appliers: Appliers): Author {
  if (after.digest !== undefined && after.digest === before.digest) return 'status';
  const active = (after.writers ?? []).filter((writer) => hasWritten(writer, before.writers));
  const areAllForeign = active.every(({ manager }) => !appliers?.includes(manager));
  return active.length > 0 && areAllForeign ? 'foreign' : 'applier';
}

/** The field managers, other than the appliers, that hold fields now. */
export function foreignManagersIn({ writers = [] }: Marks, appliers: Appliers): string[] {
  return writers.map(({ manager }) => manager).filter((name) => !appliers?.includes(name));
}

/** The history of a member whose present version is known to be applied. */
export function appliedAt(version: MemberVersion, staleBelow = version.resourceVersion): History {
  return { ...firstGuess(version), staleBelow };
}

/** With no past to go by, the present version may come from a status write or from a foreign manager. */
export function firstSeen(version: MemberVersion, appliers: Appliers): History {
  const isCertain =
    version.digest === undefined && foreignManagersIn(version, appliers).length === 0;
  return isCertain ? appliedAt(version) : firstGuess(version);
}

/** The history after an applied write somewhere past `lastSeen`, up to the present version. */
export function appliedSince(
  lastSeen: string,
  version: MemberVersion,
  appliers: Appliers,
): History {
  const history = firstSeen(version, appliers);
  if (history.staleBelow !== undefined) return history;
  const isOrdered = compareVersions(lastSeen, version.resourceVersion) !== undefined;
  return isOrdered ? appliedAt(version, String(BigInt(lastSeen) + 1n)) : history;
}

/** Brings a history up to the present version, over steps that may not have been seen. */
export function catchUp(history: History, now: MemberVersion, appliers: Appliers): History {
  if (history.resourceVersion === now.resourceVersion) return history;
  switch (authorOf(history, now, appliers)) {
    case 'status':
      return history;
    case 'foreign':
      // Without its digest, a revert to the same content is known for a change, also after a restart.
      return { ...history, digest: undefined };
    case 'applier':
      return appliedSince(history.resourceVersion, now, appliers);
  }
}

/**
 * Whether a stored history can be this member's past. One that states a version that is yet to come
 * would put that version in the entry, and make every true entry look stale.
 */
export function isPastOf(history: History, now: MemberVersion): boolean {
  const { uid, resourceVersion, staleBelow = resourceVersion } = history;
  const isOrdered = compareVersions(now.resourceVersion, now.resourceVersion) !== undefined;
  const isInOrder = (a: string, b: string): boolean => (compareVersions(a, b) ?? 1) <= 0;
  if (uid !== now.uid) return false;
  // One version with two contents: a restore of etcd has used the number again.
  const hasOtherContent = history.digest && now.digest && history.digest !== now.digest;
  if (resourceVersion === now.resourceVersion && hasOtherContent) return false;
  if (!isOrdered) return resourceVersion !== '';
  return isInOrder(staleBelow, resourceVersion) && isInOrder(resourceVersion, now.resourceVersion);
}

/** The stored history holds, so that a restart changes nothing, unless events show it replaced. */
export function later(stored: History | undefined, live: History | undefined): History | undefined {
  if (!stored || !live) return stored ?? live;
  if (live.staleBelow === undefined) return stored;
  return (compareVersions(stored.resourceVersion, live.staleBelow) ?? -1) < 0 ? live : stored;
}

function firstGuess({ uid, resourceVersion, digest, writers }: MemberVersion): History {
  return { uid, resourceVersion, digest, writers: writers && [...writers] };
}

/** Times have steps of a second, so a gain of fields counts too. A loss is anyone's doing. */
function hasWritten(writer: Writer, before: readonly Writer[] = []): boolean {
  const known = before.find(({ manager }) => manager === writer.manager);
  return !known || writer.time > known.time || writer.size > known.size;
}
