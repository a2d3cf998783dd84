import type { Metrics } from '@trueup/core';
import type { OpenPolicies, PolicyContext } from '@trueup/core/policy';
import type { Spec } from './policy.ts';
import { FINDING_TYPES } from './reports/format.ts';

/** One policy's counters. */
export interface Counters {
  wrote(target: 'report' | 'parent'): void;
  /** Changes to members have needed no write. */
  skipped(changes: number): void;
}

export function createMetrics(metrics: Metrics, policies: OpenPolicies) {
  policies.countGauge('parents', 'Selected parents.');
  policies.countGauge('members', 'Members of those parents.');
  policies.gauge('findings', 'Findings, by type.', ['type'], (_, { counts }) =>
    FINDING_TYPES.map((type) => [{ type }, counts.get(type)]),
  );
  const writes = metrics.counter('writes_total', "Writes to reports and to parents' lists.", [
    'policy',
    'target',
  ]);
  const skipped = metrics.counter(
    'member_changes_skipped_total',
    'Changes to members that needed no write.',
    ['policy'],
  );
  return {
    /** Apart from `writes`, whose series for a policy must go when the policy does. */
    orphans: metrics.counter(
      'orphaned_reports_deleted_total',
      'Reports deleted because their policy had gone.',
    ),
    of({ policy: { name: policy } }: PolicyContext<Spec>): Counters {
      for (const target of ['report', 'parent']) writes.inc({ policy, target }, 0);
      skipped.inc({ policy }, 0);
      return {
        wrote: (target) => writes.inc({ policy, target }),
        skipped: (changes) => skipped.inc({ policy }, changes),
      };
    },
  };
}
