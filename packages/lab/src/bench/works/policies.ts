import assert from 'node:assert/strict';
import {
  conditionOf,
  configMap,
  inParallel,
  Metrics,
  until,
  waitForReady,
  type App,
  type Manifest,
  type Policy,
} from '@trueup/testkit';
import { POLICY_API } from '../../cases/case.ts';
import { CONFIG_MAP, named, nameOf, twoContainerPod } from '../objects.ts';
import { peakMiB, timed, untilIdle } from '../process-usage.ts';
import { NAMESPACE, Stage } from '../stage.ts';
import { column, inTurns, PATIENCE, range, type Measure, type Run, type Work } from '../work.ts';

const NAMESPACE_KIND = { apiVersion: 'v1', kind: 'Namespace' };
/** Fewer than this would not show that a cost stays flat. */
const FEWEST = 2;

/** Copies one label of a Namespace to the ConfigMaps in it that `target` selects. */
const syncPolicy = (name: string, label: string, target: object = {}): Manifest => ({
  apiVersion: POLICY_API,
  kind: 'MetadataSync',
  metadata: { name },
  spec: {
    source: NAMESPACE_KIND,
    labels: { include: [label] },
    targets: [{ ...CONFIG_MAP, link: { name: 'self.metadata.namespace' }, ...target }],
  },
});

const selecting = (index: number): object => ({
  selector: { matchLabels: { [`key-${index}`]: 'yes' } },
});

/** As the API server counts them, less those that were open before the app started. */
async function watchesOf({ cluster }: Stage, resource: string): Promise<number> {
  const metrics = new Metrics(await cluster.kubectl(['get', '--raw', '/metrics']));
  return metrics.value('apiserver_longrunning_requests', { resource, verb: 'WATCH' }) ?? 0;
}

/** Creates the policies under a fresh process, and measures once all are Ready and it is idle. */
async function withPolicies<T>(
  stage: Stage,
  started: Promise<App>,
  policies: readonly Manifest[],
  measure: (app: App, ready: readonly Policy[]) => Promise<T>,
): Promise<T> {
  const { cluster } = stage;
  await using app = await started;
  const created = await cluster.api.createMany(policies);
  const ready = await inParallel(created, (one) => waitForReady(cluster, one, PATIENCE), 1);
  assert.deepEqual(
    ready.flatMap(({ status }) => status?.problems ?? []),
    [],
  );
  await untilIdle(app.pid);
  const result = await measure(app, ready);
  await inParallel(created, (one) => cluster.api.delete(one));
  await untilIdle(app.pid);
  await app.stop();
  return result;
}

function relabel(
  { cluster }: Stage,
  name: string,
  labels: Record<string, string>,
): Promise<unknown> {
  return cluster.api.patch({ ...NAMESPACE_KIND, name }, { metadata: { labels } });
}

/** Adds a policy that reads a field of the body, and gives how many of the others it disturbs. */
async function widen(
  stage: Stage,
  ready: readonly Policy[],
  team: string,
  count: number,
): Promise<number> {
  const { cluster, client } = stage;
  const [first] = ready;
  const statuses = await stage.observe(first as Manifest, [['status', 'conditions']]);
  const disturbed = new Set<string>();
  statuses.onChange((name, before, after) => {
    const wasReady = before && conditionOf(before as Policy, 'Ready')?.status === 'True';
    if (wasReady && after && conditionOf(after as Policy, 'Ready')?.status !== 'True')
      disturbed.add(name);
  });
  const wider = await cluster.api.create(
    syncPolicy('wider', 'tier', { where: "self.data.tier == 'gold'" }),
  );
  await relabel(stage, NAMESPACE, { team });
  await waitForReady(cluster, wider, PATIENCE);
  const options = { namespace: NAMESPACE, labelSelector: `team=${team}`, metadataOnly: true };
  await until(
    'the others have followed',
    async () => (await client.list(CONFIG_MAP, options)).length === count,
    PATIENCE,
  );
  await cluster.api.deleteAndWait(wider);
  return disturbed.size;
}

async function manyKeys(run: Run): Promise<Measure[]> {
  const [policies, count, events] = [
    Math.max(FEWEST, run.size(200)),
    run.size(4000),
    run.size(2000),
  ];
  await using stage = await Stage.start(['metadata-sync']);
  const { api } = stage.cluster;
  const labelled = (index: number) =>
    named('map', index, { labels: { [`key-${index % policies}`]: 'yes' } });
  await api.createMany(range(count).map((index) => configMap(labelled(index))));
  const unselected = await api.createMany(
    range(16).map((index) => configMap(named('other', index))),
  );
  const before = await watchesOf(stage, 'configmaps');
  const turn = (howMany: number) => async (round: number) => {
    const team = `${howMany}-${round}`;
    await relabel(stage, NAMESPACE, { team });
    const all = range(howMany).map((index) =>
      syncPolicy(nameOf('keys', index), 'team', selecting(index)),
    );
    return withPolicies(
      stage,
      stage.contenders.startApp('metadata-sync'),
      all,
      async (app, ready) => {
        const selected = (count / policies) * howMany;
        await stage.expectCount(
          CONFIG_MAP,
          selected,
          ({ metadata }) => metadata.labels?.team === team,
        );
        const [watches, peak] = [(await watchesOf(stage, 'configmaps')) - before, peakMiB(app.pid)];
        const { cpu } = await timed(app.pid, async () => {
          await inParallel(unselected, async (one) => {
            for (const step of range(events / unselected.length))
              await api.patch(one, { metadata: { labels: { step: `${team}-${step}` } } });
          });
          await untilIdle(app.pid);
        });
        return {
          watches,
          peak,
          cpu,
          disturbed: await widen(stage, ready, `${team}-later`, selected),
        };
      },
    );
  };
  const { many, one } = await inTurns(run, { many: turn(policies), one: turn(1) });
  const title = `${policies} policies over ${count} ConfigMaps`;
  return [
    { title: `${title}: watches`, unit: 'watches', atMost: 1, ours: column(many, 'watches') },
    { title: `${title}: peak RSS`, unit: 'MiB', atMost: 160, ours: column(many, 'peak') },
    {
      title: `${events} events that none of them selects: CPU`,
      unit: 's',
      atMost: 2,
      ours: column(many, 'cpu'),
      against: { name: 'one policy', samples: column(one, 'cpu') },
    },
    {
      title: 'One more reads a new field: others not Ready',
      unit: 'policies',
      atMost: 0,
      ours: column(many, 'disturbed'),
    },
  ];
}

