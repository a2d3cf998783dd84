// Pure: what is seen of one parent -> its report, the change to its list, and what is wrong.
import { clip, describeRef, refOf, sortedByIdentity, type Problem } from '@trueup/core';
import { auditList, findingText, type Suspicion } from './list/audit.ts';
import { mergeList, type ListChange } from './list/merge.ts';
import { readList } from './list/read.ts';
import {
  FORMAT_VERSION,
  MOST_ENTRIES,
  MOST_FINDINGS,
  type Finding,
  type ReportContent,
} from './report/format.ts';
import type { Member, Seen } from './seen.ts';
import { basisOf } from './tracking/marks.ts';

const LONGEST_NAMES = 200;

export interface Plan {
  readonly report: ReportContent;
  /** All of them, where the report may have only the first. */
  readonly findings: readonly Finding[];
  /** Undefined if the parent needs no write. */
  readonly list: ListChange | undefined;
  /** What an audit finds wrong now, by id, and whether each is a finding already. */
  readonly suspicions: ReadonlyMap<string, boolean>;
  readonly problems: readonly Problem[];
}

/** Whether a suspicion has lasted long enough. Undefined if this process has not looked before. */
export type HasLasted = (id: string) => boolean | undefined;

export function plan(seen: Seen, hasLasted: HasLasted): Plan {
  const listed = seen.members.values().take(MOST_ENTRIES).toArray();
  const { list, suspected = [], problems = [] } = planList(seen, listed);
  const { suspicions, confirmed } = confirm(suspected, seen, hasLasted);
  const findings = sortedByIdentity(
    new Map([...confirmed, ...drift(seen)].map((one) => [findingText(one), one])),
  );
  const report = {
    formatVersion: FORMAT_VERSION,
    policy: seen.policy,
    parent: refOf(seen.parent),
    relatedObjects: listed.map((member) => member.reference),
    total: totalOf(seen),
    findings: findings.slice(0, MOST_FINDINGS),
    findingCount: findings.length,
    tracking: {
      basis: basisOf(seen.spec),
      members: listed.flatMap((member) => member.history ?? []),
    },
  };
  return { report, findings, list, suspicions, problems };
}

function planList(
  seen: Seen,
  listed: readonly Member[],
): { list?: ListChange | undefined; suspected?: Suspicion[]; problems?: Problem[] } {
  const { parent, spec } = seen;
  const { parentStatus } = spec;
  if (!parentStatus) return {};
  const object = refOf(parent);
  const problems: Problem[] = [];
  if (!seen.hasStatusSubresource && parentStatus.mode === 'Write') {
    const message = `${parent.kind} has no status subresource; give its CRD one, or set spec.parentStatus.mode to Audit`;
    problems.push({ object, reason: 'NoStatusSubresource', message });
  }
  const read = readList(parent, parentStatus, seen.kinds);
  if (read.type === 'invalid') {
    const message = `${read.message}; the list is left as it is`;
    return { problems: [...problems, { object, reason: 'InvalidList', message }] };
  }
  if (parentStatus.mode === 'Audit') return { suspected: auditList(read.entries, seen) };
  if (problems.length > 0) return { problems };
  const references = listed.map((member) => member.reference);
  return { list: mergeList(read.entries, references, parentStatus, seen) };
}

/** A stored finding has lasted already, so a restart neither clears nor repeats it. */
function confirm(suspected: readonly Suspicion[], { stored }: Seen, hasLasted: HasLasted) {
  const known = new Set(stored?.findings.map(findingText));
  const wasCut = (stored?.findingCount ?? 0) > known.size;
  const suspicions = new Map<string, boolean>();
  const confirmed: Finding[] = [];
  for (const { finding, id, isLive } of suspected) {
    const isConfirmed = known.has(findingText(finding)) || (isLive && (hasLasted(id) ?? wasCut));
    if (isLive) suspicions.set(id, isConfirmed);
    if (isConfirmed) confirmed.push(finding);
  }
  return { suspicions, confirmed };
}

function drift({ spec, members, stored }: Seen): Finding[] {
  if (!spec.appliedBy) return [];
  const drifted = stored?.findings.filter(({ type }) => type === 'Drifted');
  const known = new Map(drifted?.map((finding) => [finding.object, finding]));
  return [...members.values()].flatMap(({ reference, strangers }): Finding | [] => {
    const object = describeRef(reference);
    if (!strangers) return known.get(object) ?? [];
    if (strangers.length === 0) return [];
    const names = clip(strangers.map((name) => JSON.stringify(name)).join(', '), LONGEST_NAMES);
    return { type: 'Drifted', object, message: `it has fields that were written by ${names}` };
  });
}

/** Members past the cut are not remembered, so while a kind cannot be read the total does not fall. */
function totalOf({ members, stored, kinds }: Seen): number {
  const total = stored?.total ?? 0;
  const hasUnlisted = total > (stored?.relatedObjects.length ?? 0);
  const isBlind = members.values().some((member) => !member.isLive) || kinds.some(isUnreadable);
  return hasUnlisted && isBlind ? Math.max(total, members.size) : members.size;
}

/** A kind that was never found may be an optional one, which must not hold the total for ever. */
function isUnreadable({ resource, isLive }: Seen['kinds'][number]): boolean {
  return resource !== undefined && !isLive;
}
