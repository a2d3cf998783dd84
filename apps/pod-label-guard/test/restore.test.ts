import {
  eventually,
  faults,
  installApp,
  startApp,
  startCluster,
  startProxy,
  SYSTEM_NAMESPACE,
  until,
} from '@trueup/testkit';
import { afterAll, expect, test } from 'vitest';
import {
  admissionOf,
  APP,
  baselinesOf,
  enforced,
  guardedPod,
  guardOne,
  repin,
  setLabels,
  VERSION,
  versionOf,
} from './fixtures/guard.ts';

const SECRET = {
  apiVersion: 'v1',
  kind: 'Secret',
  namespace: SYSTEM_NAMESPACE,
  name: 'pod-label-guard-webhook',
};

let cluster;
afterAll(() => cluster?.stop());

const bundleOf = async (name) =>
  (await admissionOf(cluster, name))[0].webhooks[0].clientConfig.caBundle;

test('after a restore of etcd, no baseline or certificate from the lost history is used', async () => {
  cluster = await startCluster();
  await installApp(APP, { cluster });
  const proxy = await startProxy({ cluster, user: APP });
  const args = ['--leader-elect=false'];
  const app = await startApp(APP, { cluster, kubeconfig: proxy.kubeconfig, args });
  const unset = await cluster.api.create(guardedPod('back', 'unset', {}));
  const doomed = await cluster.api.create(guardedPod('back', 'doomed'));
  const { subject, guard } = await guardOne(cluster, 'back', { allowLateSet: true });
  await cluster.audit.settle(app);
  const [baselines, bundle] = [await baselinesOf(cluster, 'back'), await bundleOf('back')];
  const snapshot = cluster.snapshot();

  // The history to be lost: a stored repin, a new certificate, and two changes not yet stored.
  expect(await repin(cluster, 'back', `${VERSION}=3`)).toMatchObject({ code: 0 });
  await cluster.api.delete(SECRET);
  await until('the next certificate is served', async () => {
    return (await cluster.api.tryGet(SECRET))?.data['previous.crt'];
  });
  const refusal = proxy.on({ write: true, resource: 'labelguardbaselines' }, faults.refuse(500));
  await cluster.api.deleteAndWait(doomed);
  await setLabels(cluster, unset, { [VERSION]: '7' });
  await eventually(() => expect(JSON.stringify(refusal.hits.at(-1)?.body)).toMatch(/"7\\?"/));

  const reached = await cluster.revision();
  const partition = proxy.partition();
  await cluster.restore(snapshot);
  await cluster.advanceRevision(reached);
  const since = await cluster.audit.mark();
  partition.remove();
  await until('the app notices', () => app.output.includes('restore of etcd'));
  refusal.remove();

  await eventually(async () => {
    const reply = await setLabels(cluster, subject, { [VERSION]: '9' }, { dryRun: true });
    expect(reply.metadata.labels[VERSION]).toBe('1');
    expect(await app.metric('trueup_policy_ready')).toBe(1);
  });
  await cluster.audit.settle(app);
  await enforced(cluster, guard);
  expect(await versionOf(cluster, subject)).toBe('1');
  expect(await versionOf(cluster, unset)).toBeUndefined();
  expect(await baselinesOf(cluster, 'back')).toEqual(baselines);
  expect(await bundleOf('back')).toBe(bundle);
  const writes = await cluster.audit.writes(app, { since, resource: 'pods' });
  expect(writes.filter(({ dryRun }) => !dryRun)).toEqual([]);
}, 240_000);
