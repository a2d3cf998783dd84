import {
  configMap,
  eventually,
  installApp,
  pod,
  startApp,
  startCluster,
  until,
  waitForCondition,
} from '@trueup/testkit';
import { expect, test } from 'vitest';

const apiVersion = 'trueup.dev/v1alpha1';
const namespace = 'default';
const APPS = ['pod-label-guard', 'metadata-sync'];

/** A pod whose label `version` is both pinned and synced. */
async function arrange({ action, mechanism }, cluster) {
  const { api } = cluster;
  for (const name of APPS) await installApp(name, { cluster });
  const args = ['--leader-elect=false'];
  const apps = await Promise.all(APPS.map((name) => startApp(name, { cluster, args })));
  const labels = { app: 'web', version: '1' };
  const source = await api.create(configMap({ name: 'web', namespace, labels }));
  const target = await api.create(pod({ name: 'web', namespace, labels }));
  const guard = await api.create({
    apiVersion,
    kind: 'LabelGuard',
    metadata: { name: 'version' },
    spec: {
      pods: { selector: { matchLabels: { app: 'web' } } },
      labels: ['app', 'version'],
      action,
    },
  });
  const enforcing = await waitForCondition(cluster, guard, { type: 'Enforcing', status: 'True' });
  expect(enforcing.status.mechanism).toBe(mechanism);
  const sync = await api.create({
    apiVersion,
    kind: 'MetadataSync',
    metadata: { name: 'version' },
    spec: {
      source: { apiVersion: 'v1', kind: 'ConfigMap', selector: { matchLabels: { app: 'web' } } },
      labels: { include: ['version'] },
      targets: [{ apiVersion: 'v1', kind: 'Pod', link: { name: 'self.metadata.name' } }],
    },
  });
  await waitForCondition(cluster, sync, { type: 'Ready', status: 'True' });
  const expectReasons = (reasons) =>
    eventually(async () =>
      expect((await api.get(sync)).status.problems ?? []).toMatchObject(
        reasons.map((reason) => ({ object: 'Pod default/web', reason })),
      ),
    );
  return { apps, labels, source, target, guard, expectReasons };
}

async function play({ reason, ...guarding }, cluster) {
  const { api, audit } = cluster;
  const { apps, labels, source, target, guard, expectReasons } = await arrange(guarding, cluster);
  const since = await audit.mark();
  await api.patch(source, { metadata: { labels: { version: '2' } } });
  await expectReasons([reason]);
  await Promise.all(apps.map((app) => audit.settle(app)));
  await Promise.all(apps.map((app) => audit.expectAtRest(app, { windowMs: 3000 })));
  expect((await api.get(target)).metadata.labels).toEqual(labels);
  const [byGuard, bySync] = await Promise.all(
    apps.map((app) => audit.writes(app, { since, resource: 'pods' })),
  );
  expect(byGuard).toEqual([]);
  expect(bySync.length).toBeLessThanOrEqual(2);

  await api.patch(source, { metadata: { labels: { version: null } } });
  await until(
    'the removal has been tried',
    async () => (await audit.writes(apps[1], { since, resource: 'pods' })).length > bySync.length,
  );
  await audit.settle(apps[1]);
  await expectReasons([reason]);
  expect((await api.get(target)).metadata.annotations['sync.trueup.dev/version']).toContain(
    'version',
  );
  await api.delete(guard);
  await expectReasons([]);
  expect((await api.get(target)).metadata.labels).toEqual({ app: 'web' });
}

test.concurrent.each([
  { action: 'Preserve', mechanism: 'MutatingAdmissionPolicy', reason: 'NotPersisted' },
  { action: 'Preserve', mechanism: 'Webhook', reason: 'NotPersisted' },
  { action: 'Deny', mechanism: 'ValidatingAdmissionPolicy', reason: 'Refused' },
])(
  'under $mechanism, metadata-sync reports a pinned key, neither app loops, and a removal is made later',
  { timeout: 240_000 },
  async (one) => {
    const mutatingAdmissionPolicy = one.mechanism === 'MutatingAdmissionPolicy';
    const cluster = await startCluster({ mutatingAdmissionPolicy });
    await play(one, cluster).finally(() => cluster.stop());
  },
);
