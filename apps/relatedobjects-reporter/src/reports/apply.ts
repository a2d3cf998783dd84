import { describeRef } from '@trueup/core';
import type { PolicyContext, Run } from '@trueup/core/policy';
import type { StateStore } from '@trueup/core/state';
import type { ReporterMetrics } from '../metrics.ts';
import type { Spec } from '../policy.ts';
import type { Report } from './format.ts';
import type { ObservedReport } from './observe.ts';
import type { ReportPlan } from './plan.ts';

export function applyReport(
  { policy, writes }: PolicyContext<Spec>,
  reports: StateStore<Report>,
  metrics: ReporterMetrics,
) {
  return async ({ deletion }: ReportPlan, { report }: ObservedReport, { log }: Run) => {
    if (!deletion || report.metadata.deletionTimestamp) return;
    // If the parent is selected again, making its report anew is no fight with another writer.
    if (report.parent) writes.wrote({ object: report.parent, part: 'report', goal: 'none' });
    if ((await reports.delete(report)) === 'gone') return;
    metrics.writes.inc({ policy: policy.name, target: 'report' });
    const object = describeRef(deletion.object);
    log.info({ object }, `deleted the report: ${deletion.notes?.join()}`);
  };
}
