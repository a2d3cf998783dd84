import type { Listeners } from '@trueup/core';
import { KeyIndex } from '@trueup/core/cache';
import type { Observer } from '@trueup/core/policy';
import type { Enforcement } from '../admission/enforcement.ts';
import type { Baseline } from '../baselines/format.ts';
import type { GuardedPods } from './guarded-pods.ts';
import { OTHER_GUARDS, type ObservedPod } from './plan.ts';

export function observePods(
  pods: GuardedPods,
  enforcement: Enforcement,
  guardChanges: Listeners,
): Observer<ObservedPod, boolean> {
  const { watch, baselines, context } = pods;
  /** From a pod's key to the UIDs of its baselines that no cached pod has. */
  const strays = new KeyIndex();
  const keyFor = ({ pod, uid }: Baseline): string => {
    if (watch.get(pod)?.metadata.uid !== uid) strays.move(uid, [], [pod]);
    pods.follow(pod);
    return pod;
  };

  /** The pod cache may lag the baselines, so only the server can say that a pod is gone. */
  async function forgetStrays(key: string): Promise<void> {
    const uids = [...strays.get(key)];
    const isDue = uids.some((uid) => baselines.get(uid)) && watch.lookup(key).type !== 'unknown';
    const live = isDue && (await context.client.find(watch.refFor(key), { metadataOnly: true }));
    for (const uid of uids) {
      if (live !== false && live?.metadata.uid !== uid) baselines.forget(uid);
      strays.move(uid, [key], []);
    }
  }

  return {
    keys: () => [...watch.keys(), ...baselines.all().map(keyFor)],
    objectOf: (key) => watch.refFor(key),
    subscribe(queue) {
      pods.scope.onRelevantChange((key) => queue.enqueue(key));
      baselines.changes.add((baseline) => context.isAtWork() && queue.enqueue(keyFor(baseline)));
      guardChanges.add(() => queue.wake(OTHER_GUARDS), context.signal);
      enforcement.changes.add(() => enforcement.unrepaired.forEach((_, key) => queue.enqueue(key)));
    },
    async observe(key) {
      await forgetStrays(key);
      pods.follow(key);
      const object = watch.get(key);
      const isLive = object && object.metadata.deletionTimestamp === undefined;
      if (isLive) return pods.inputFor(object);
      return void enforcement.unrepaired.delete(key);
    },
  };
}
