import { join } from 'node:path';
import {
  eventually,
  missing,
  pod,
  policyPath,
  REPO_ROOT,
  startApp,
  waitForCondition,
} from '@trueup/testkit';
import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  admissionOf,
  APP,
  baselinesOf,
  enforced,
  guardedPod,
  METRIC,
  policy,
  setLabels,
  startGuard,
  untilVersion,
  VERSION,
  versionOf,
} from './fixtures/guard.ts';

const NOTE = 'example.com/note';
const MECHANISMS = [
  { mechanism: 'MutatingAdmissionPolicy', action: 'Preserve', on: 'modern', name: 'map' },
  { mechanism: 'ValidatingAdmissionPolicy', action: 'Deny', on: 'plain', name: 'vap' },
  { mechanism: 'Webhook', action: 'Preserve', on: 'plain', name: 'hook' },
];
const rigs = {};

beforeAll(async () => {
  [rigs.modern, rigs.plain] = await Promise.all([
    startGuard({ mutatingAdmissionPolicy: true }, ['--leader-elect=false']),
    startGuard({}, ['--leader-elect=false']),
  ]);
  await Promise.all(
    MECHANISMS.flatMap(({ name, action, on }) =>
      [false, true].map(async (allowLateSet) => {
        const { cluster } = rigs[on];
        const guard = allowLateSet ? `${name}-late` : name;
        await cluster.api.create(guardedPod(guard));
        const spec = { action, allowLateSet, annotations: [NOTE, 'constructor'] };
        await enforced(cluster, await cluster.api.create(policy(guard, spec)));
      }),
    ),
  );
});
afterAll(() => Promise.all(Object.values(rigs).map(({ cluster }) => cluster.stop())));

/** Each makes a pod's labels and annotations exactly those given, where null is no map at all. */
const WRITERS = {
  'merge patch': (api, live, wanted, options) => {
    const diff = (map) =>
      wanted[map] && {
        ...Object.fromEntries(Object.keys(live.metadata[map] ?? {}).map((key) => [key, null])),
        ...wanted[map],
      };
    const metadata = { labels: diff('labels'), annotations: diff('annotations') };
    return api.patch(live, { metadata }, options);
  },
  'JSON patch': (api, live, wanted, options) => {
    const operations = Object.entries(wanted).map(([map, value]) => ({
      op: 'add',
      path: `/metadata/${map}`,
      value,
    }));
    return api.jsonPatch(live, operations, options);
  },
  update: (api, live, wanted, options) =>
    api.update({ ...live, metadata: { ...live.metadata, ...wanted } }, options),
  'server-side apply': (api, { metadata: { name, namespace } }, wanted, options) => {
    const given = Object.entries(wanted).filter(([, map]) => map);
    const object = pod({ name, namespace, ...Object.fromEntries(given) });
    return api.apply(options?.subresource ? { ...object, spec: undefined } : object, options);
  },
};

