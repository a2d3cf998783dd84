// Pure: a receipt -> whether it goes, or what settles it.
import type { KubeObject } from '@trueup/core';
import type { MergePatch } from '@trueup/core/client';
import type { Plan } from '@trueup/core/policy';
import { expiryOf, settlement, type DeletionOutcome } from './format.ts';

export interface ObservedReceipt {
  readonly object: KubeObject;
  /** Its creation seemed to fail, so it led to no deletion. */
  readonly isUnused: boolean;
  readonly date: number;
  /** For a pending one, what has become of its records. */
  readonly outcomes?: ReadonlyMap<string, DeletionOutcome>;
}

export interface ReceiptPlan extends Plan {
  readonly removal?: 'expired' | 'unused';
  readonly patch?: MergePatch | undefined;
}

export function isDueToGo({ object, isUnused, date }: ObservedReceipt): boolean {
  return isUnused || expiryOf(object) <= date;
}

export function planReceipt(seen: ObservedReceipt): ReceiptPlan {
  const { object, isUnused, date, outcomes } = seen;
  if (isDueToGo(seen)) return { removal: isUnused ? 'unused' : 'expired' };
  return { patch: outcomes && settlement(outcomes), recheckAfterMs: expiryOf(object) - date };
}
