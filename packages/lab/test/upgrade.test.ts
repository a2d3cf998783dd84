// The latest release stores its state, and today's apps take over that cluster.
import {
  APP_NAMES,
  configMap,
  createScratch,
  eventually,
  installApp,
  outputOf,
  ownerReference,
  pod,
  runApp,
  startApp,
  startCluster,
  SYSTEM_NAMESPACE,
  until,
  waitForCondition,
  waitForReady,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { POLICY_API as apiVersion } from '../src/cases/case.ts';
import { buildRelease, lacksRelease } from './release/build.ts';

const namespace = 'shop';
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const SERVICE_ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
const STORED_KINDS = [
  ...['LabelGuardBaseline', 'SnapshotGCState', 'RelatedObjectsReport'].map((kind) => ({
    apiVersion,
    kind,
  })),
  { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingAdmissionPolicy' },
];
const THEIRS = { labels: { 'example.com/backup': 'daily' }, finalizers: ['example.com/backup'] };

const policy = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const labelled = (role) => ({ selector: { matchLabels: { role } } });
const collecting = (role) =>
  policy('SnapshotGC', role, {
    records: { ...CONFIG_MAP, ...labelled(role) },
    backing: {
      ...SERVICE_ACCOUNT,
      name: 'self.metadata.name',
      cluster: { kubeconfigSecret: { name: "'kubeconfig'" } },
    },
    gracePeriod: '0s',
  });
const POLICIES = {
  'metadata-sync': [
    policy('MetadataSync', 'owner', {
      source: { apiVersion: 'v1', kind: 'Namespace' },
      annotations: { include: ['owner'] },
      prune: true,
      targets: [
        { ...CONFIG_MAP, ...labelled('target'), link: { name: 'self.metadata.namespace' } },
        {
          ...DEPLOYMENT,
          link: { name: 'self.metadata.namespace' },
          paths: ['spec.template.metadata'],
          allowRollout: true,
        },
      ],
    }),
  ],
  'pod-label-guard': [
    policy('LabelGuard', 'version', {
      pods: labelled('web'),
      labels: ['role', 'version'],
      action: 'Deny',
    }),
  ],
  'snapshot-gc': [collecting('held'), collecting('free')],
  'relatedobjects-reporter': [
    policy('RelatedObjectsPolicy', 'parts', {
      parent: DEPLOYMENT,
      members: [{ ...CONFIG_MAP, link: { owner: {} } }],
    }),
  ],
};
const ALL_POLICIES = Object.values(POLICIES).flat();
const [[sync], [guard], [held]] = Object.values(POLICIES);

const scratch = createScratch();
const accounts = {};
let cluster, api, apps, released, deployment, holdBefore, sinceUpgrade;

const inShop = (kind, name) => ({ ...kind, namespace, name });
const storedObjects = async () =>
  (await Promise.all(STORED_KINDS.map((kind) => api.list(kind)))).flat();
const recordsOf = async (role) =>
  (await api.list(CONFIG_MAP, { namespace, labelSelector: `role=${role}` })).map(
    ({ metadata }) => metadata.name,
  );
const part = (name) =>
  configMap({ namespace, name, ownerReferences: [ownerReference(deployment)] });
const setOwner = (owner) =>
  api.patch(
    { apiVersion: 'v1', kind: 'Namespace', name: namespace },
    { metadata: { annotations: { owner } } },
  );

/** `bundleOf` gives the program that prints the CRDs and the roles. */
async function install(bundleOf) {
  for (const app of APP_NAMES) {
    const options = { cluster, bundle: bundleOf(app) };
    await installApp(app, options);
    const stdin = POLICIES[app].map((one) => JSON.stringify(one)).join('\n---\n');
    accounts[app] ??= await cluster.serviceAccount(app);
    await cluster.grant(
      accounts[app],
      outputOf('rbac', await runApp(app, ['rbac', '-f', '-'], { ...options, stdin })),
    );
  }
}

const startAll = (bundleOf) =>
  Promise.all(
    APP_NAMES.map((app) => startApp(app, { cluster, user: accounts[app], bundle: bundleOf(app) })),
  );
const settle = () => Promise.all(apps.map((app) => cluster.audit.settle(app)));

async function arrange() {
  await api.createNamespace(namespace);
  await setOwner('first');
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: pod({ name: 'web' }).spec };
  deployment = await api.create({
    ...DEPLOYMENT,
    metadata: { namespace, name: 'web' },
    spec: { selector: { matchLabels: labels }, template },
  });
  const records = ['held', 'free'].flatMap((role) =>
    ['a', 'b', 'c', 'd'].map((name) => [role, `${role}-${name}`]),
  );
  const stringData = { value: cluster.user('user-1').kubeconfigText };
  await api.createMany([
    configMap({ namespace, name: 'target', labels: { role: 'target' } }),
    pod({ namespace, name: 'web', labels: { role: 'web', version: '1' } }),
    part('part-0'),
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: 'kubeconfig' }, stringData },
    ...records.map(([role, name]) => configMap({ namespace, name, labels: { role } })),
    ...['free-b', 'free-c', 'free-d'].map((name) => ({
      ...SERVICE_ACCOUNT,
      metadata: { namespace, name },
    })),
  ]);
}