describe.each(MECHANISMS)('$mechanism', ({ mechanism, action, on, name }) => {
  let serial = 0;
  const born = (labels, guard = name, more = {}) =>
    rigs[on].cluster.api.apply(guardedPod(guard, `${name}-${serial++}`, labels, more));

  /** The write's own response shows that admission held the key, and not a later repair. */
  async function expectHeld(write, subject, key = VERSION) {
    if (action === 'Deny') {
      const error = await write.catch((refusal) => refusal);
      expect(error.code).toBe(403);
      expect(error.message).toContain(`LabelGuard ${subject.metadata.labels.guard} pins`);
      expect(error.message).toContain(`label ${key}`);
    } else expect((await write).metadata.labels).toEqual(subject.metadata.labels);
    const live = await rigs[on].cluster.api.get(subject);
    expect(live.metadata.labels).toEqual(subject.metadata.labels);
    return live;
  }

  test('is named in the status, fails open, and is owned by its policy', async () => {
    const { cluster } = rigs[on];
    const guard = await cluster.api.get(policy(name));
    expect(guard.status.mechanism).toBe(mechanism);
    const objects = await admissionOf(cluster, name);
    expect((objects[0].webhooks?.[0] ?? objects[0].spec).failurePolicy).toBe('Ignore');
    for (const { metadata, spec, status } of objects) {
      expect(metadata.ownerReferences).toMatchObject([{ uid: guard.metadata.uid }]);
      expect(spec?.paramKind).toBeUndefined();
      expect(status?.typeChecking?.expressionWarnings).toBeUndefined();
    }
  });

  describe.each(Object.keys(WRITERS))('by %s', (writer) => {
    const write = (live, labels, annotations = null, options = {}) =>
      WRITERS[writer](rigs[on].cluster.api, live, { labels, annotations }, options);
    const at = (version, guard = name) => ({ guard, [VERSION]: version });

    test('an upgrade keeps the old version, and lands its other change unless denied', async () => {
      const old = await born();
      const live = await expectHeld(write(old, at('2'), { usage: '5' }), old);
      expect(live.metadata.annotations?.usage).toBe(action === 'Deny' ? undefined : '5');
    });

    test('a new pod stays at 2 beside an old one at 1', async () => {
      const [old, young] = [await born(), await born(at('2'))];
      await expectHeld(write(young, at('1')), young);
      expect(await versionOf(rigs[on].cluster, old)).toBe('1');
    });

    test('a removal, a nulled map and a change through status are held', async () => {
      let live = await born();
      live = await expectHeld(write(live, { guard: name }), live);
      live = await expectHeld(write(live, null), live);
      await expectHeld(write(live, at('2'), null, { subresource: 'status' }), live);
    });

    test('the guard cannot be shed in two steps', async () => {
      let live = await born();
      live = await expectHeld(write(live, { [VERSION]: '1' }), live, 'guard');
      await expectHeld(write(live, { [VERSION]: '2' }), live);
    });

    test('a key absent at birth stays absent, or with allowLateSet is set once', async () => {
      const strict = await born({});
      await expectHeld(write(strict, at('2')), strict);
      const late = `${name}-late`;
      const set = await write(await born({}, late), at('2', late));
      expect(set.metadata.labels[VERSION]).toBe('2');
      await expectHeld(write(set, at('3', late)), set);
    });

    test('a pod recreated with another value keeps the new one', async () => {
      const { cluster } = rigs[on];
      const first = await born();
      await cluster.api.deleteAndWait(first);
      const second = await cluster.api.apply(guardedPod(name, first.metadata.name, at('2')));
      await expectHeld(write(second, at('1')), second);
    });
  });

  test('a pod is judged by its old labels, so one that joins brings its values', async () => {
    const { cluster } = rigs[on];
    const outsider = await born(undefined, 'nobody');
    const joined = await setLabels(cluster, outsider, { guard: name, [VERSION]: '7' });
    expect(joined.metadata.labels[VERSION]).toBe('7');
    await eventually(async () =>
      expect(await baselinesOf(cluster, name)).toContainEqual(
        expect.objectContaining({ uid: joined.metadata.uid, origin: 'FirstSeen', version: '7' }),
      ),
    );
  });

  test('evictions, deletions and writes to a terminating pod go through', async () => {
    const { cluster } = rigs[on];
    const subject = await born(undefined, name, { finalizers: ['example.com/hold'] });
    const { name: podName } = subject.metadata;
    await cluster.api.request('POST', `${await cluster.api.pathOf(subject)}/eviction`, {
      body: { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: podName } },
    });
    expect((await setLabels(cluster, subject, null)).metadata.labels).toBeUndefined();
    await cluster.api.patch(subject, { metadata: { finalizers: null } });
    await cluster.api.waitUntilGone(subject);
  });

  test("the app's own dry run is judged, and its real write is let through and repaired", async () => {
    const { cluster } = rigs[on];
    const subject = await born();
    const asApp = { api: cluster.user(APP).api };
    await expectHeld(setLabels(asApp, subject, { [VERSION]: '2' }, { dryRun: true }), subject);
    const slipped = await setLabels(asApp, subject, { [VERSION]: '2', guard: null });
    expect(slipped.metadata.labels).toEqual({ [VERSION]: '2' });
    await untilVersion(cluster, subject, '1');
    expect((await cluster.api.get(subject)).metadata.labels).toEqual(subject.metadata.labels);
  });
});

test('the three mechanisms agree on what is a violation', async () => {
  const text = fc.string({
    unit: fc.constantFrom('"', "'", '\\', '/', '~', '\n', '$', 'a', '~1', 'é'),
    maxLength: 5,
  });
  const keys = (record) => fc.record(record, { requiredKeys: [], noNullPrototype: true });
  const side = fc.record({
    labels: keys({ [VERSION]: fc.constantFrom('', '1', '2'), free: fc.constantFrom('a', 'b') }),
    annotations: keys({ [NOTE]: text, constructor: fc.constantFrom('"', '\\'), free: text }),
  });
  const pinned = [
    ['labels', VERSION],
    ['annotations', NOTE],
    ['annotations', 'constructor'],
  ];
  const read = (object, map, key) => new Map(Object.entries(object[map] ?? {})).get(key);
  let serial = 0;
  const seen = new Set();
  const property = fc.asyncProperty(
    side,
    side,
    fc.subarray(pinned),
    fc.boolean(),
    async (before, drawn, untouched, late) => {
      const after = structuredClone(drawn);
      for (const [map, key] of untouched) {
        if (read(before, map, key) === undefined) delete after[map][key];
        else after[map][key] = before[map][key];
      }
      const broken = pinned.filter(([map, key]) => {
        const was = read(before, map, key);
        return was !== read(after, map, key) && !(late && was === undefined);
      });
      seen.add(broken.length > 0);
      const podName = `property-${serial++}`;
      const judge = async ({ name, action, on }) => {
        const { api } = rigs[on].cluster;
        const guard = late ? `${name}-late` : name;
        const { labels, annotations } = before;
        const live = await api.create(
          guardedPod(guard, `${podName}-${name}`, labels, { annotations }),
        );
        const wanted = { ...after, labels: { ...after.labels, guard } };
        const reply = await WRITERS.update(api, live, wanted).catch((error) => error);
        if (action === 'Deny' && broken.length > 0) {
          const named = pinned.filter(([, key]) => reply.message?.includes(` ${key}`));
          return expect(named).toEqual(broken);
        }
        for (const one of [...pinned, ['labels', 'free'], ['annotations', 'free']])
          expect(read(reply.metadata, ...one)).toBe(
            read(broken.includes(one) ? before : after, ...one),
          );
      };
      await Promise.all(MECHANISMS.map(judge));
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60 });
  expect(seen.size).toBe(2);
});

