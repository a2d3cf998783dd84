import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  binding,
  checked,
  deployment,
  fixed,
  gated,
  HELM_HOOK,
  HELM_POLICY,
  HOOK,
  job,
  jobWith,
  objectsOf,
  OPTIONS,
  resource,
  streamOf,
  WAITS,
  WAVE,
  WEIGHT,
} from '../test/fixtures/manifests.ts';
import { installEnds } from '../test/fixtures/model.ts';

const PRE = { [HELM_HOOK]: 'pre-install,pre-upgrade' };
const POST = { [HELM_HOOK]: 'post-install,post-upgrade' };
const FORCED = { [OPTIONS]: 'Force=true,Replace=true' };
const ACCOUNT = { serviceAccountName: 'x' };
const MOUNT = { volumes: [{ name: 'v', configMap: { name: 'x' } }] };
const CLAIM = { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'x' } }] };
const api = (annotations) => deployment({ [WAITS]: 'a', ...annotations });
const container = (fields) => ({ containers: [{ name: 'main', ...fields }] });

/** When each object is created after `fix`, by the annotations that `fix` may set. */
async function timesAfterFix(objects, options) {
  const { text, failed } = await fixed(objects, options);
  expect(failed).toBe(false);
  expect((await checked(text, options)).failed).toBe(false);
  return objectsOf(text).map(({ metadata: { annotations } }) =>
    [HOOK, WAVE, WEIGHT].flatMap((name) => annotations[name] ?? []).join(' '),
  );
}

async function expectLeftAlone(objects, reason, options) {
  const fix = await fixed(objects, options);
  expect(fix).toMatchObject({ failed: true, text: streamOf(objects) });
  expect(fix.stderr).toMatch(reason);
}

describe('a PreSync Job misses a plain object', () => {
  const ref = (extra) => ({ name: 'x', ...extra });
  const WAYS = [
    ['ConfigMap', (extra) => ({ volumes: [{ configMap: ref(extra) }] })],
    ['Secret', (extra) => ({ volumes: [{ secret: { secretName: 'x', ...extra } }] })],
    ['Secret', (extra) => ({ volumes: [{ projected: { sources: [{ secret: ref(extra) }] } }] })],
    ['ConfigMap', (extra) => container({ envFrom: [{ configMapRef: ref(extra) }] })],
    ['Secret', (extra) => ({ initContainers: [{ envFrom: [{ secretRef: ref(extra) }] }] })],
    ['Secret', (extra) => container({ env: [{ valueFrom: { secretKeyRef: ref(extra) } }] })],
    ['ConfigMap', (extra) => container({ env: [{ valueFrom: { configMapKeyRef: ref(extra) } }] })],
  ];
  const briefOf = async (kind, podSpec) =>
    (await checked([resource(kind, 'x'), jobWith('a', PRE, podSpec)])).brief;

  test.each([
    ['ServiceAccount', ACCOUNT],
    ['ServiceAccount', { serviceAccount: 'x' }],
    ['PersistentVolumeClaim', CLAIM],
    ['Secret', { imagePullSecrets: [ref()] }],
    ...WAYS.map(([kind, way]) => [kind, way()]),
  ])('%s in %j', async (kind, podSpec) => {
    expect(await briefOf(kind, podSpec)).toEqual(['error missing-input a']);
  });

  test.each(WAYS)('but not an optional %s', async (kind, way) => {
    expect(await briefOf(kind, way({ optional: true }))).toEqual([]);
  });
});

