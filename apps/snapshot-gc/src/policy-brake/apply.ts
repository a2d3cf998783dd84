import type { PolicyContext, Reconciler } from '@trueup/core/policy';
import type { BrakeStore } from '../holds/store.ts';
import type { Spec } from '../policy.ts';
import type { RecordIndex } from '../records/record-index.ts';
import type { ObservedPolicy, PolicyBrakePlan } from './plan.ts';

export function applyPolicyBrake(
  context: PolicyContext<Spec>,
  { scopes }: RecordIndex,
  store: BrakeStore,
): Pick<Reconciler<ObservedPolicy, PolicyBrakePlan>, 'apply' | 'simulate'> {
  const { clock } = context;
  /** The decision that was stored last, and what the scopes were last queued for. */
  let stored: PolicyBrakePlan['decision'];
  let queuedFor: string | undefined;

  function queueScopes({ decision, fingerprint }: PolicyBrakePlan): void {
    stored = decision;
    if (fingerprint !== queuedFor) context.enqueueAll();
    queuedFor = fingerprint;
  }

  return {
    async apply(plan) {
      const { decision } = plan;
      if (plan.isFinished) await store.remove();
      if (!decision || decision === stored) return;
      if (decision.restartsGrace)
        for (const scope of scopes.values()) scope.restartGrace(clock.now());
      if (decision.next) await store.save(decision.next, clock.date().getTime());
      queueScopes(plan);
    },
    simulate(plan) {
      if (plan.decision?.next) store.assume(plan.decision.next, clock.date().getTime());
      queueScopes(plan);
    },
  };
}
