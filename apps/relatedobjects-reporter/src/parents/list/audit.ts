// Pure: a parent's list and its members -> what looks wrong at this moment.
import { clip, compareVersions, describeRef, isSameKind, type ObjectRef } from '@trueup/core';
import type { Finding, FindingType } from '../../reports/format.ts';
import type { Member, ObservedParent } from '../observed.ts';
import type { ListEntry } from './read.ts';

/** An operator's entries may hold any text. */
const LONGEST_QUOTE = 64;
const LONGEST_OBJECT = 400;

export interface Suspicion {
  readonly finding: Finding;
  /**
   * The same for as long as the same fault lasts. It names what the list says, so an operator that
   * is always one moment behind a busy member is never behind in the same way for long.
   */
  readonly id: string;
  /** Without live evidence a finding that was made stands, and no new one is made. */
  readonly isLive: boolean;
}

export function auditList(entries: readonly ListEntry[], seen: ObservedParent): Suspicion[] {
  const byMember = Map.groupBy(entries, (entry) => entry.target?.id);
  const suspicions = [...byMember.values()].flatMap((same) => judge(same, seen));
  const wildcards = entries.filter(({ mention }) => mention.name === '' && !mention.isMeantAbsent);
  for (const [id, { reference, isLive }] of seen.members) {
    if (byMember.has(id) || wildcards.some((entry) => covers(entry, reference))) continue;
    const missing = suspect('Missing', reference, 'it is a member, and the list lacks it', isLive);
    suspicions.push({ ...missing, id: `${missing.id} ${reference.uid}` });
  }
  return seen.isParentLive ? suspicions : suspicions.map((one) => ({ ...one, isLive: false }));
}

export function findingText({ type, object, message }: Finding): string {
  return `${object} ${type} ${message}`;
}

/** An entry with no name stands for all objects of its kind, in its namespace if it has one. */
function covers({ kind, mention }: ListEntry, member: ObjectRef): boolean {
  if (!kind || !isSameKind(kind, member)) return false;
  return !mention.namespace || !member.namespace || mention.namespace === member.namespace;
}

/** Judges all the entries that name one object. */
function judge(same: readonly ListEntry[], seen: ObservedParent): Suspicion[] {
  const [first] = same;
  if (!first?.target) return [];
  const { id, ref } = first.target;
  const duplicate = suspect('Duplicate', ref, 'the list has it more than once', true);
  const found = same.length > 1 ? [duplicate] : [];
  const member = seen.members.get(id);
  if (!member) {
    const presence = seen.presenceOf(ref, undefined);
    const because = { absent: 'it does not exist', unrelated: 'it is not a member' };
    for (const [cause, words] of Object.entries(because)) {
      if (presence !== cause && presence !== 'unknown') continue;
      const isLive = presence === cause && first.kind?.isLive === true;
      const dangling = suspect('Dangling', ref, `the list has it, and ${words}`, isLive);
      found.push({ ...dangling, id: `${dangling.id} ${first.mention.uid}` });
    }
    return found;
  }
  const stale = same.map((entry) => staleness(entry, member)).find(Boolean);
  return stale ? [...found, suspect('Stale', ref, stale, member.isLive)] : found;
}

function staleness({ mention }: ListEntry, { reference, staleBelow }: Member): string | undefined {
  const { uid, resourceVersion } = mention;
  if (uid && uid !== reference.uid)
    return `the list has the UID ${clip(uid, LONGEST_QUOTE)}, and the object has another`;
  if (!resourceVersion || !staleBelow) return undefined;
  if ((compareVersions(resourceVersion, staleBelow) ?? 0) >= 0) return undefined;
  return `the list has the resourceVersion ${resourceVersion}, and a later one has been applied`;
}

function suspect(type: FindingType, ref: ObjectRef, message: string, isLive: boolean): Suspicion {
  const finding = { type, object: clip(describeRef(ref), LONGEST_OBJECT), message };
  return { finding, id: `${ref.apiVersion} ${findingText(finding)}`, isLive };
}