describe('missing-input', () => {
  const inNamespace = (object, namespace) => ({
    ...object,
    metadata: { ...object.metadata, namespace },
  });
  const helm = { for: 'helm' };
  const kept = { [HELM_HOOK]: 'pre-install,post-install', [WEIGHT]: '5' };

  test.each([
    ['an object from elsewhere', [], PRE],
    ['another kind of that name', [resource('Secret', 'x')], PRE],
    ['another namespace', [inNamespace(resource('ConfigMap', 'x'), 'two')], PRE],
    [
      'a hook beside a plain copy',
      [resource('ConfigMap', 'x'), resource('ConfigMap', 'x', PRE)],
      PRE,
    ],
    ['a skipped object', [resource('ConfigMap', 'x', { [HOOK]: 'Skip' })], PRE],
    ['a delete hook', [resource('ConfigMap', 'x')], { [HELM_HOOK]: 'pre-delete' }],
    ["Helm's upgrade hook", [resource('ConfigMap', 'x')], { [HELM_HOOK]: 'pre-upgrade' }, helm],
    ["Helm's earlier event", [resource('ConfigMap', 'x', kept)], POST, helm],
  ])('is not found for %s', async (_, others, annotations, options) => {
    const needy = inNamespace(jobWith('a', annotations, MOUNT), 'one');
    expect((await checked([...others, needy], options)).brief).toEqual([]);
  });

  test('is not found for the default ServiceAccount, which is always there', async () => {
    const needy = jobWith('a', PRE, { serviceAccountName: 'default' });
    expect((await checked([resource('ServiceAccount', 'default'), needy])).brief).toEqual([]);
  });

  test('is left to a person where a plain object would have to become a hook', async () => {
    const objects = [resource('ConfigMap', 'x'), jobWith('a', PRE, MOUNT)];
    await expectLeftAlone(
      objects,
      /missing-input.*ConfigMap x \(Sync wave 0\)\n.*copies of its own/,
    );
    await expectLeftAlone(objects, /copy of its own as a pre-install hook/, helm);
  });

  test('is mended by an earlier wave, which serves the earliest Job', async () => {
    const inWave = (name, wave) => jobWith(name, { ...FORCED, [WAVE]: wave }, MOUNT);
    const objects = [resource('ConfigMap', 'x'), inWave('a', '-1'), inWave('b', '-3')];
    expect(await timesAfterFix(objects)).toEqual(['-3', '-1', '-3']);
  });

  test('is mended for a Job that fix leaves alone, if another Job moves the object', async () => {
    const objects = [
      resource('ConfigMap', 'x', { [WAVE]: '1' }),
      jobWith('a', { [HOOK]: 'Sync', [HELM_HOOK]: 'test' }, MOUNT),
    ];
    await expectLeftAlone(objects, /first keep it from running at install/);
    expect(await timesAfterFix([...objects, jobWith('b', FORCED, MOUNT)])).toEqual([
      '0',
      'Sync',
      '',
    ]);
  });

  test('is mended by a lower weight where Helm goes by name', async () => {
    const objects = [
      resource('ServiceAccount', 'x', PRE),
      binding('y', 'x', PRE),
      jobWith('a', PRE, ACCOUNT),
    ];
    expect(await timesAfterFix(objects, helm)).toEqual(['-1', '-1', '']);
  });

  test('is found where Helm deleted the copy of an earlier event', async () => {
    const objects = [
      resource('ConfigMap', 'x', { ...kept, [HELM_POLICY]: 'hook-succeeded' }),
      jobWith('a', { [HELM_HOOK]: 'post-install' }, MOUNT),
    ];
    expect(await timesAfterFix(objects, helm)).toEqual(['-1', '']);
  });
});

describe('an awaited Job moves', () => {
  test('with its hooks and their rights, and other hooks stay', async () => {
    const objects = [
      api(),
      jobWith('a', POST, { ...ACCOUNT, ...MOUNT }),
      resource('ServiceAccount', 'x', POST),
      resource('ConfigMap', 'x', POST),
      binding('r', 'x', POST),
      resource('Role', 'r', POST),
      binding('other', 'y', POST),
      resource('Secret', 'x', POST),
    ];
    expect(await timesAfterFix(objects)).toEqual(['', ...Array(5).fill('Sync 0'), '', '']);
    expect((await fixed(objects)).stderr).toMatch(/:\d+: moved earlier: RoleBinding r\n/);
  });

  test('with plain objects, which stay plain', async () => {
    const objects = [api({ [WAVE]: '-2' }), jobWith('a', POST, MOUNT), resource('ConfigMap', 'x')];
    expect(await timesAfterFix(objects)).toEqual(['-2', 'Sync -2', '-2']);
  });

  test('not at all if it needs a later claim, and nor does a Job that waits for it', async () => {
    await expectLeftAlone(
      [
        api(),
        job('a', { ...POST, [WAITS]: 'b' }),
        jobWith('b', POST, CLAIM),
        resource('PersistentVolumeClaim', 'x', POST),
      ],
      /Fix: first mend Job b, which it waits for[^]*Fix: PersistentVolumeClaim x cannot/,
    );
  });

  test('not at all if the text of one of its objects cannot be edited', async () => {
    const annotations = `    ${HELM_HOOK}: post-install\n    ? note\n    : |\n      text\n`;
    const odd = `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\n  annotations:\n${annotations}`;
    const input = streamOf([api(), jobWith('a', POST, MOUNT)]) + odd;
    expect(await fixed(input)).toMatchObject({ failed: true, text: input });
  });

  test('to no later wave than that of a pod which seems to wait for it', async () => {
    const objects = [
      deployment({ [WAITS]: 'migrate', [WAVE]: '2' }),
      gated({ name: 'wait-for-migrations' }, { [WAVE]: '1' }),
      job('migrate'),
    ];
    expect(await timesAfterFix(objects, { strategy: 'hook' })).toEqual(['2', '1', 'Sync']);
  });
});

