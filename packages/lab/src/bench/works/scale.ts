import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  APP_NAMES,
  inParallel,
  pod,
  until,
  type App,
  type AppName,
  type Manifest,
  type PolicyStatus,
} from '@trueup/testkit';
import { CONFIG_MAP, named, nameOf, POD } from '../objects.ts';
import { peakMiB, timed, untilIdle } from '../process-usage.ts';
import { NAMESPACE, policyOf, Stage } from '../stage.ts';
import { column, inTurns, PATIENCE, range, type Measure, type Run, type Work } from '../work.ts';
import { createFamilies, MEMBERS_EACH, membersPolicy } from './members.ts';

const SOURCE = { apiVersion: 'v1', kind: 'Namespace', name: NAMESPACE };
const POLL_MS = 5;

/** Each app's first pass, on a cluster with `count` ConfigMaps and as many pods of the same names. */
const POLICIES: Record<AppName, { readonly policy: Manifest; readonly counted: string }> = {
  'metadata-sync': {
    counted: 'inSync',
    policy: policyOf('MetadataSync', {
      source: {
        apiVersion: 'v1',
        kind: 'Namespace',
        selector: { matchLabels: { 'kubernetes.io/metadata.name': NAMESPACE } },
      },
      labels: { include: ['round'] },
      targets: [{ ...CONFIG_MAP, link: { name: 'self.metadata.namespace' } }],
    }),
  },
  'pod-label-guard': {
    counted: 'guardedPods',
    policy: policyOf('LabelGuard', {
      pods: { selector: { matchLabels: { app: 'runner' } } },
      labels: ['app', 'version'],
    }),
  },
  'snapshot-gc': {
    counted: 'present',
    policy: policyOf('SnapshotGC', {
      records: {
        ...CONFIG_MAP,
        selector: { matchExpressions: [{ key: 'parent', operator: 'Exists' }] },
      },
      backing: { ...POD, name: 'self.metadata.name' },
    }),
  },
  'relatedobjects-reporter': { counted: 'members', policy: membersPolicy },
};

async function populate(run: Run, count: number): Promise<Stage> {
  run.progress(`creating ${count} ConfigMaps and pods`);
  const stage = await Stage.start(APP_NAMES, { mutatingAdmissionPolicy: true });
  await createFamilies(stage, count / MEMBERS_EACH);
  const labels = { app: 'runner', version: '1' };
  await inParallel(range(count), (index) =>
    stage.client.create(pod(named('item', index, { labels })), { metadataOnly: true }),
  );
  return stage;
}

/** Once the pass has begun to write, strips the label of an object at its far end and times the repair. */
async function timeLiveChange(
  { cluster: { api } }: Stage,
  count: number,
  round: string,
): Promise<number> {
  const item = (index: number) => ({
    ...CONFIG_MAP,
    namespace: NAMESPACE,
    name: nameOf('item', index),
  });
  const isSynced = async (index: number): Promise<boolean> =>
    (await api.get(item(index))).metadata.labels?.round === round;
  await until('the first pass has begun', () => isSynced(0), PATIENCE);
  const startedAt = performance.now();
  await api.patch(item(count - 1), { metadata: { labels: { round: null, touched: round } } });
  while (!(await isSynced(count - 1))) {
    assert.ok(performance.now() - startedAt < PATIENCE.timeoutMs, 'the change was never repaired');
    await sleep(POLL_MS);
  }
  return (performance.now() - startedAt) / 1000;
}

async function firstPass(stage: Stage, name: AppName, count: number, round: string) {
  const { policy, counted } = POLICIES[name];
  const { api } = stage.cluster;
  const syncs = name === 'metadata-sync';
  if (syncs) await api.patch(SOURCE, { metadata: { labels: { round } } });
  await using app: App = await stage.contenders.startApp(name);
  await untilIdle(app.pid);
  let status: PolicyStatus | undefined;
  const [live, usage] = await Promise.all([
    syncs ? timeLiveChange(stage, count, round) : NaN,
    timed(app.pid, async () => ({ status } = await stage.enact(policy))),
  ]);
  await untilIdle(app.pid);
  const sample = { ...usage, peak: peakMiB(app.pid), live };
  assert.equal(status?.[counted], count, `status.${counted} is wrong`);
  if (syncs)
    await stage.expectCount(CONFIG_MAP, count, ({ metadata }) => metadata.labels?.round === round);
  await api.deleteAndWait(policy);
  await untilIdle(app.pid);
  await app.stop();
  return sample;
}

/** Each app against itself at ten times the size. */
export const scaleWork: Work = {
  name: 'scale',
  async measure(run) {
    const small = Math.max(run.size(5000), MEMBERS_EACH);
    const large = small * 10;
    await using smallStage = await populate(run, small);
    await using largeStage = await populate(run, large);
    const measures: Measure[] = [];
    for (const name of APP_NAMES) {
      const samples = await inTurns(
        { ...run, progress: (line) => run.progress(`${name}, ${line}`) },
        {
          small: (round) => firstPass(smallStage, name, small, String(round)),
          large: (round) => firstPass(largeStage, name, large, String(round)),
        },
      );
      const compared = (key: 'wall' | 'cpu') => ({
        ours: column(samples.large, key),
        against: { name: `itself at ${small}`, samples: column(samples.small, key) },
      });
      measures.push(
        { title: `${name} at ${large}: time`, unit: 's', atMost: 12, ...compared('wall') },
        { title: `${name} at ${large}: CPU`, unit: 's', atMost: 12, ...compared('cpu') },
        {
          title: `${name} at ${large}: peak RSS`,
          unit: 'MiB',
          atMost: 200,
          ours: column(samples.large, 'peak'),
        },
      );
      if (name === 'metadata-sync')
        measures.push({
          title: `A live change during that first pass`,
          unit: 's',
          atMost: 1,
          ours: column(samples.large, 'live'),
        });
    }
    return measures;
  },
};
