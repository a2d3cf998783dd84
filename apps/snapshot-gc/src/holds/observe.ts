import { NotYet, type Observer, type PolicyContext } from '@trueup/core/policy';
import type { Spec } from '../policy.ts';
import type { RecordIndex } from '../records/record-index.ts';
import type { Brakes } from './brakes.ts';
import type { ObservedScope } from './plan.ts';

/** Changes within this time share one pass over their scope. */
export const HOLDS_DEBOUNCE = { quietMs: 50 };

/** A key is a scope: the records of one namespace whose backing objects are in one cluster. */
export function observeHolds(
  { policy, clock }: PolicyContext<Spec>,
  { scopes, changes }: RecordIndex,
  brakes: Brakes,
): Observer<ObservedScope> {
  return {
    keys: () => scopes.keys(),
    objectOf: (key) => scopes.get(key)?.object,
    subscribe: (queue) => changes.add((scope) => queue.enqueue(scope.key)),
    observe(key) {
      const scope = scopes.get(key);
      if (!scope) return undefined;
      if (clock.now() < scope.patientUntil) return new NotYet(scope.patientUntil - clock.now());
      const store = brakes.storeOf(scope);
      return { ...brakes.look(scope), policy, scope, store, isStored: !!store.read().object };
    },
  };
}
