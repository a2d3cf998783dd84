import type { Clock } from '@trueup/core';
import type { Observer } from '@trueup/core/policy';
import type { Brakes } from '../holds/brakes.ts';
import type { RecordIndex } from '../records/record-index.ts';
import type { ObservedPolicy } from './plan.ts';

/** Changes within this time share one write. A scope with something to delete does not wait for it. */
export const POLICY_BRAKE_DEBOUNCE = { quietMs: 250 };

export function observePolicyBrake(
  clock: Clock,
  { scopes }: RecordIndex,
  brakes: Brakes,
): Observer<ObservedPolicy> {
  return {
    subscribe: (queue) => brakes.changes.add(() => queue.enqueue()),
    observe: () => ({
      decision: scopes.size > 0 ? brakes.decidePolicyWide() : undefined,
      now: clock.now(),
      hasScopes: scopes.size > 0 || brakes.hasUnwatched,
    }),
  };
}
