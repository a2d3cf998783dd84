// What the rules assume of Helm and Flux, checked against the real programs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { locate, missing, outputOf, run, startCluster, until } from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  checked,
  fixed,
  gated,
  HELM_HOOK,
  HELM_POLICY,
  job,
  jobWith,
  objectsOf,
  resource,
  streamOf,
  WAITS,
  WEIGHT,
} from '@trueup/jobs/fixtures/manifests';

const JOBS = { apiVersion: 'batch/v1', kind: 'Job' };
const WAIT_ARGS = ['wait', '--for=condition=complete', 'job/seed'];
const waiter = gated({ args: WAIT_ARGS });
const nameless = job(undefined, {}, {}, { generateName: 'seed-' });

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ audit: false });
});
afterAll(() => cluster?.stop());

/** A new namespace, and a folder of these files. */
async function setUp(files) {
  const namespace = await cluster.api.createNamespace();
  const folder = join(cluster.scratch.path, namespace);
  mkdirSync(join(folder, 'templates'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { namespace, folder };
}

const jobsIn = async (namespace) =>
  (await cluster.api.list(JOBS, { namespace })).map(({ metadata }) => metadata.name);
const created = (namespace, name) =>
  until(`the Job ${name}`, () => cluster.api.tryGet({ ...JOBS, namespace, name }));

/** No Job controller runs here. */
function complete(object) {
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
  return cluster.api.patchStatus(object, status);
}

for (const program of ['helm3', 'helm']) {
  describe.skipIf(missing(program))(program, () => {
    const options = { for: 'helm' };
    const briefOf = async (objects, tool = 'helm') => (await checked(objects, { for: tool })).brief;

    async function install(stream, ...flags) {
      const { namespace, folder } = await setUp({
        'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
        'templates/all.yaml': Array.isArray(stream) ? streamOf(stream) : stream,
      });
      const args = ['install', 'shop', folder, '-n', namespace, ...flags];
      const env = { KUBECONFIG: cluster.kubeconfig };
      return { namespace, result: run(locate(program), args, { env }) };
    }

    test("after fix, a pod's kubectl wait still finds its Job", async () => {
      const { text, failed } = await fixed([waiter, job('seed'), job('other')], options);
      expect(failed).toBe(true);
      const { namespace, result } = await install(text);
      outputOf('helm', await result);
      expect(await jobsIn(namespace)).toEqual([expect.stringMatching(/^other-/), 'seed']);
      await complete(await created(namespace, 'seed'));
      expect(await cluster.kubectl([...WAIT_ARGS, '-n', namespace])).toContain('condition met');
    });

    test('refuses a nameless Job', async () => {
      expect(await briefOf([nameless])).toEqual(['error nameless seed-']);
      const { result } = await install([nameless]);
      expect(await result).toMatchObject({ code: 1, stderr: expect.stringContaining('name') });
    });

    test.each(['pre-install,pre-upgrad', 'pre-install,'])(
      'drops a hook of "%s"',
      async (events) => {
        const objects = [waiter, job('seed', { [HELM_HOOK]: events })];
        expect(await briefOf(objects)).toEqual(['error deadlock seed']);
        const { namespace, result } = await install(objects);
        outputOf('helm', await result);
        expect(await jobsIn(namespace)).toEqual([]);
      },
    );

    test('keeps a finished hook until the last hook of its event has run', async () => {
      const hook = { [HELM_HOOK]: 'pre-install' };
      const objects = [
        job('seed', { ...hook, [HELM_POLICY]: 'before-hook-creation,hook-succeeded' }),
        job('after', { ...hook, [WEIGHT]: '1', [WAITS]: 'seed' }),
      ];
      expect(await briefOf(objects)).toEqual([]);
      const { namespace, result } = await install(objects);
      await complete(await created(namespace, 'seed'));
      const second = await created(namespace, 'after');
      expect(await jobsIn(namespace)).toEqual(['after', 'seed']);
      await complete(second);
      outputOf('helm', await result);
      expect(await jobsIn(namespace)).toEqual(['after']);
    });

    test('creates a hook of a later name after the Job, until fix lowers its weight', async () => {
      const hook = { [HELM_HOOK]: 'pre-install' };
      const objects = [
        resource('ServiceAccount', 'shop', hook),
        jobWith('seed', hook, { serviceAccountName: 'shop' }),
      ];
      const accountIsThere = async (stream) => {
        const { namespace, result } = await install(stream);
        const seed = await created(namespace, 'seed');
        const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: 'shop' };
        const found = await cluster.api.tryGet(account);
        await complete(seed);
        outputOf('helm', await result);
        return found !== undefined;
      };
      expect(await briefOf(objects)).toEqual(['error missing-input seed']);
      expect(await accountIsThere(objects)).toBe(false);
      expect(await accountIsThere((await fixed(objects, options)).text)).toBe(true);
    });

    test('when it waits, as for a HelmRelease, never reaches a post-install hook', async () => {
      const objects = [waiter, job('seed', { [HELM_HOOK]: 'post-install' })];
      expect(await briefOf(objects, 'helmrelease')).toEqual(['error deadlock seed']);
      const { namespace, result } = await install(objects, '--wait', '--timeout=1s');
      expect(await result).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/deadline|timed out/),
      });
      expect(await jobsIn(namespace)).toEqual([]);
    });
  });
}