test('a write that changes no pinned key never reaches the webhook', async () => {
  const { cluster, app } = rigs.plain;
  await cluster.audit.settle(app);
  const subject = guardedPod('hook');
  const calls = () => app.metric(`${METRIC}webhook_duration_seconds_count`);
  const preserved = () => app.metric(`${METRIC}webhook_preserved_total`, { policy: 'hook' });
  const [callsBefore, preservedBefore] = [await calls(), await preserved()];
  await setLabels(cluster, subject, { free: 'yes' });
  await cluster.api.patchStatus(subject, { phase: 'Running' });
  expect(await calls()).toBe(callsBefore);
  await setLabels(cluster, subject, { [VERSION]: '2' }, { dryRun: true });
  expect([await calls(), await preserved()]).toEqual([callsBefore + 1, preservedBefore]);
  await setLabels(cluster, subject, { [VERSION]: '2' });
  expect(await preserved()).toBe(preservedBefore + 1);
});

describe.concurrent('examples', () => {
  const example = (name) => join(REPO_ROOT, 'deploy/examples', `${APP}-${name}.yaml`);

  async function upgrade(file, labels, key) {
    const { cluster } = rigs.modern;
    const [guard] = await cluster.api.applyFile(file);
    await waitForCondition(cluster, guard, { type: 'Enforcing', status: 'Unknown' });
    const { name } = guard.metadata;
    const old = await cluster.api.create(
      pod({ name, namespace: 'default', labels: { ...labels, [key]: '1' } }),
    );
    await enforced(cluster, guard);
    const patch = { metadata: { labels: { [key]: '2' }, annotations: { usage: '5' } } };
    expect((await cluster.api.patch(old, patch)).metadata).toMatchObject({
      labels: { [key]: '1' },
      annotations: { usage: '5' },
    });
  }

  test('agent-version', () =>
    upgrade(
      example('agent-version'),
      { 'app.kubernetes.io/component': 'build-agent' },
      'example.com/protocol-version',
    ));

  test.skipIf(missing('policies'))('runner-version', () =>
    upgrade(
      policyPath('runner-version.yaml'),
      { 'app.kubernetes.io/name': 'NeonVM' },
      'vm.neon.tech/runner-version',
    ),
  );

  test('cost-centre', async () => {
    const { cluster } = rigs.modern;
    const [guard] = await cluster.api.applyFile(example('cost-centre'));
    const namespace = await cluster.api.createNamespace('shop', {
      'example.com/tier': 'production',
    });
    const charge = (subject, centre) =>
      cluster.api.patch(subject, {
        metadata: { annotations: { 'example.com/cost-centre': centre } },
      });
    const inside = await charge(await cluster.api.create(pod({ name: 'a', namespace })), 'sales');
    const outside = await cluster.api.create(pod({ name: 'a', namespace: 'default' }));
    expect((await enforced(cluster, guard)).status.guardedPods).toBe(1);
    await expect(charge(inside, 'ops')).rejects.toThrow(/annotation example.com\/cost-centre/);
    await charge(await charge(outside, 'sales'), 'ops');
  });
});

test('a policy too long for one match condition is enforced', async () => {
  const { cluster } = rigs.plain;
  const prefix = Array(4).fill('k'.repeat(60)).join('.');
  const keys = Array.from({ length: 64 }, (_, index) => `${prefix}/${'n'.repeat(60)}${index}`);
  const matchLabels = Object.fromEntries(keys.map((key) => [key, 'v']));
  const subject = await cluster.api.create(guardedPod('long', 'long', matchLabels));
  const pins = { labels: keys, annotations: keys, allowLateSet: true };
  const guard = policy('long', { ...pins, pods: { selector: { matchLabels } } });
  await enforced(cluster, await cluster.api.create(guard));
  const { metadata } = await setLabels(cluster, subject, { [keys[63]]: 'other' });
  expect(metadata.labels[keys[63]]).toBe('v');
});

test.concurrent.each(['modern', 'plain'])(
  'on the %s cluster nothing is written at rest, nor after a restart',
  async (on) => {
    const { cluster, app } = rigs[on];
    const since = await cluster.audit.settle(app);
    await app.stop();
    const { webhookPort } = app;
    const again = await startApp(APP, { cluster, webhookPort, args: ['--leader-elect=false'] });
    await eventually(async () =>
      expect(await again.metric(`${METRIC}enforcing`)).toBeGreaterThan(3),
    );
    await cluster.audit.expectAtRest(again, { since, windowMs: 3000 });
  },
);
