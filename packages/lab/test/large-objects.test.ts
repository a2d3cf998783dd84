import {
  configMap,
  eventually,
  installApp,
  pod,
  startApp,
  startCluster,
  waitForReady,
} from '@trueup/testkit';
import { expect, onTestFinished, test } from 'vitest';

const APP = 'metadata-sync';
const namespace = 'default';

test('an app reads a list whose first 500 objects are larger than its heap', async () => {
  const cluster = await startCluster({ audit: false });
  onTestFinished(() => cluster.stop());
  const { api } = cluster;
  await installApp(APP, { cluster });
  const large = 'x'.repeat(600_000);
  const source = (index) =>
    configMap({ name: `c${100 + index}`, namespace, labels: { team: 'a' } }, { on: 'yes', large });
  await api.createMany(Array.from({ length: 150 }, (_, index) => source(index)));
  const last = await api.create(pod({ name: 'c249', namespace }));
  const policy = await api.create({
    apiVersion: 'trueup.dev/v1alpha1',
    kind: 'MetadataSync',
    metadata: { name: 'large' },
    spec: {
      source: { apiVersion: 'v1', kind: 'ConfigMap', where: "self.data.on == 'yes'" },
      labels: { include: ['team'] },
      targets: [{ apiVersion: 'v1', kind: 'Pod', link: { name: 'self.metadata.name' } }],
    },
  });
  const app = await startApp(APP, { cluster, nodeArgs: ['--max-old-space-size=64'] });
  await waitForReady(cluster, policy, { signal: app.gone });
  await eventually(async () =>
    expect((await api.get(last)).metadata.labels).toEqual({ team: 'a' }),
  );
});