describe.skipIf(missing('flux'))('flux diff', () => {
  const options = { for: 'flux' };
  const flux = (...args) => run(locate('flux'), args, { env: { KUBECONFIG: cluster.kubeconfig } });

  beforeAll(async () => {
    // The command holds these manifests, and fetches nothing.
    const exported = await flux('install', '--export', '--components=kustomize-controller');
    const objects = objectsOf(outputOf('flux', exported));
    await cluster.api.installCrds(
      objects.filter(({ kind }) => kind === 'CustomResourceDefinition'),
    );
  });

  async function diff(stream, live = []) {
    const { namespace, folder } = await setUp({
      'all.yaml': Array.isArray(stream) ? streamOf(stream) : stream,
    });
    await cluster.api.applyYaml(streamOf(live), { namespace });
    const kustomization = {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name: 'shop', namespace },
      spec: {
        interval: '1h',
        prune: true,
        targetNamespace: namespace,
        sourceRef: { kind: 'GitRepository', name: 'shop' },
      },
    };
    await cluster.api.create(kustomization);
    const file = cluster.scratch.write(`${namespace}.yaml`, streamOf([kustomization]));
    const flags = ['--path', folder, '--kustomization-file', file, '--progress-bar=false'];
    const { stdout, stderr } = await flux('diff', 'ks', 'shop', '-n', namespace, ...flags);
    return (stdout + stderr).replaceAll(`${namespace}/`, '');
  }

  test('refuses a new image, and takes it after fix', async () => {
    const next = [jobWith('seed', {}, { containers: [{ name: 'main', image: 'shop:2' }] })];
    expect(await diff(next, [job('seed')])).toContain('field is immutable');
    const { text } = await fixed(next, options);
    expect((await diff(text, [job('seed')])).split('\n')[0]).toMatch(/Job\/seed created$/);
  });

  test('refuses a nameless Job', async () => {
    expect((await checked([nameless], options)).brief).toEqual(['error nameless seed-']);
    expect(await diff([nameless])).toContain('missing metadata.name');
  });

  test.each([
    ['kustomize.toolkit.fluxcd.io/ssa', 'Ignore', false],
    ['kustomize.toolkit.fluxcd.io/reconcile', 'disabled', false],
    ['config.kubernetes.io/local-config', 'true', false],
    ['kustomize.toolkit.fluxcd.io/ssa', 'IfNotPresent', true],
  ])('a Job with %s: %s is created: %s', async (name, value, isCreated) => {
    const objects = [waiter, job('seed', { [name]: value })];
    const output = await diff(objects);
    expect(output).toContain('Deployment/api created');
    expect(output.includes('Job/seed created'), output).toBe(isCreated);
    expect((await checked(objects, options)).failed).toBe(!isCreated);
  });
});
