import type { RecordPlan } from './plan.ts';
import type { PolicyRecord } from './policy-record.ts';

export function applyRecord(record: PolicyRecord) {
  function forget({ pruned }: RecordPlan): void {
    for (const kind of pruned) record.forgetPaths(kind.endPruning());
  }
  return {
    async apply(plan: RecordPlan): Promise<void> {
      forget(plan);
      await record.save();
      throwIfUnreadable(plan);
    },
    simulate(plan: RecordPlan): void {
      forget(plan);
      throwIfUnreadable(plan);
    },
    describe: throwIfUnreadable,
  };
}

function throwIfUnreadable({ unreadable }: RecordPlan): [] {
  if (unreadable) throw unreadable.error;
  return [];
}
