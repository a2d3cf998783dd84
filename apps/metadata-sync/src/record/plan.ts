// Pure: how far the pruning of each kind has got -> what leaves the policy's record.
import type { Plan } from '@trueup/core/policy';
import type { TargetKind } from '../targets/target-kind.ts';

const RECHECK_MS = 250;

interface Unreadable {
  readonly error: unknown;
}

export interface PendingPrunes {
  readonly kind: TargetKind;
  /** A kind that is absent may come back, so it stays on record, but nothing waits for it. */
  readonly progress: 'pruned' | 'ledgers left' | 'kind absent' | 'unknown' | Unreadable;
}

export interface RecordPlan extends Plan {
  readonly pruned: readonly TargetKind[];
  /** The run fails with this, once the record is saved. */
  readonly unreadable: Unreadable | undefined;
}

/** While it waits, the first pass is not done, so a deleted policy keeps its finalizer. */
export function planRecord(kinds: readonly PendingPrunes[]): RecordPlan {
  return {
    pruned: kinds.flatMap(({ kind, progress }) => (progress === 'pruned' ? kind : [])),
    unreadable: kinds.map(({ progress }) => progress).find((one) => typeof one === 'object'),
    waitMs: kinds.some(({ progress }) => progress === 'unknown') ? RECHECK_MS : undefined,
  };
}
