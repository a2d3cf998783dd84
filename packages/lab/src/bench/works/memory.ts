import { inParallel, ownerReference, until, type KubeObject } from '@trueup/testkit';
import { named, POD, TWO_CONTAINERS, twoContainerPod } from '../objects.ts';
import { peakMiB, untilIdle } from '../process-usage.ts';
import { policyOf, Stage } from '../stage.ts';
import { inTurns, PATIENCE, range, type Work } from '../work.ts';

const PEER = 'deployment-controller';
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
const PODS_EACH = 100;

const policy = policyOf('MetadataSync', {
  source: DEPLOYMENT,
  labels: { include: ['*'] },
  targets: [{ ...POD, link: { owner: { via: [REPLICA_SET] } } }],
});

async function createWorkload(
  { cluster: { api } }: Stage,
  index: number,
  pods: number,
): Promise<KubeObject> {
  const labels = { app: `app-${index}`, 'app.kubernetes.io/part-of': 'shop' };
  const spec = {
    replicas: pods,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: TWO_CONTAINERS },
  };
  const deployment = await api.create({ ...DEPLOYMENT, metadata: named('app', index), spec });
  const replicaSet = await api.create({
    ...REPLICA_SET,
    metadata: named('app', index, { labels, ownerReferences: [ownerReference(deployment)] }),
    spec,
  });
  const ownerReferences = [ownerReference(replicaSet)];
  await api.createMany(
    range(pods).map((n) => twoContainerPod(named(`app-${index}`, n, { labels, ownerReferences }))),
  );
  return deployment;
}

/** Peak memory with many pods. We write a label to each one; the peer only caches them. */
export const memoryWork: Work = {
  name: 'memory',
  async measure(run) {
    const count = run.size(20_000);
    const workloads = Math.ceil(count / PODS_EACH);
    await using stage = await Stage.start(['metadata-sync']);
    const { api } = stage.cluster;
    run.progress(`creating ${count} pods`);
    const deployments = await inParallel(
      range(workloads),
      (index) => createWorkload(stage, index, count / workloads),
      1,
    );

    const { ours, peer } = await inTurns(run, {
      async ours(round) {
        await inParallel(deployments, (one) =>
          api.patch(one, { metadata: { labels: { round: String(round) } } }),
        );
        return stage.withApp('metadata-sync', policy, async (app) => {
          await stage.expectCount(
            POD,
            count,
            ({ metadata }) => metadata.labels?.round === String(round),
          );
          return peakMiB(app.pid);
        });
      },
      async peer(round) {
        // Its workers start when its caches are full, and only they move observedGeneration.
        const changed = await inParallel(deployments, (one) =>
          api.patch(one, { spec: { revisionHistoryLimit: round } }),
        );
        await using process = await stage.contenders.startPeer(PEER, 'concurrent-deployment-syncs');
        const isSeen = async (one: KubeObject) =>
          ((await api.get(one)).status as { observedGeneration?: number }).observedGeneration ===
          one.metadata.generation;
        for (const one of changed)
          await until('the peer has seen each Deployment', () => isSeen(one), PATIENCE);
        await untilIdle(process.pid);
        return peakMiB(process.pid);
      },
    });
    return [
      {
        title: `${count} two-container pods: peak RSS`,
        unit: 'MiB',
        atMost: 0.4,
        ours,
        against: { name: PEER, samples: peer },
      },
    ];
  },
};
