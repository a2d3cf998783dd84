import { configMap, eventually, faults, startCluster, startProxy, until } from '@trueup/testkit';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { Informers } from '../src/cache/informers.ts';
import { Tasks } from '../src/cli/tasks.ts';
import { CountSums } from '../src/policy/counts.ts';
import { Loop } from '../src/policy/loop.ts';
import { LivePolicies } from '../src/policy/manager.ts';
import { commonSpecFields, definePolicyKind } from '../src/schema/policy-kind.ts';
import { collectOrphans } from '../src/state/orphans.ts';
import { connect, recordingLog, testSignal } from './support/connect.ts';
import { VirtualClock } from './support/virtual-clock.ts';

const HOUR = 3_600_000;
const spec = z.strictObject(commonSpecFields);
const policyKind = definePolicyKind({
  kind: 'Toy',
  plural: 'toys',
  description: 'A toy.',
  spec,
  status: {},
});
const toy = { apiVersion: policyKind.apiVersion, kind: 'Toy', metadata: { name: 'toy' }, spec: {} };

test('state goes once its policy has been missing for an unbroken time, and the server agrees', async () => {
  const cluster = await startCluster({ audit: false });
  onTestFinished(() => cluster.stop());
  const { api } = cluster;
  await api.installCrds([policyKind.crd()]);
  const state = await api.create(
    configMap({ name: 'state', namespace: 'default', labels: { policy: 'toy' } }),
  );
  const proxy = await startProxy({ cluster, user: 'user-1' });
  const [client, clock, signal, { log }] = [
    connect(proxy.kubeconfig),
    new VirtualClock(),
    testSignal(),
    recordingLog(),
  ];
  const informers = new Informers({ reader: client, log });
  onTestFinished(() => informers.close());
  const policies = new LivePolicies(policyKind, informers, signal);
  const watch = informers.watch(
    { apiVersion: 'v1', kind: 'ConfigMap', fields: [['metadata', 'labels']] },
    signal,
  );
  await Promise.all([policies.watch.settled(), watch.settled()]);
  const tasks = new Tasks({ log, clock });
  let loop;
  const reconciler = (declared) =>
    tasks.run((loop = new Loop(declared, { clock, log, sums: new CountSums() })), 1);
  const policyOf = ({ metadata }) => metadata.labels?.policy;
  collectOrphans(
    { reconciler, policies, client, clock, signal },
    { policyKind, watch, policyOf, keptForMs: HOUR },
  );
  tasks.lead();
  const waits = (ms) => until(`it waits ${ms} ms`, () => clock.pending.includes(ms));

  await waits(HOUR);
  clock.advance(HOUR - 1);
  await api.create(toy);
  await until('the policy is seen to be back', () => loop.states.size === 0);
  await api.delete(toy);
  await waits(HOUR);

  const lag = proxy.holdEvents({ resource: 'toys' });
  await api.create(toy);
  const read = proxy.on({ resource: 'toys', verb: 'get' }, faults.slow(0));
  clock.advance(HOUR);
  await read.waitForHit();
  await waits(1000);
  expect(await api.tryGet(state)).toBeDefined();

  await api.delete(toy);
  clock.advance(1000);
  await eventually(async () => expect(await api.tryGet(state)).toBeUndefined());
  lag.remove();
});
