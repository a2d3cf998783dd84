import { readFileSync } from 'node:fs';
import {
  configMap,
  crd,
  eventually,
  faults,
  ownerReference,
  runApp,
  startApp,
  startProxy,
  waitForNotReady,
} from '@trueup/testkit';
import * as fc from 'fast-check';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import {
  APP,
  CONFIG_MAP,
  entryOf,
  helpersFor,
  owned,
  POLICY,
  REPORT,
  startWorld,
  WIDGET,
} from './helpers.ts';

const WRITE = { parentStatus: { mode: 'Write' } };
const GLOBAL = { apiVersion: 'example.com/v1', kind: 'Global' };

let cluster, api, app;
const { scenario, reportOf, editAndRevert } = helpersFor(() => cluster);

/** With no Lease to wait for after a kill. */
async function restart({ args = [], ...options } = {}) {
  await app?.kill();
  app = await startApp(APP, { cluster, args: ['--leader-elect=false', ...args], ...options });
}

beforeAll(async () => {
  cluster = await startWorld();
  api = cluster.api;
  await api.installCrds([crd({ ...GLOBAL, scope: 'Cluster' })]);
});
afterEach(async () => {
  await app?.kill();
  for (const kind of [POLICY, REPORT])
    for (const one of await api.list(kind)) await api.delete(one);
});
afterAll(() => cluster?.stop());

test('after any order of edits and restarts, the list names exactly the members that exist', async () => {
  const edit = fc.record({
    act: fc.constantFrom('create', 'create', 'delete', 'label', 'status', 'disown', 'adopt'),
    kind: fc.constantFrom(CONFIG_MAP, WIDGET),
    name: fc.constantFrom('a', 'b', 'c'),
  });
  const round = fc.record({
    edits: fc.array(edit, { minLength: 4, maxLength: 12 }),
    app: fc.constantFrom('up', 'down', 'killed just after'),
  });
  const s = await scenario('property', WRITE);
  const identity = ({ kind, name, uid }) => `${kind} ${name} ${uid}`;
  let step = 0;
  const perform = async ({ act, kind, name }) => {
    const object = await api.tryGet({ ...kind, namespace: s.namespace, name });
    const metadata = (change) => api.patch(object, { metadata: change });
    if (act === 'delete' || act === 'create') await api.delete({ ...kind, metadata: s.meta(name) });
    if (act === 'create') await api.create({ ...kind, metadata: s.meta(name) });
    else if (!object) return;
    else if (act === 'label') await metadata({ labels: { step: `${step++}` } });
    else if (act === 'status' && kind === WIDGET) await api.patchStatus(object, { step: step++ });
    else if (act === 'disown') await metadata({ ownerReferences: null });
    else if (act === 'adopt') await metadata({ ownerReferences: [ownerReference(s.parent)] });
  };
  await restart();
  await s.start();
  const holds = async (played) => {
    if (played.app === 'down') await app.kill();
    for (const one of played.edits) await perform(one);
    if (played.app !== 'up') await restart();
    const lists = await Promise.all([CONFIG_MAP, WIDGET].map((kind) => api.list(kind, s)));
    const members = lists.flat().filter(({ metadata }) => metadata.ownerReferences);
    await eventually(async () => {
      const wanted = members.map(entryOf).map(identity);
      expect(((await s.listOf()) ?? []).map(identity)).toEqual(wanted);
      expect((await reportOf(s.parent)).relatedObjects.map(identity)).toEqual(wanted);
    });
  };
  // Each run starts from what the last one left, so there is nothing to shrink.
  await fc.assert(fc.asyncProperty(round, holds), { seed: 6, numRuns: 12, endOnFailure: true });
});

test('a kind that cannot be read keeps its entries, while the others go on', async () => {
  const s = await scenario('unreadable', WRITE);
  const [a, widget] = [await s.addConfigMap('a'), await s.addWidget('w')];
  await restart();
  await s.start();
  const proxy = await startProxy({ cluster, user: APP });
  const message = 'cannot list resource "widgets" in API group "example.com" at the cluster scope';
  const refusal = proxy.on({ resource: 'widgets' }, faults.refuse(403, { message }));
  await restart({ kubeconfig: proxy.kubeconfig });
  await waitForNotReady(cluster, s.manifest, 'Forbidden');
  await api.delete(widget);
  const b = await s.addConfigMap('b');
  await s.expectList([a, b, widget].map(entryOf));
  await s.expectMembers([a, b, widget]);
  refusal.remove();
  await s.expectList([a, b].map(entryOf));
});

