import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import {
  APP_NAMES,
  Child,
  configMap,
  createScratch,
  eventually,
  installApp,
  outputOf,
  run,
  runApp,
  startApp,
  startCluster,
  waitForReady,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MAIN_CASES, stageOn } from '../src/cases/index.ts';
import { versionOf } from '../src/deploy/apps.ts';
import { ROOT } from '../src/deploy/paths.ts';
import { copyCheckout } from './deploy/checkout.ts';
import { playFirstScene } from './deploy/first-scene.ts';

const SLOW_MS = 400_000;
const scratch = createScratch();
const at = (...parts) => join(scratch.path, ...parts);
const tarball = (name, workspace) => at(`trueup-${name}-${versionOf(workspace)}.tgz`);

/** With the user's registry and cache, but none of the settings that `npm test` hands down. */
async function npm(cwd, ...args) {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(?!config_registry)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    HOME: homedir(),
  };
  const quiet = ['--prefer-offline', '--no-audit', '--no-fund'];
  return outputOf(
    `npm ${args[0]}`,
    await run('npm', [...args, ...quiet], { cwd, env, timeoutMs: SLOW_MS }),
  );
}

async function clusterForTest() {
  const cluster = await startCluster({ audit: false });
  onTestFinished(() => cluster.stop());
  return cluster;
}

async function expectWorkingCommands(bin) {
  const cluster = await clusterForTest();
  await Promise.all(
    MAIN_CASES.map(async (mainCase) => {
      const { app } = mainCase;
      const bundle = join(bin, app);
      expect(await run(bundle, ['--version'])).toMatchObject({
        stdout: `${versionOf(`apps/${app}`)}\n`,
      });
      await installApp(app, { cluster, bundle });
      const arranged = await mainCase.arrange(stageOn(cluster));
      await startApp(app, { cluster, bundle });
      await playFirstScene(cluster, arranged);
    }),
  );
}

beforeAll(async () => {
  await copyCheckout(at('repo'));
  await npm(at('repo'), 'ci', '--include=dev');
}, SLOW_MS);
afterAll(() => scratch.remove());

test('npm ci builds nothing', () => {
  expect(APP_NAMES.filter((app) => existsSync(at('repo/apps', app, 'dist')))).toEqual([]);
});

test(
  'each app does its main job, installed from its tarball with no dependency',
  { timeout: SLOW_MS },
  async () => {
    await npm(at('repo'), 'pack', '--workspace=apps', `--pack-destination=${at()}`);
    const tarballs = APP_NAMES.map((app) => tarball(app, `apps/${app}`));
    await npm(at(), 'install', '--global', `--prefix=${at('packed')}`, ...tarballs);
    for (const app of APP_NAMES) {
      expect(readdirSync(at('packed/lib/node_modules/@trueup', app))).not.toContain('node_modules');
    }
    await expectWorkingCommands(at('packed/bin'));
  },
);

test(
  'all four commands do their main job, installed from a git URL',
  { timeout: SLOW_MS },
  async () => {
    await npm(at(), 'install', '--global', `--prefix=${at('cloned')}`, `git+file://${at('repo')}`);
    await expectWorkingCommands(at('cloned/bin'));
  },
);

describe("in an empty project with the core's tarball", () => {
  const project = at('project');
  const compile = (file) => {
    const options = ['--strict', '--module', 'nodenext', '--target', 'esnext', '--types', 'node'];
    return run(join(ROOT, 'node_modules/.bin/tsc'), [...options, file], { cwd: project });
  };
  async function build(example) {
    cpSync(
      join(project, `node_modules/@trueup/core/examples/${example}.ts`),
      join(project, `${example}.ts`),
    );
    expect(await compile(`${example}.ts`)).toEqual({ code: 0, stdout: '', stderr: '' });
    return join(project, `${example}.js`);
  }

  beforeAll(async () => {
    await npm(at('repo'), 'pack', '--workspace=packages/core', `--pack-destination=${at()}`);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    await npm(project, 'install', tarball('core', 'packages/core'), 'zod@4');
  }, SLOW_MS);

  test('a controller builds and runs', async () => {
    const cluster = await clusterForTest();
    const namespace = await cluster.api.createNamespace('shop', { team: 'a' });
    const settings = await cluster.api.create(configMap({ namespace, name: 'settings' }));
    await using example = new Child(process.execPath, [await build('team-labels')], {
      env: { KUBECONFIG: cluster.kubeconfig },
    });
    await eventually(
      async () => expect((await cluster.api.get(settings)).metadata.labels).toEqual({ team: 'a' }),
      { signal: example.gone },
    );
  });

  test('a fifth app has its CRD, roles, plan, dry run, status and metrics', async () => {
    const [name, bundle, cluster] = [
      'default-label',
      await build('default-label'),
      await clusterForTest(),
    ];
    const { api } = cluster;
    const objects = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      selector: { matchLabels: { app: 'web' } },
    };
    const spec = { objects, key: 'tier', value: 'bronze', dryRun: true };
    const policy = {
      apiVersion: 'example.com/v1',
      kind: 'DefaultLabel',
      metadata: { name: 'tier' },
      spec,
    };
    const command = async (...args) =>
      outputOf(
        args[0],
        await runApp(name, [...args, '-f', '-'], {
          cluster,
          bundle,
          user: 'admin',
          stdin: JSON.stringify(policy),
        }),
      );
    await installApp(name, { cluster, bundle });
    const maps = await api.createMany([
      configMap({ namespace: 'default', name: 'bare', labels: { app: 'web' } }),
      configMap({ namespace: 'default', name: 'gold', labels: { app: 'web', tier: 'gold' } }),
    ]);
    const tiers = () =>
      Promise.all(maps.map(async (one) => (await api.get(one)).metadata.labels.tier));
    expect(await command('plan')).toContain(
      '@@ update ConfigMap default/bare @@\n+ metadata.labels.tier: bronze\n',
    );
    const user = await cluster.serviceAccount(name);
    await cluster.grant(user, await command('rbac'));
    const app = await startApp(name, { cluster, bundle, user });

    const dry = await waitForReady(cluster, await api.create(policy));
    expect([dry.status, await tiers()]).toMatchObject([
      { labelled: 1, unlabelled: 1 },
      [undefined, 'gold'],
    ]);
    const real = await waitForReady(cluster, await api.patch(policy, { spec: { dryRun: false } }));
    expect([real.status, await tiers()]).toMatchObject([
      { labelled: 2, unlabelled: 0 },
      ['bronze', 'gold'],
    ]);
    expect(await app.metric('trueup_default_label_labelled', { policy: 'tier' })).toBe(2);
  });

  test('the type checker refuses a cached object in an update, which would erase its other fields', async () => {
    const lines = [
      "import type { Client, Watch } from '@trueup/core';",
      'export async function write(client: Client, watch: Watch) {',
      "  await client.update(await client.get(watch.refFor('a')));",
      '  for (const cached of watch.values()) await client.update({ ...cached, data: {} });',
      '}',
    ];
    writeFileSync(join(project, 'update.ts'), lines.join('\n'));
    expect((await compile('update.ts')).stdout.match(/^update\.ts\(\d+/gm)).toEqual([
      'update.ts(4',
    ]);
  });
});