async function manyNamespaces(run: Run): Promise<Measure[]> {
  const [policies, count] = [Math.max(FEWEST, run.size(20)), Math.max(FEWEST, run.size(200))];
  await using stage = await Stage.start(['metadata-sync']);
  const { api } = stage.cluster;
  const namespaces = await inParallel(range(count), (index) =>
    api.createNamespace(nameOf('tenant', index)),
  );
  await api.createMany(
    namespaces.flatMap((namespace) =>
      range(policies).map((index) =>
        configMap({ namespace, name: nameOf('map', index), labels: { [`key-${index}`]: 'yes' } }),
      ),
    ),
  );
  const before = await watchesOf(stage, 'configmaps');
  const { ours } = await inTurns(run, {
    async ours(round) {
      const team = String(round);
      await inParallel(namespaces, (name) => relabel(stage, name, { team }));
      const all = range(policies).map((index) =>
        syncPolicy(nameOf('tenants', index), 'team', selecting(index)),
      );
      const started = stage.contenders.startApp('metadata-sync', [
        `--namespaces=${namespaces.join()}`,
      ]);
      return withPolicies(stage, started, all, async (app) => {
        const synced = await stage.client.list(CONFIG_MAP, {
          labelSelector: `team=${team}`,
          metadataOnly: true,
        });
        assert.equal(synced.length, count * policies);
        return { watches: (await watchesOf(stage, 'configmaps')) - before, peak: peakMiB(app.pid) };
      });
    },
  });
  const title = `${policies} policies in ${count} namespaces`;
  return [
    { title: `${title}: watches`, unit: 'watches', atMost: count, ours: column(ours, 'watches') },
    { title: `${title}: peak RSS`, unit: 'MiB', atMost: 200, ours: column(ours, 'peak') },
  ];
}

async function sameObjects(run: Run): Promise<Measure[]> {
  const [guards, pods] = [Math.max(FEWEST, run.size(100)), Math.max(FEWEST, run.size(500))];
  const [policies, targets] = [Math.max(FEWEST, run.size(30)), Math.max(FEWEST, run.size(50))];
  await using stage = await Stage.start(['metadata-sync', 'pod-label-guard']);
  const { api } = stage.cluster;
  const podOf = (index: number) =>
    twoContainerPod(named('pod', index, { labels: { [`key-${index % guards}`]: 'yes' } }));
  await api.createMany([
    ...range(pods).map(podOf),
    ...range(targets).map((index) => configMap(named('map', index))),
  ]);
  const before = await watchesOf(stage, 'pods');
  const { guarding, syncing } = await inTurns(run, {
    guarding() {
      const all = range(guards).map((index) => ({
        apiVersion: POLICY_API,
        kind: 'LabelGuard',
        metadata: { name: nameOf('guard', index) },
        spec: { pods: selecting(index), labels: [`key-${index}`], action: 'Deny' },
      }));
      return withPolicies(stage, stage.contenders.startApp('pod-label-guard'), all, async (app) => {
        assert.equal(await app.metric('trueup_pod_label_guard_guarded_pods'), pods);
        return (await watchesOf(stage, 'pods')) - before;
      });
    },
    async syncing(round) {
      const keys = range(policies).map((index) => `key-${index}`);
      const give = (value: string) =>
        relabel(stage, NAMESPACE, Object.fromEntries(keys.map((key) => [key, value])));
      await give(`${round}-first`);
      const all = keys.map((key) => syncPolicy(key, key));
      return withPolicies(stage, stage.contenders.startApp('metadata-sync'), all, async (app) => {
        await give(`${round}-second`);
        await untilIdle(app.pid);
        await stage.expectCount(CONFIG_MAP, targets, ({ metadata }) =>
          keys.every((key) => metadata.labels?.[key] === `${round}-second`),
        );
        return (await app.metric('rest_client_requests_total', { code: '409' })) ?? 0;
      });
    },
  });
  return [
    {
      title: `${guards} guards over ${pods} pods: watches`,
      unit: 'watches',
      atMost: 1,
      ours: guarding,
    },
    {
      title: `${policies} policies on the same ${targets} targets`,
      unit: 'conflicts',
      atMost: 0,
      ours: syncing,
    },
  ];
}

/** What many policies cost when they share their kinds and their objects. */
export const policiesWork: Work = {
  name: 'policies',
  measure: async (run) => [
    ...(await manyKeys(run)),
    ...(await manyNamespaces(run)),
    ...(await sameObjects(run)),
  ],
};