describe("against a model of each tool's order", () => {
  const NAMES = ['a', 'c', 'e', 'g'];
  const rarely = (...values) =>
    fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, fc.constantFrom(...values));
  const timing = fc.record({
    [HELM_HOOK]: fc.constantFrom(
      ...Array(4).fill(undefined),
      ...Array(4).fill('post-install,post-upgrade'),
      'pre-install',
      'pre-install,post-install',
      'pre-upgrade',
    ),
    [WEIGHT]: rarely('-1', '1'),
    [WAVE]: rarely('-1', '1', '2'),
    [HOOK]: rarely(undefined, undefined, 'PreSync', 'Sync', 'PostSync', 'Skip'),
  });
  const oddity = fc.oneof(
    { weight: 12, arbitrary: fc.constant({}) },
    { weight: 2, arbitrary: fc.constant({ [HELM_POLICY]: 'hook-succeeded' }) },
    fc.constantFrom(
      { [HELM_HOOK]: 'pre-install,typo' },
      { [HELM_HOOK]: 'pre-delete' },
      { 'kustomize.toolkit.fluxcd.io/ssa': 'Ignore' },
    ),
  );
  const awaited = fc.subarray(NAMES, { maxLength: 2 });
  const jobOf = (name) =>
    fc
      .tuple(
        timing,
        oddity,
        rarely(...NAMES),
        fc.constantFrom({}, {}, ACCOUNT, MOUNT, MOUNT, CLAIM),
      )
      .map(([when, odd, waits, pod]) => jobWith(name, { ...when, ...odd, [WAITS]: waits }, pod));
  const inputs = ['ServiceAccount', 'ConfigMap', 'PersistentVolumeClaim'].map((kind) =>
    timing.map((when) => resource(kind, 'x', when)),
  );
  const workload = fc.tuple(awaited, rarely('-1', '1')).map(([names, wave]) => {
    const args = ['wait', '--for=condition=complete', ...names.map((name) => `job/${name}`)];
    return gated({ args }, { [WAVE]: wave });
  });
  const streams = fc.tuple(workload, ...inputs, ...NAMES.map(jobOf)).map(streamOf);
  const RUNS = 120;

  test.each([
    ['argocd', 'replace'],
    ['argocd', 'hook'],
    ['argocd', 'rename'],
    ['flux', 'replace'],
    ['helm', 'replace'],
    ['helmrelease', 'replace'],
  ])('%s, %s: an install ends if fix exits 0, or if it did before', async (tool, strategy) => {
    const options = { for: tool, strategy };
    const seen = new Set();
    const property = async (input) => {
      const fix = await fixed(input, options);
      const [before, after] = [input, fix.text].map((text) => installEnds(objectsOf(text), tool));
      if (before || !fix.failed) expect(after, fix.stderr).toBe(true);
      expect(await fixed(fix.text, options)).toMatchObject({ text: fix.text, failed: fix.failed });
      seen.add(`${before ? 'ends' : 'hangs'}, then ${after ? 'ends' : 'hangs'}`);
    };
    await fc.assert(fc.asyncProperty(streams, property), { seed: 21, numRuns: RUNS });
    const mended = tool === 'flux' ? [] : ['hangs, then ends'];
    expect([...seen].toSorted()).toEqual(
      [...mended, 'ends, then ends', 'hangs, then hangs'].toSorted(),
    );
  });
});
