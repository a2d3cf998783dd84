import type { App, AppContext } from '@trueup/core';
import { GcController } from './controller.ts';
import { OwnDeletions } from './deletions.ts';
import { GcMetrics } from './metrics.ts';
import type { Spec } from './policy.ts';
import { Receipts } from './receipts/receipts.ts';
import { RemoteClusters } from './remote/clusters.ts';
import { removeLeftoverState } from './state/leftovers.ts';

export function start(context: AppContext<Spec>): App<Spec, GcController> {
  const metrics = new GcMetrics(context);
  const remotes = new RemoteClusters(context);
  const receipts = new Receipts(context);
  const ownDeletions = new OwnDeletions(context.clock);
  if (context.mode === 'run') removeLeftoverState(context);
  return {
    async open(policyContext) {
      const { name } = policyContext.policy;
      const controller = await GcController.open(policyContext, {
        flags: context.flags,
        remotes,
        receipts,
        ownDeletions,
        onDeleted: () => metrics.deletions.inc({ policy: name }),
      });
      metrics.observe(name, controller, policyContext.signal);
      return controller;
    },
  };
}
