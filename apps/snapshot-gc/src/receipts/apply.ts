import { refOf } from '@trueup/core';
import type { AppContext, Run } from '@trueup/core/policy';
import type { Spec } from '../policy.ts';
import type { ObservedReceipt, ReceiptPlan } from './plan.ts';

export function applyReceipt({ client }: AppContext<Spec>) {
  return async ({ removal, patch }: ReceiptPlan, { object }: ObservedReceipt, { log }: Run) => {
    const { resourceVersion } = object.metadata;
    if (removal) {
      await client.delete(refOf(object), { resourceVersion });
      log.info(`removed an ${removal} receipt`);
    } else if (patch) {
      await client.patch(refOf(object), patch, { resourceVersion, metadataOnly: true });
      log.info('settled a receipt');
    }
  };
}
