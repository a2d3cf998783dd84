import type { Metrics } from '@trueup/core';
import type { OpenPolicies } from '@trueup/core/policy';
import { FINDING_TYPES } from './reports/format.ts';

export type ReporterMetrics = ReturnType<typeof createMetrics>;

export function createMetrics(metrics: Metrics, policies: OpenPolicies) {
  policies.countGauge('parents', 'Selected parents.');
  policies.countGauge('members', 'Members of those parents.');
  policies.gauge('findings', 'Findings, by type.', ['type'], (_, { counts }) =>
    FINDING_TYPES.map((type) => [{ type }, counts.get(type)]),
  );
  const target = { name: 'target', values: ['report', 'parent'] } as const;
  return {
    writes: policies.counter('writes_total', "Writes to reports and to parents' lists.", target),
    skipped: policies.counter(
      'member_changes_skipped_total',
      'Changes to members that needed no write.',
    ),
    /** Apart from `writes`, whose series for a policy must go when the policy does. */
    orphans: metrics.counter(
      'orphaned_reports_deleted_total',
      'Reports deleted because their policy had gone.',
    ),
  };
}
