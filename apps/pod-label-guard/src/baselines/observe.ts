import type { Observer } from '@trueup/core/policy';
import type { GuardedPods } from '../pods/guarded-pods.ts';
import type { ObservedBaselines } from './plan.ts';
import type { BaselineStore } from './store.ts';

/** Batches are as far apart as leaves a baseline its time to be stored within 2 s. */
export const BASELINE_DEBOUNCE = { quietMs: 100, intervalMs: 1600 };

export function observeBaselines(
  pods: GuardedPods,
  store: BaselineStore,
): Observer<ObservedBaselines> {
  const { policy } = pods.context;
  let isFirstBatch = true;
  return {
    subscribe(queue) {
      store.cache.unsavedChanges.add(() => queue.enqueue());
      store.shards.watch.onChange(() => queue.enqueueAll());
    },
    observe() {
      // The first batch covers every pod, so that `Ready` means that all baselines are stored.
      if (isFirstBatch) pods.pinAll();
      isFirstBatch = false;
      const objects = [...store.shards.watch.values()];
      return {
        policy,
        objects,
        ...store.cache.contents(),
        shardNamed: (name) => store.shard(name),
      };
    },
  };
}
