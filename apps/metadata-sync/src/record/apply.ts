import type { RecordPlan } from './plan.ts';
import type { PolicyRecord } from './policy-record.ts';

export function applyRecord(record: PolicyRecord) {
  function forget({ pruned }: RecordPlan): void {
    for (const kind of pruned) record.forgetPaths(kind.endPruning());
  }
  return {
    simulate: forget,
    apply(plan: RecordPlan): Promise<void> {
      forget(plan);
      return record.save();
    },
  };
}
