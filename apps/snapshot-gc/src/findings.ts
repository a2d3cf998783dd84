// Pure: a scope and its decision -> the words for status, problems and `plan`.
import { hash } from 'node:crypto';
import {
  compareText,
  isRefusal,
  messageOf,
  NAMESPACE_KIND,
  refOf,
  type ObjectRef,
  type Problem,
} from '@trueup/core';
import { isRemainder, isTooMuch } from './brake.ts';
import type { Entry } from './entry.ts';
import type { Decision, Stop } from './plan.ts';
import type { HoldStatus } from './policy.ts';
import { SECRET_KIND } from './remote/cluster.ts';
import type { Scope } from './scope.ts';
import { MOST_MARKS, type Place } from './state/format.ts';

const MOST_NAMES_A_HOLD = 200;
const DIGEST_LENGTH = 16;

/** Without an object of its own, it is about the scope. */
export type PlaceProblem = Omit<Problem, 'object'> & Partial<Pick<Problem, 'object'>>;

export function digestOf(parts: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, DIGEST_LENGTH);
}

/** The held records that one approval releases, by name. */
export function releasable(held: readonly Entry[]): Entry[] {
  return held.toSorted((a, b) => compareText(a.key, b.key)).slice(0, MOST_MARKS);
}

/** All that an approval is about, other than the records: which hold, and in which cluster. */
export function causeOf({ key, feed }: Scope, stop: Stop): readonly unknown[] {
  return [key, feed?.source.identity, stop.type === 'braked' ? stop.hold.since : stop];
}

export function describeHold(scope: Scope, decision: Decision<Entry>): HoldStatus | undefined {
  const { stop, held, isPolicyWide } = decision;
  if (!stop) return undefined;
  return {
    ...scope.place,
    reason: stop.type === 'moved' ? 'ClusterChanged' : 'Held',
    message: `${isPolicyWide ? 'in the whole policy, ' : ''}${explain(stop)}`,
    ...describeRecords(causeOf(scope, stop), releasable(held)),
  };
}

export function describeRecords(
  cause: readonly unknown[],
  held: readonly Entry[],
): Pick<HoldStatus, 'count' | 'records' | 'digest'> {
  return {
    count: held.length,
    records: held.slice(0, MOST_NAMES_A_HOLD).map(({ record }) => record.metadata.name),
    digest: digestOf([...cause, held.map(({ record }) => record.metadata.uid)]),
  };
}

function explain(stop: Stop): string {
  if (stop.type === 'damaged') return `the stored state cannot be trusted: ${stop.cause}`;
  if (stop.type === 'moved')
    return `the kubeconfig leads to another cluster: kube-system has the UID ${stop.found}, not ${stop.pinned}`;
  if (isRemainder(stop.hold)) return 'an approval has released other records, and not these';
  const { drained, marks, brake } = stop.hold;
  const lost = drained + marks.length;
  // Records that came after the brake tripped can be lost too.
  const peak = Math.max(stop.hold.peak, lost);
  return isTooMuch(lost, peak, brake)
    ? `${lost} of a peak of ${peak} records were lost, which is more than ${brake.count} and more than ${brake.percent}%`
    : 'every record lost its backing object';
}

/** A hold on the whole policy is one problem, however many scopes report it. */
export function holdProblem(
  { reason, message }: HoldStatus,
  policy: ObjectRef,
  isPolicyWide = false,
): PlaceProblem {
  const advice = `deletions are held; if this is right, run: snapshot-gc approve ${policy.name}`;
  return { reason, message: `${message}; ${advice}`, ...(isPolicyWide && { object: policy }) };
}

export function setbackProblem(error: unknown): PlaceProblem {
  return { reason: isRefusal(error) ? 'Refused' : 'Failing', message: messageOf(error) };
}

/** What stands for a whole scope in a problem. Undefined if only the policy can. */
export function objectOf({ namespace, cluster }: Place): ObjectRef | undefined {
  if (cluster !== '') return { ...SECRET_KIND, namespace, name: cluster };
  return namespace === '' ? undefined : { ...NAMESPACE_KIND, name: namespace };
}

/** A cluster that cannot be seen is one problem, however many records it has. */
export function problemsOf(
  scope: Scope,
  policy: ObjectRef,
  ofScope: readonly PlaceProblem[],
): Problem[] {
  const { sight, counts, troubled, orphans } = scope;
  const object = objectOf(scope.place) ?? policy;
  const problems: Problem[] = ofScope.map((problem) => ({ object, ...problem }));
  if (sight?.type === 'blind' && counts.unknown > troubled.size)
    problems.push({ object, reason: 'BackingUnknown', message: sight.cause });
  for (const { record, unsure, finding } of troubled) {
    const reason = unsure?.reason ?? 'BackingUnknown';
    problems.push({ object: refOf(record), reason, message: finding?.cause ?? '' });
  }
  for (const { record, refusal } of orphans)
    if (refusal)
      problems.push({ object: refOf(record), reason: refusal.reason, message: refusal.message });
  return problems;
}

export function describePlace({ namespace, cluster }: Place): string {
  const where = namespace === '' ? 'cluster-scoped records' : `namespace ${namespace}`;
  return `${where}, ${cluster === '' ? 'local cluster' : `cluster of Secret ${cluster}`}`;
}
