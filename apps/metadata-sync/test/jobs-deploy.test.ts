import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import {
  bundlePath,
  createScratch,
  locate,
  missing,
  outputOf,
  REPO_ROOT,
  run,
  startCluster,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOOK, objectsOf, OPTIONS } from '@trueup/jobs/fixtures/manifests';

const FIXTURES = join(import.meta.dirname, 'fixtures/jobs');
const CHART = join(FIXTURES, 'chart');
const POST_RENDERER = join(REPO_ROOT, 'deploy/helm-post-renderer');
const PLUGIN = join(REPO_ROOT, 'deploy/argocd-plugin');

const scratch = createScratch();
const PATH = scratch.path + delimiter + process.env.PATH;
let cluster;
beforeAll(async () => {
  symlinkSync(bundlePath('metadata-sync'), join(scratch.path, 'metadata-sync'));
  cluster = await startCluster({ audit: false });
});
afterAll(async () => {
  scratch.remove();
  await cluster?.stop();
});

for (const { major, program, renderer } of [
  { major: 3, program: 'helm3', renderer: join(POST_RENDERER, 'post-render.sh') },
  { major: 4, program: 'helm', renderer: 'trueup-jobs' },
]) {
  describe.skipIf(missing(program))(`the post-renderer under Helm ${major}`, () => {
    const helm = (...args) =>
      run(locate(program), args, {
        env: {
          PATH,
          KUBECONFIG: cluster.kubeconfig,
          HELM_DATA_HOME: join(scratch.path, program + major),
        },
      });

    beforeAll(async () => {
      expect(outputOf('helm', await helm('version', '--short'))).toMatch(`v${major}.`);
      if (major === 4) outputOf('helm', await helm('plugin', 'install', POST_RENDERER));
    });

    test("an upgrade of a plain Job's image fails without it and passes with it", async () => {
      const namespace = await cluster.api.createNamespace();
      const upgrade = (image, ...flags) =>
        helm(
          'upgrade',
          '--install',
          'shop',
          CHART,
          '-n',
          namespace,
          '--set',
          `image=${image}`,
          ...flags,
        );
      const rendered = async (image) => {
        outputOf('helm', await upgrade(image, '--post-renderer', renderer));
        const jobs = await cluster.api.list({ apiVersion: 'batch/v1', kind: 'Job' }, { namespace });
        return jobs.map(({ metadata: { name, uid }, spec }) => ({
          name,
          uid,
          image: spec.template.spec.containers[0].image,
        }));
      };
      const only = (image) => [
        {
          name: expect.stringMatching(/^shop-migrate-[0-9a-f]{8}$/),
          uid: expect.any(String),
          image,
        },
      ];

      outputOf('helm', await upgrade('shop:1'));
      expect(await upgrade('shop:2')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('field is immutable'),
      });
      expect(await rendered('shop:2')).toEqual(only('shop:2'));
      const third = await rendered('shop:3');
      expect(third).toEqual(only('shop:3'));
      expect(await rendered('shop:3')).toEqual(third);
    });

    test(`a hook that waits for the Job is ${major === 4 ? 'seen, and stops Helm' : 'not seen'}`, async () => {
      const { code } = await helm(
        'template',
        CHART,
        '--set',
        'awaited=true',
        '--post-renderer',
        renderer,
      );
      expect(code).toBe(major === 4 ? 1 : 0);
    });
  });
}

describe.skipIf(missing('helm'))('the Argo CD plugin', () => {
  const checkout = join(scratch.path, 'checkout');
  const generate = (path, env = {}) =>
    run(join(PLUGIN, 'generate.sh'), [], {
      cwd: join(checkout, path),
      env: {
        PATH,
        ARGOCD_APP_NAME: 'team_shop',
        ARGOCD_APP_NAMESPACE: 'shop',
        ARGOCD_APP_SOURCE_PATH: path,
        KUBE_VERSION: '1.34.0',
        KUBE_API_VERSIONS: 'v1,batch/v1',
        ...env,
      },
    });
  const jobsOf = (result) =>
    objectsOf(outputOf('generate', result)).filter(({ kind }) => kind === 'Job');

  beforeAll(() => {
    cpSync(CHART, join(checkout, 'apps/chart'), { recursive: true });
    writeFileSync(join(checkout, 'prod.yaml'), 'image: shop:9');
    for (const folder of ['plain', 'kustomized']) {
      mkdirSync(join(checkout, folder));
      cpSync(join(FIXTURES, 'shop.yaml'), join(checkout, folder, 'shop.yaml'));
    }
    writeFileSync(
      join(checkout, 'kustomized/kustomization.yaml'),
      'resources: [shop.yaml]\nnamespace: k',
    );
    // kubectl has Kustomize built in.
    writeFileSync(join(scratch.path, 'kustomize'), '#!/bin/sh\nexec kubectl kustomize "$2"\n', {
      mode: 0o755,
    });
  });

  test('renders a chart with its values and strategy', async () => {
    const env = {
      ARGOCD_ENV_VALUES_FILES: 'values.yaml,../../prod.yaml',
      ARGOCD_ENV_STRATEGY: 'hook',
    };
    expect(jobsOf(await generate('apps/chart', env))).toMatchObject([
      {
        metadata: { name: 'shop-migrate', annotations: { [HOOK]: 'Sync' } },
        spec: { template: { spec: { containers: [{ image: 'shop:9' }] } } },
      },
    ]);
  });

  test('renames with that strategy', async () => {
    const [{ metadata }] = jobsOf(await generate('apps/chart', { ARGOCD_ENV_STRATEGY: 'rename' }));
    expect(metadata).toEqual({ name: expect.stringMatching(/^shop-migrate-[0-9a-f]{8}$/) });
  });

  test.each([
    ['plain', undefined],
    ['kustomized', 'k'],
  ])('renders a %s folder', async (path, namespace) => {
    const { metadata } = jobsOf(await generate(path)).find(
      (job) => job.metadata.name === 'db-init',
    );
    expect([metadata.namespace, metadata.annotations]).toEqual([
      namespace,
      { [OPTIONS]: 'Force=true,Replace=true' },
    ]);
  });

  test.each([
    [
      'values outside the repository',
      { ARGOCD_ENV_VALUES_FILES: join(CHART, 'values.yaml') },
      'outside the repository',
    ],
    ['an error of Helm', { ARGOCD_ENV_RELEASE_NAME: '--help' }, 'release name'],
  ])('fails on %s, so that Argo CD never sees an empty application', async (_, env, message) => {
    expect(await generate('apps/chart', env)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  test('its patch adds a valid sidecar to a repo server', async () => {
    const labels = { app: 'repo-server' };
    const spec = {
      containers: [{ name: 'repo-server', image: 'argocd' }],
      volumes: ['var-files', 'plugins'].map((name) => ({ name, emptyDir: {} })),
    };
    const server = await cluster.api.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'argocd-repo-server', namespace: 'default' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    const [patch] = objectsOf(readFileSync(join(PLUGIN, 'repo-server-patch.yaml'), 'utf8'));
    const { containers } = (await cluster.api.strategicPatch(server, patch)).spec.template.spec;
    expect(containers.map(({ name }) => name)).toEqual(['trueup-jobs', 'repo-server']);
  });
});
