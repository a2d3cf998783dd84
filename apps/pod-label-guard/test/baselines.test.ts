import {
  eventually,
  faults,
  installApp,
  startApp,
  startCluster,
  startProxy,
  waitForReady,
} from '@trueup/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  APP,
  baselinesOf,
  guardedPod,
  guardOne,
  policy,
  repin,
  setLabels,
  SHARDS,
  shardsOf,
  untilVersion,
  VERSION,
  versionOf,
} from './fixtures/guard.ts';

const resource = 'labelguardbaselines';
const SLOW = { timeoutMs: 200_000 };
let cluster, proxy, app;

const start = () =>
  startApp(APP, { cluster, kubeconfig: proxy.kubeconfig, args: ['--leader-elect=false'] });

beforeAll(async () => {
  cluster = await startCluster({ audit: false, mutatingAdmissionPolicy: true });
  await installApp(APP, { cluster });
  proxy = await startProxy({ cluster, user: APP });
  app = await start();
});
afterAll(() => cluster?.stop());

test('a write whose reply is lost stores no baseline twice', async () => {
  const lost = proxy.on({ verb: 'create', resource }, faults.loseReply(), { times: 1 });
  await guardOne(cluster, 'lost', { action: 'Deny' });
  expect(lost.hits).toHaveLength(1);
  expect(await baselinesOf(cluster, 'lost')).toHaveLength(1);
});

test('a baseline that was damaged unseen is not used for a repair', async () => {
  const { subject } = await guardOne(cluster, 'unseen', { action: 'Deny' });
  const hold = proxy.holdEvents({ resource });
  const [shard] = await shardsOf(cluster, 'unseen');
  await cluster.api.patch(shard, { digest: 'wrong' });
  await setLabels(cluster.user(APP), subject, { [VERSION]: '2' });
  await eventually(() =>
    expect(proxy.requests({ verb: 'get', resource }).length).toBeGreaterThan(1),
  );
  hold.remove();
  await eventually(async () => expect(await shardsOf(cluster, 'unseen')).toHaveLength(2));
  expect(await versionOf(cluster, subject)).toBe('2');
});

test('a repin that the server refuses leaves the old baseline', async () => {
  await guardOne(cluster, 'refused', { action: 'Deny' });
  const rule = proxy.on({ verb: 'patch', resource: 'pods' }, faults.refuse(422));
  expect((await repin(cluster, 'refused', `${VERSION}=2`)).code).toBe(1);
  await eventually(async () =>
    expect(await baselinesOf(cluster, 'refused')).toMatchObject([{ version: '1' }]),
  );
  rule.remove();
});

test('a repin is completed after a crash between the baseline and the pod', async () => {
  const { subject } = await guardOne(cluster, 'crash', { action: 'Deny' });
  proxy.on(
    { verb: 'patch', resource, name: (await shardsOf(cluster, 'crash'))[0].metadata.name },
    faults.crashAfter(app),
    { times: 1 },
  );
  const asking = repin(cluster, 'crash', `${VERSION}=2`);
  await app.exited;
  app = await start();
  expect((await asking).code).toBe(0);
  await untilVersion(cluster, subject, '2');
});

test("an emptied shard that another's finalizer holds is deleted once", async () => {
  const { subject } = await guardOne(cluster, 'held', { action: 'Deny' });
  const [shard] = await shardsOf(cluster, 'held');
  await cluster.api.patch(shard, { metadata: { finalizers: ['example.com/hold'] } });
  await cluster.api.delete(subject);
  await eventually(async () =>
    expect((await cluster.api.get(shard)).metadata.deletionTimestamp).toBeDefined(),
  );
  await cluster.api.create(guardedPod('held', 'held-next'));
  await eventually(async () => expect(await shardsOf(cluster, 'held')).toHaveLength(2));
  const deletes = proxy.requests({ verb: 'delete', resource, name: shard.metadata.name });
  expect(deletes.filter(({ status }) => status === 200)).toHaveLength(1);
});

