// Streams that `fix` could make worse, or call mended while they still hang.
import { describe, expect, test } from 'vitest';
import {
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
  resource,
  streamOf,
  WAITS,
  WAVE,
  WEIGHT,
} from '../test/fixtures/manifests.ts';

const HELM = { for: 'helm' };
const PRE = { [HELM_HOOK]: 'pre-install,pre-upgrade' };
const POST = { [HELM_HOOK]: 'post-install,post-upgrade' };
const WAIT = 'kubectl wait --for=condition=complete';
const sh = (script, more) => ({ command: ['sh', '-c', script], ...more });
const briefOf = async (objects, options) => (await checked(objects, options)).brief;
const annotationsAfterFix = async (objects, options) =>
  objectsOf((await fixed(objects, options)).text).map(({ metadata }) => metadata.annotations);

describe('a name that is written with variables', () => {
  const script = resource('ConfigMap', 'x', {}, { data: { 'a.sh': `${WAIT} job/\${APP}-db-1` } });
  const env = [
    { name: 'A', value: 'shop' },
    { name: 'B', value: 'db-1' },
  ];
  test.each([
    ['in a script', script],
    ['at both ends', gated(sh(`${WAIT} job/$(APP)-db-$(REVISION)`))],
    ['in a loop of reads', gated(sh('until kubectl get job $A-$B; do sleep 1; done', { env }))],
    ['in a URL', gated(sh('curl $API/jobs/$(cat /etc/release)-db-1'))],
  ])('%s keeps the Job from being renamed', async (_where, other) => {
    const objects = [job('shop-db-1'), other];
    expect(await fixed(objects, HELM)).toMatchObject({ failed: true, text: streamOf(objects) });
  });

  test('does not keep a Job that it cannot mean', async () => {
    const objects = [job('shop-db-1'), gated(sh('kubectl get job $APP-cache -o $FORMAT'))];
    expect((await fixed(objects, HELM)).text).toMatch(/name: shop-db-1-[0-9a-f]{8}/);
  });
});

describe('a CronJob that waits', () => {
  const nightly = { ...resource('CronJob', 'nightly', { [WAITS]: 'a' }), apiVersion: 'batch/v1' };

  test.each(['argocd', 'helmrelease'])('holds up no sync of %s', async (tool) => {
    expect(await briefOf([job('a', POST), nightly], { for: tool })).toEqual([]);
  });

  test('needs its Job to run at all, and to stay', async () => {
    const [skipped, expiring] = [{ [HOOK]: 'Skip' }, { ttlSecondsAfterFinished: 600 }];
    expect(await briefOf([job('a', skipped), nightly])).toEqual(['error deadlock a']);
    expect(await briefOf([job('a', POST, expiring), nightly])).toEqual(['error must-persist a']);
  });
});

test.each([
  ['a ConfigMap', resource('ConfigMap', 'x'), '5'],
  ['a workload, which may need what it makes', deployment({}, [], { name: 'x' }), undefined],
])('--strategy hook, with %s before the waiter', async (_what, between, wave) => {
  const objects = [job('a'), between, deployment({ [WAITS]: 'a', [WAVE]: '5' })];
  const [annotations] = await annotationsAfterFix(objects, { strategy: 'hook' });
  expect([annotations[HOOK], annotations[WAVE]]).toEqual(['Sync', wave]);
});

describe('a Job that moves', () => {
  const api = deployment({ [WAITS]: 'a' });

  test("takes its ServiceAccount's pull secret along", async () => {
    const account = resource('ServiceAccount', 'x', POST, { imagePullSecrets: [{ name: 'y' }] });
    const runner = jobWith('a', POST, { serviceAccountName: 'x' });
    const after = await annotationsAfterFix([resource('Secret', 'y', POST), account, runner, api]);
    expect(after.map((annotations) => annotations[HOOK])).toEqual([
      'Sync',
      'Sync',
      'Sync',
      undefined,
    ]);
  });

  test.each([
    ['external-secrets.io/v1', 'ExternalSecret', 'maker', { target: { name: 'x' } }],
    ['bitnami.com/v1alpha1', 'SealedSecret', 'x', {}],
    ['cert-manager.io/v1', 'Certificate', 'maker', { secretName: 'x' }],
  ])('does not leave the %s %s of its Secret behind', async (apiVersion, kind, name, spec) => {
    const runner = jobWith('a', POST, { volumes: [{ secret: { secretName: 'x' } }] });
    const objects = [resource(kind, name, POST, { apiVersion, spec }), runner, api];
    expect(await fixed(objects)).toMatchObject({ failed: true, text: streamOf(objects) });
  });

  test.each([
    ['-5', true],
    ['5', false],
  ])('past a Job of weight %s says so: %s', async (weight, isNamed) => {
    const { stderr } = await fixed([job('b', { ...POST, [WEIGHT]: weight }), job('a', POST), api]);
    expect(stderr.includes('Job a: it then runs before Job b')).toBe(isNamed);
  });
});

describe('under Helm, a ServiceAccount that is deleted after pre-install', () => {
  const hook = { [HELM_HOOK]: 'pre-install', [HELM_POLICY]: 'hook-succeeded', [WEIGHT]: '-1' };
  const account = resource('ServiceAccount', 'x', hook);
  const runner = (annotations) => jobWith('a', annotations, { serviceAccountName: 'x' });

  test.each([
    ['pre-upgrade', PRE],
    ['post-install', POST],
  ])('is missed in %s, unless a plain copy follows it', async (event, annotations) => {
    const { findings } = await checked([account, runner(annotations)], HELM);
    expect(findings).toMatchObject([
      { rule: 'missing-input', message: expect.stringContaining(`it runs in ${event}`) },
    ]);
    const plain = resource('ServiceAccount', 'x');
    expect(await briefOf([account, plain, runner(annotations)], HELM)).toEqual([]);
  });
});

test.each([
  [`${WAIT} -n $(cat /run/namespace) job/a`, 'error deadlock a'],
  [`${WAIT} -n \`cat /run/namespace\` job/a`, 'error deadlock a'],
  [`OUT=$(${WAIT} job/a)`, 'error deadlock a'],
  [`${WAIT} job/a || exit 1`, 'error deadlock a'],
  [`${WAIT} job/a --timeout=9s || true`, 'warning maybe-deadlock a'],
  [`${WAIT} job/a || :; start`, 'warning maybe-deadlock a'],
])('%s gives %s', async (script, brief) => {
  expect(await briefOf([job('a', POST), gated(sh(script))])).toEqual([brief]);
});

test('a Helm test needs its Job to stay under Helm, but Argo CD never runs it', async () => {
  const objects = [
    job('a', { ...POST, [HELM_POLICY]: 'before-hook-creation,hook-succeeded' }),
    resource('Pod', 'smoke', { [HELM_HOOK]: 'test', [WAITS]: 'a' }),
  ];
  expect(await briefOf(objects, HELM)).toEqual(['error must-persist a']);
  expect(await briefOf(objects)).toEqual([]);
});
