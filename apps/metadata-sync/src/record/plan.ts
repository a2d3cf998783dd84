// Pure: how far the pruning of each kind has got -> what leaves the policy's record.
import type { Plan } from '@trueup/core/policy';
import type { TargetKind } from '../targets/target-kind.ts';

const RECHECK_MS = 250;

export interface PendingPrunes {
  readonly kind: TargetKind;
  /** A kind that is absent may come back, so it stays on record, but nothing waits for it. */
  readonly progress: 'pruned' | 'ledgers left' | 'kind absent' | 'unknown';
}

export interface RecordPlan extends Plan {
  readonly pruned: readonly TargetKind[];
}

/** While it waits, the first pass is not done, so a deleted policy keeps its finalizer. */
export function planRecord(kinds: readonly PendingPrunes[]): RecordPlan {
  return {
    pruned: kinds.flatMap(({ kind, progress }) => (progress === 'pruned' ? kind : [])),
    waitMs: kinds.some(({ progress }) => progress === 'unknown') ? RECHECK_MS : undefined,
  };
}
