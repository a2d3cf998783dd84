// Pure: what the `plan` command shows of records.
import { describeRef, refOf, type ObjectRef } from '@trueup/core';
import type { PlannedAction } from '@trueup/core/policy';
import { formatDuration } from '@trueup/core/schema';
import { backingRefs, namedRefs } from '../backing/observe.ts';
import { graceMsOf, KEEP_ANNOTATION } from '../policy.ts';
import type { Scope, TrackedRecord } from '../records/scope.ts';
import type { Decision } from './decide.ts';
import type { HoldsPlan, ObservedScope } from './plan.ts';
import { describePlace, explainStop } from './status.ts';

/** Each record of a scope, with its state and the evidence. */
export function describeRecords(
  { decision }: HoldsPlan,
  { scope, policy }: ObservedScope,
): PlannedAction[] {
  const { view, place } = scope;
  const [free, hold] = [new Set(decision.free), explainStop(decision)];
  const grace = `goes after an unbroken absence of ${formatDuration(graceMsOf(policy.spec))} and a live check`;
  return [...scope.records].map((record) => {
    const { reference, assessment } = record;
    const state = assessment?.state;
    const backing =
      view?.type === 'synced'
        ? backingRefs(reference, view.watch)
        : namedRefs(policy.spec.backing, reference);
    const evidence = evidenceFor(record, backing);
    const held = state === 'orphaned' && !free.has(record) ? hold : undefined;
    return {
      action: free.has(record) ? 'delete' : 'keep',
      object: refOf(record.object),
      notes: [
        `${state}: ${evidence}`,
        ...(free.has(record) ? [grace] : []),
        ...(held ? [`${held.reason}: waits for an approval`] : []),
      ],
      details: { state, evidence, backing, cluster: place.cluster, held: held !== undefined },
    };
  });
}

/** A line on each scope's brake. */
export function summarize(
  scopes: Iterable<Scope>,
  decide: (scope: Scope) => Decision<TrackedRecord>,
): string[] {
  const lines = [...scopes].flatMap((scope) => {
    const { place, counts, records, feed } = scope;
    const hold = explainStop(decide(scope));
    const verdict = hold ? `would hold: ${hold.message}` : 'would not hold';
    return feed && records.size > 0
      ? `${describePlace(place)}: ${counts.orphaned} of ${records.size} orphaned; the brake ${verdict}`
      : [];
  });
  return lines.toSorted();
}

function evidenceFor({ assessment, scope }: TrackedRecord, backing: readonly ObjectRef[]): string {
  const { cluster } = scope.place;
  const names = backing.map(describeRef);
  const where = cluster === '' ? '' : ` in the cluster of Secret ${cluster}`;
  switch (assessment?.state) {
    case 'present':
      return `${names.join(' or ')} exists${where}`;
    case 'orphaned':
      return `a complete list${where} has no ${names.join(' and no ')}`;
    case 'exempt':
      return `the record has the annotation ${KEEP_ANNOTATION}`;
    case 'terminating':
      return 'the record has been deleted, and waits for a finalizer';
    default:
      return assessment?.cause ?? (scope.view?.type === 'unavailable' ? scope.view.cause : '');
  }
}