test('a cache that is behind the report drops no entry and takes none back', async () => {
  const s = await scenario('behind', {});
  const old = await s.addConfigMap('a');
  const proxy = await startProxy({ cluster, user: APP });
  await restart({ kubeconfig: proxy.kubeconfig });
  await s.start();
  proxy.holdEvents({ resource: 'configmaps' });
  const members = [await editAndRevert(old), await s.addConfigMap('b')];
  // As an earlier leader with a fresher cache would have written it.
  await api.patch(await reportOf(s.parent), { relatedObjects: members.map(entryOf), total: 2 });
  await s.expectMembers([...members, await s.addWidget('w')]);
});

test('a lost reply and a crash between the two writes leave both lists right', async () => {
  const s = await scenario('crash', WRITE);
  const a = await s.addConfigMap('a');
  const proxy = await startProxy({ cluster, user: APP });
  const lost = proxy.on({ verb: 'create', resource: 'relatedobjectsreports' }, faults.loseReply(), {
    times: 1,
  });
  await restart({ kubeconfig: proxy.kubeconfig });
  await s.start();
  expect(lost.hits).toHaveLength(1);
  proxy.on({ write: true, resource: 'stacks' }, faults.crashBefore(app));
  const b = await s.addConfigMap('b');
  await app.exited;
  await restart();
  await s.expectList([a, b].map(entryOf));
  await s.expectMembers([a, b]);
});

test('a parent whose members never fall quiet is Failing while its writes fail', async () => {
  const s = await scenario('busy', {});
  let member = await s.addConfigMap('a');
  const proxy = await startProxy({ cluster, user: APP });
  await restart({ kubeconfig: proxy.kubeconfig });
  await s.start();
  const outage = proxy.on({ write: true, resource: 'relatedobjectsreports' }, faults.refuse(500));
  await eventually(
    async () => {
      member = await api.patch(member, { data: { at: `${performance.now()}` } });
      expect((await api.get(s.manifest)).status.problems).toMatchObject([{ reason: 'Failing' }]);
    },
    { timeoutMs: 30_000 },
  );
  outage.remove();
  await s.expectMembers([member]);
  await s.expectProblems([]);
});

test('a change while the app was down is recorded, and a revert of drift too', async () => {
  const s = await scenario('down', { appliedBy: ['operator'] });
  const [operator, stranger] = [{ fieldManager: 'operator' }, { fieldManager: 'stranger' }];
  const widgets = await Promise.all(['a', 'b', 'c'].map((name) => s.addWidget(name, operator)));
  const label = (widget, stray, by) => api.patch(widget, { metadata: { labels: { stray } } }, by);
  await restart();
  await s.start();
  await label(widgets[2], 'yes', stranger);
  await s.expectFindings(['Drifted Widget c']);
  await app.kill();
  const applied = await label(widgets[0], 'no', operator);
  await label(widgets[1], 'yes', stranger);
  const reverted = await label(widgets[2], null, operator);
  await restart();
  await s.expectMembers([applied, widgets[1], reverted]);
  await s.expectFindings(['Drifted Widget b']);
});

test('under --namespaces and only what rbac printed, members elsewhere are unknown', async () => {
  const s = await scenario('narrow', { ...WRITE, members: [owned(CONFIG_MAP)] }, GLOBAL);
  const namespace = await api.createNamespace();
  const elsewhere = await api.create(configMap({ ...s.meta('far'), namespace }));
  await restart();
  await s.start();
  await app.kill();
  const args = ['--namespaces', s.namespace];
  const user = await cluster.serviceAccount('narrow');
  const stdin = JSON.stringify(s.manifest);
  await cluster.grant(
    user,
    (await runApp(APP, ['rbac', '-f', '-', ...args], { cluster, stdin })).stdout,
  );
  await restart({ args, user });
  const near = await s.addConfigMap('near');
  const members = [near, elsewhere].toSorted((a, b) =>
    a.metadata.namespace < b.metadata.namespace ? -1 : 1,
  );
  await s.expectMembers(members);
  await s.expectList(members.map(entryOf));
  const report = await reportOf(s.parent);
  await api.delete(s.manifest);
  await api.waitUntilGone(report);
  expect((await cluster.audit.requests(app)).filter(({ code }) => code === 403)).toEqual([]);
});

test('a stored report of format 1 is accepted by the CRD and known as the app’s own', async () => {
  const fixture = JSON.parse(
    readFileSync(new URL('fixtures/report-v1.json', import.meta.url), 'utf8'),
  );
  await api.createNamespace(fixture.metadata.namespace);
  const report = await api.create(fixture);
  const copy = await api.create({ ...fixture, metadata: { ...fixture.metadata, name: 'my-copy' } });
  expect(report).toMatchObject(fixture);
  await restart();
  await api.waitUntilGone(report);
  expect(await api.get(copy)).toEqual(copy);
});