test('a rule that alters every shard is a problem, and no reason to make more', async () => {
  const head = { apiVersion: 'admissionregistration.k8s.io/v1beta1', metadata: { name: 'alter' } };
  const resourceRules = [
    {
      apiGroups: ['trueup.dev'],
      apiVersions: ['*'],
      operations: ['CREATE'],
      resources: [resource],
    },
  ];
  const expression = "[JSONPatch{op: 'add', path: '/digest', value: 'altered'}]";
  await cluster.api.createMany([
    {
      ...head,
      kind: 'MutatingAdmissionPolicy',
      spec: {
        matchConstraints: {
          resourceRules,
          objectSelector: { matchLabels: { 'trueup.dev/label-guard': 'altered' } },
        },
        reinvocationPolicy: 'Never',
        mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression } }],
      },
    },
    { ...head, kind: 'MutatingAdmissionPolicyBinding', spec: { policyName: 'alter' } },
  ]);
  const metadata = {
    name: 'probe',
    namespace: 'trueup-system',
    labels: { 'trueup.dev/label-guard': 'altered' },
  };
  const probe = { ...SHARDS, metadata, version: 1, digest: 'own', groups: [] };
  await eventually(async () =>
    expect((await cluster.api.create(probe, { dryRun: true })).digest).toBe('altered'),
  );

  await cluster.api.create(guardedPod('altered'));
  const guard = await cluster.api.create(policy('altered', { action: 'Deny' }));
  await eventually(async () =>
    expect(JSON.stringify((await cluster.api.get(guard)).status.problems)).toContain(
      'alters baselines',
    ),
  );
  const { problems } = (await cluster.api.get(guard)).status;
  expect(problems.map(({ reason }) => reason)).toContain('BaselineDamaged');
  expect(await shardsOf(cluster, 'altered')).toHaveLength(1);
  await cluster.api.deleteAndWait(guard);
});

test('large pinned annotations spread over shards that the server takes', async () => {
  const pods = Array.from({ length: 12 }, (_, index) =>
    guardedPod(
      'large',
      `large-${index}`,
      {},
      { annotations: { blob: index + '<'.repeat(40_000) } },
    ),
  );
  await cluster.api.createMany(pods);
  const guard = await cluster.api.create(
    policy('large', { action: 'Deny', annotations: ['blob'] }),
  );
  expect((await waitForReady(cluster, guard)).status.problemCount).toBe(0);
  expect(await baselinesOf(cluster, 'large')).toHaveLength(12);
});

test('a request to pin text that cannot be stored is refused, and harms no baseline', async () => {
  const spec = { action: 'Deny', annotations: ['note'] };
  const { subject, guard } = await guardOne(cluster, 'text', spec);
  const before = await shardsOf(cluster, 'text');
  const { namespace, name, uid } = subject.metadata;
  const change = { in: 'annotations', key: 'note', value: '\ud800' };
  const payload = { command: 'repin', namespace, name, uid, change };
  const annotations = { 'trueup.dev/request': JSON.stringify({ version: 1, id: 'a', payload }) };
  await cluster.api.patch(guard, { metadata: { annotations } });
  await eventually(async () =>
    expect((await cluster.api.get(guard)).status.lastRequest.phase).toBe('Failed'),
  );
  expect(await shardsOf(cluster, 'text')).toEqual(before);
});

test('5,000 baselines are written in batches, stay small and go with their pods', async () => {
  const guard = await cluster.api.create(policy('many', { action: 'Deny' }));
  await waitForReady(cluster, guard);
  const writes = () =>
    ['create', 'patch'].flatMap((verb) => proxy.requests({ verb, resource })).length;
  const grow = async (from, to) => {
    const versions = Array.from({ length: to - from }, (_, index) => `v${from + index}`);
    await cluster.api.createMany(
      versions.map((one) => guardedPod('many', `many-${one}`, { [VERSION]: one })),
    );
    await eventually(async () => expect(await baselinesOf(cluster, 'many')).toHaveLength(to), SLOW);
  };
  const before = writes();
  await grow(0, 1000);
  expect(writes() - before).toBeGreaterThan(1);
  expect(writes() - before).toBeLessThan(100);
  await grow(1000, 5000);
  for (const shard of await shardsOf(cluster, 'many'))
    expect(JSON.stringify(shard).length).toBeLessThan(256 * 1024);
  // A slow server ends the request after a minute, and the next one takes the rest.
  const all = '/api/v1/namespaces/default/pods?labelSelector=guard%3Dmany';
  await eventually(() => cluster.api.request('DELETE', all), SLOW);
  await eventually(async () => expect(await shardsOf(cluster, 'many')).toEqual([]), SLOW);
}, 600_000);
