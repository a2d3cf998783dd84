// etcd is restored from a snapshot with no revision bump, so the steps since then never happened.
import { until } from '@trueup/testkit';
import type { Cluster } from '@trueup/testkit';
import type { Mishap, SharedEvent } from './mishap.ts';

const [SNAPSHOT, RESTORE] = [0, 1];

/** With `catchesUp`, the revision is past the lost one before the app is heard again. */
function restore(name: string, catchesUp: boolean): Mishap {
  const events = (cluster: Cluster): SharedEvent[] => {
    let snapshot = '';
    return [
      async () => void (snapshot = cluster.snapshot()),
      async () => {
        const lost = await cluster.revision();
        await cluster.restore(snapshot);
        if (catchesUp) await cluster.advanceRevision(lost);
      },
    ];
  };
  return {
    name,
    uses: [],
    weight: 0.3,
    needsWatches: true,
    seconds: 45,
    events,
    undoesSteps: true,
    async arm({ lane, meet }) {
      // The outage may cost the leader its Lease, and a new process would have no old caches.
      await lane.addStandby();
      await meet(SNAPSHOT);
      return {
        hasStruck: () => true,
        async heal() {
          const allButLeases = { where: ({ resource = '' }) => resource !== 'leases' };
          const rules = catchesUp ? lane.proxies.map((it) => it.partition(allButLeases)) : [];
          await meet(RESTORE);
          for (const rule of rules) rule.remove();
          const restoredAt = Date.now();
          await until(
            'a replica from before the restore leads',
            () => lane.renewalsSince(restoredAt) > 0,
          );
        },
      };
    },
  };
}

export const RESTORE_MISHAPS: readonly Mishap[] = [
  restore('etcd-restore', false),
  restore('etcd-restore-caught-up', true),
];
