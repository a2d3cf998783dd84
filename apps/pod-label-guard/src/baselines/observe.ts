import type { Check, Observer } from '@trueup/core/policy';
import type { GuardedPods } from '../pods/guarded-pods.ts';
import { problemsOf, type ObservedBaselines } from './plan.ts';
import type { BaselineStore } from './store.ts';

/** A baseline is stored within 2 s: at most 1.7 s of waiting, and the rest for the write. */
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
      return { policy, ...store.cache.contents(), shardNamed: (name) => store.shard(name) };
    },
  };
}

/** Apart from the writes, so that one that fails hides no damage. */
export function checkShards({ shards: { watch } }: BaselineStore): Check {
  return {
    name: 'shards',
    keys: () => watch.keys(),
    subscribe: (queue) => watch.onChange((key) => queue.enqueue(key)),
    problemsOf: (key) => problemsOf(watch.get(key)),
  };
}
