import type { Queue, Reconciler, RunningReconciler } from '@trueup/core/policy';
import type { HoldHistory } from '../approval/history.ts';
import type { RecordIndex } from '../records/record-index.ts';
import type { Scope } from '../records/scope.ts';
import type { HoldsPlan, ObservedScope } from './plan.ts';

export function applyHolds(
  index: RecordIndex,
  history: HoldHistory,
  policyBrake: Pick<RunningReconciler<unknown>, 'runNow'>,
  deletions: Pick<Queue, 'enqueue'>,
): Pick<Reconciler<ObservedScope, HoldsPlan>, 'apply' | 'simulate'> {
  /** Only what a stored state stands behind is shown, or may be deleted. */
  function publish({ decision, waitMs, isFinished }: HoldsPlan, scope: Scope): void {
    if (scope.records.size === 0) history.hide(scope);
    else if (waitMs === undefined) history.show(scope, decision);
    scope.free = decision.free;
    if (isFinished) index.remove(scope);
    deletions.enqueue(scope.key);
  }

  return {
    async apply(plan, { scope, store, time }) {
      if (plan.decision.restartsGrace) scope.restartGrace(time.now);
      if (plan.save) await store.save(plan.save, time.date);
      if (plan.decision.isUnderPolicyBrake) await policyBrake.runNow();
      if (plan.isFinished && scope.records.size === 0) await store.remove();
      publish(plan, scope);
    },
    simulate(plan, { scope, store, time }) {
      if (plan.save) store.assume(plan.save, time.date);
      publish(plan, scope);
    },
  };
}