/** One change for each app, each of which rewrites what that app has stored. */
async function expectEachAppCarriesOn(step, record) {
  await setOwner(`owner-${step}`);
  await api.create(part(`part-${step}`));
  await api.delete(inShop(SERVICE_ACCOUNT, record));
  outputOf(
    'repin',
    await runApp('pod-label-guard', ['repin', 'web', `version=${step + 1}`, '-n', namespace], {
      cluster,
    }),
  );
  const edited = await api.patch(guard, { spec: { annotations: [`note-${step}`] } });
  await waitForReady(cluster, edited);
  await eventually(async () => {
    expect((await api.get(inShop(CONFIG_MAP, 'target'))).metadata.annotations.owner).toBe(
      `owner-${step}`,
    );
    expect((await api.list(STORED_KINDS[2]))[0].total).toBe(step + 1);
    expect(await recordsOf('free')).not.toContain(record);
  });
  await settle();
  const objects = await storedObjects();
  expect(objects).toHaveLength(5);
  for (const { metadata } of objects) expect(metadata).toMatchObject(THEIRS);
}

describe.skipIf(await lacksRelease())('after an upgrade from the latest release', () => {
  beforeAll(async () => {
    [cluster, released] = await Promise.all([startCluster(), buildRelease(scratch.path)]);
    ({ api } = cluster);
    await install(released);
    await arrange();
    apps = await startAll(released);
    for (const one of await api.createMany(ALL_POLICIES)) await waitForReady(cluster, one);
    await waitForCondition(cluster, guard, { type: 'Enforcing', status: 'True' });
    await until('a record is collected', async () => (await recordsOf('free')).length === 3);
    [holdBefore] = await until('a hold is shown', async () => (await api.get(held)).status.holds);
    await settle();
    await Promise.all(apps.map((app) => app.stop()));
    for (const object of await storedObjects()) await api.patch(object, { metadata: THEIRS });

    for (const app of APP_NAMES) await installApp(app, { cluster });
    sinceUpgrade = await cluster.audit.mark();
    apps = await startAll(() => undefined);
  }, 300_000);
  afterAll(async () => {
    await cluster?.stop();
    scratch.remove();
  });

  test('the release has stored something in each format', async () => {
    const { annotations } = (await api.get(inShop(CONFIG_MAP, 'target'))).metadata;
    expect(annotations['sync.trueup.dev/owner']).toBe('{"labels":[],"annotations":["owner"]}');
    const record = JSON.parse((await api.get(sync)).metadata.annotations['trueup.dev/written']);
    expect([record.paths.length, record.rollouts.length]).toEqual([2, 1]);
    const [baseline, ...others] = await storedObjects();
    expect(baseline.groups[0].pods).toMatchObject([{ pod: 'shop/web' }]);
    expect(others.filter(({ state }) => state?.pin && state.hold)).toHaveLength(1);
    const receipts = await api.list(
      { apiVersion, kind: 'DeletionReceipt' },
      { namespace: SYSTEM_NAMESPACE },
    );
    expect(receipts).toMatchObject([{ status: { deleted: 1 } }]);
  });

  test('every policy is Ready, the hold stands, and nothing is rewritten', async () => {
    for (const [index, app] of APP_NAMES.entries()) {
      const ready = () => apps[index].metric('trueup_policy_ready');
      await until(
        `${app} has judged its policies`,
        async () => (await ready()) === POLICIES[app].length,
      );
    }
    await Promise.all(apps.map((app) => cluster.audit.expectAtRest(app, { since: sinceUpgrade })));
    expect((await api.get(held)).status.holds).toEqual([holdBefore]);
    expect(await recordsOf('held')).toHaveLength(4);
    expect(outputOf('receipts', await runApp('snapshot-gc', ['receipts'], { cluster }))).toMatch(
      /free-a +Deleted/,
    );
  });

  test("the apps carry on under the released roles, and others' labels and finalizers stay", async () => {
    await expectEachAppCarriesOn(1, 'free-b');
  });

  test("the same holds under today's roles, with which state is only patched", async () => {
    await install(() => undefined);
    const since = await cluster.audit.mark();
    await expectEachAppCarriesOn(2, 'free-c');
    for (const app of apps)
      expect(await cluster.audit.writes(app, { since, verb: 'update' })).toEqual([]);
  });

  test('the digest that the release showed releases its hold, and its record is pruned by', async () => {
    outputOf(
      'approve',
      await runApp('snapshot-gc', ['approve', 'held', '--digest', holdBefore.digest], { cluster }),
    );
    await api.deleteAndWait(sync);
    expect((await api.get(inShop(CONFIG_MAP, 'target'))).metadata.annotations).toBeUndefined();
    await eventually(async () => expect(await recordsOf('held')).toEqual([]));
  });
});
