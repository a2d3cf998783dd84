// Pure: scopes and their decisions -> the words for status, problems and `plan`.
import { compareText, counted, refOf, type ObjectRef } from '@trueup/core';
import type { Problem, StatusReport } from '@trueup/core/policy';
import { digestOf, shorten } from '../approval/format.ts';
import { MOST_LISTED_HOLDS, type HoldStatus } from '../policy.ts';
import { noCounts, STATES, type Scope, type State, type TrackedRecord } from '../records/scope.ts';
import { isRemainder, isTooMuch } from './brake.ts';
import type { Decision, Stop } from './decide.ts';
import { MOST_MARKS, type Place } from './format.ts';

const MOST_NAMES_A_HOLD = 200;
const MOST_HELD_NAMES = 500;
const MOST_DRY_RUN_NAMES = 5;

/** The held records that one approval releases, by name. */
export function releasable(held: readonly TrackedRecord[]): TrackedRecord[] {
  return held.toSorted((a, b) => compareText(a.key, b.key)).slice(0, MOST_MARKS);
}

/** All that an approval is about, other than the records: which hold, and in which cluster. */
export function causeOf({ key, feed }: Scope, stop: Stop): readonly unknown[] {
  return [key, feed?.source.identity, stop.type === 'braked' ? stop.hold.since : stop];
}

/** Undefined if nothing is held. */
export function explainStop({ stop, isPolicyWide }: Decision<TrackedRecord>) {
  const reason = stop?.type === 'moved' ? 'ClusterChanged' : 'Held';
  return (
    stop && { reason, message: `${isPolicyWide ? 'in the whole policy, ' : ''}${explain(stop)}` }
  );
}

export function listRecords(
  cause: readonly unknown[],
  held: readonly TrackedRecord[],
): Pick<HoldStatus, 'count' | 'records' | 'digest'> {
  return {
    count: held.length,
    records: held.slice(0, MOST_NAMES_A_HOLD).map(({ object }) => object.metadata.name),
    digest: digestOf([...cause, held.map(({ object }) => object.metadata.uid)]),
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

/** A hold on the whole policy is one problem, and so is a cluster that cannot be seen. */
export function problemsOf(
  scope: Scope,
  policy: ObjectRef,
  decision: Decision<TrackedRecord>,
): Problem[] {
  const { view, counts, troubled, object = policy } = scope;
  const problems: Problem[] = [...troubled].map(({ object: record, unsure, assessment }) => ({
    object: refOf(record),
    reason: unsure?.reason ?? 'BackingUnknown',
    message: assessment?.cause ?? '',
  }));
  if (view?.type === 'unavailable' && counts.unknown > troubled.size)
    problems.push({ object, reason: 'BackingUnknown', message: view.cause });
  const hold = explainStop(decision);
  if (!hold) return problems;
  const message = `${hold.message}; deletions are held; if this is right, run: snapshot-gc approve ${policy.name}`;
  return [...problems, { ...hold, message, object: decision.isPolicyWide ? policy : object }];
}

export function describePlace({ namespace, cluster }: Place): string {
  const where = namespace === '' ? 'cluster-scoped records' : `namespace ${namespace}`;
  return `${where}, ${cluster === '' ? 'local cluster' : `cluster of Secret ${cluster}`}`;
}

export function totals(scopes: Iterable<Scope>): Record<State, number> {
  const sum = noCounts();
  for (const { counts } of scopes) for (const state of STATES) sum[state] += counts[state];
  return sum;
}

export function report(
  scopes: readonly Scope[],
  holds: readonly HoldStatus[],
  dryRun: boolean,
): StatusReport {
  const counts = totals(scopes);
  const records = STATES.reduce((sum, state) => sum + counts[state], 0);
  const listed = shorten(holds, MOST_LISTED_HOLDS, MOST_HELD_NAMES);
  const held = holds.reduce((sum, { count }) => sum + count, 0);
  const summary = `${counted(records, 'record')}: ${counts.orphaned} orphaned, ${held} held, ${counts.unknown} unknown`;
  return {
    fields: { records, ...counts, held, holds: listed.length > 0 ? listed : undefined },
    summary: dryRun ? `${summary}; ${wouldDelete(scopes)}` : summary,
  };
}

/** It ignores the grace period, so that a restart changes nothing in it. */
function wouldDelete(scopes: readonly Scope[]): string {
  const count = scopes.reduce((sum, { deletable }) => sum + deletable.length, 0);
  if (count === 0) return 'would delete nothing';
  const keys = scopes.flatMap(({ deletable }) => deletable.map(({ key }) => key)).toSorted();
  const more = count > MOST_DRY_RUN_NAMES ? ', ...' : '';
  return `would delete ${count}: ${keys.slice(0, MOST_DRY_RUN_NAMES).join(', ')}${more}`;
}
