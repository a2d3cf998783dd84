import { refOf, type KubeObject } from '@trueup/core';
import { inParallel, until } from '@trueup/testkit';
import { Arrivals } from '../arrivals.ts';
import { WORKERS } from '../contenders.ts';
import { named } from '../objects.ts';
import { untilIdle } from '../process-usage.ts';
import { raceMeasures } from '../race.ts';
import { NAMESPACE, policyOf, Stage } from '../stage.ts';
import { percentile } from '../statistics.ts';
import { column, inTurns, PATIENCE, range, type Work } from '../work.ts';

const PEER = 'endpoints-controller';
const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const ENDPOINTS = { apiVersion: 'v1', kind: 'Endpoints' };

const policy = policyOf('MetadataSync', {
  source: SERVICE,
  labels: { include: ['round'] },
  targets: [{ ...ENDPOINTS, link: { name: 'self.metadata.name' } }],
});

/** Labels of Services reach their Endpoints: all at once, then one at a time. */
export const labelsWork: Work = {
  name: 'labels',
  async measure(run) {
    const [count, singles] = [run.size(2000), run.size(500)];
    await using stage = await Stage.start(['metadata-sync']);
    const startPeer = () => stage.contenders.startPeer(PEER, 'concurrent-endpoint-syncs');
    const spec = { clusterIP: 'None', selector: { app: 'none' } };
    const services = await inParallel(range(count), (index) =>
      stage.client.create({
        ...SERVICE,
        metadata: named('svc', index, { labels: { round: 'none' } }),
        spec,
      }),
    );
    const endpoints = await stage.observe(ENDPOINTS);
    {
      await using _peer = await startPeer();
      await until('every Service has Endpoints', () => endpoints.size === count, PATIENCE);
    }

    const arrivals = new Arrivals(endpoints, stage.contenders.crash);
    const relabel = (some: readonly KubeObject[], round: string): Promise<void> => {
      const patch = (service: KubeObject) =>
        stage.client.patch(
          refOf(service),
          { metadata: { labels: { round } } },
          { metadataOnly: true },
        );
      return arrivals.after(
        () => inParallel(some, patch, WORKERS),
        some.length,
        (object) => object?.metadata.labels?.round === round,
      );
    };
    const relabelAll = async (pid: number, tag: string) => {
      await relabel(services.slice(0, 1), `${tag}-awake`);
      await untilIdle(pid);
      const usage = await stage.time(pid, () => relabel(services, tag));
      await stage.expectCount(ENDPOINTS, count, ({ metadata }) => metadata.labels?.round === tag);
      return usage;
    };
    const turn = async (pid: number, tag: string) => {
      const burst = await relabelAll(pid, tag);
      await untilIdle(pid);
      const latencies: number[] = [];
      for (const service of services.slice(0, singles)) {
        const startedAt = performance.now();
        await relabel([service], `${tag}-single`);
        latencies.push(performance.now() - startedAt);
      }
      await stage.expectCount(
        ENDPOINTS,
        singles,
        ({ metadata }) => metadata.labels?.round === `${tag}-single`,
      );
      return { ...burst, p99: percentile(latencies, 99) };
    };
    const samples = await inTurns(run, {
      ours: (round) =>
        stage.withApp('metadata-sync', policy, (app) => turn(app.pid, `ours-${round}`)),
      async peer(round) {
        await using process = await startPeer();
        return await turn(process.pid, `peer-${round}`);
      },
      async bare(round) {
        await using loop = await stage.contenders.startBare('labels', [
          NAMESPACE,
          `${count}`,
          `${WORKERS}`,
        ]);
        return { ...(await relabelAll(loop.pid, `bare-${round}`)), p99: NaN };
      },
    });
    const title = `Labels of ${count} Services`;
    return [
      ...raceMeasures({ title, peerName: PEER, samples, atMost: { wall: 1.1, cpu: 1.75 } }),
      {
        title: `${singles} single changes: p99`,
        unit: 'ms',
        atMost: 1.5,
        ours: column(samples.ours, 'p99'),
        against: { name: PEER, samples: column(samples.peer, 'p99') },
      },
    ];
  },
};
