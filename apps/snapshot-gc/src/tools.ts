import type { PolicyContext } from '@trueup/core';
import type { HoldHistory } from './approval/history.ts';
import type { Census } from './census.ts';
import type { OwnDeletions } from './deletions.ts';
import type { Rules } from './plan.ts';
import type { PolicyBrake } from './policy-brake/brake.ts';
import type { Spec } from './policy.ts';
import type { Receipts } from './receipts/receipts.ts';
import type { StoreOptions } from './state/store.ts';

/** What all scopes of one policy work with. */
export interface Tools {
  readonly context: PolicyContext<Spec>;
  readonly census: Census;
  readonly rules: Rules;
  readonly policyBrake: PolicyBrake;
  readonly holds: HoldHistory;
  readonly ownDeletions: OwnDeletions;
  readonly receipts: Receipts;
  readonly store: StoreOptions;
  /** How many requests one batch makes at once. */
  readonly width: number;
  readonly onDeleted: () => void;
}
