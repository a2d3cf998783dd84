import { createServer } from 'node:net';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  freePort,
  installApp,
  parseManifests,
  runApp,
  startApp,
  startCluster,
  waitForNotReady,
  waitForReady,
} from '@trueup/testkit';
import { stamp, target, toy } from './fixtures/toy-app-kit.ts';

let cluster;
const offline = (args, options = {}) => runApp('toy', args, { ...toy, ...options });
const online = (args, options = {}) => offline(args, { cluster, ...options });
const withPolicy = (policy) => ({ stdin: JSON.stringify(policy) });
const anyPort = '--metrics-bind-address=127.0.0.1:0';

beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

function expectOneLine({ code, stdout, stderr }, expectedCode, line) {
  expect({ code, stdout, stderr: stderr.split('\n') }).toEqual({
    code: expectedCode,
    stdout: '',
    stderr: [expect.stringMatching(line), ''],
  });
}

describe('bad input gets one line with the cause and the fix', () => {
  test.each([
    [['--kubeconfig', '/no/such/file'], /does not exist; correct --kubeconfig/],
    [['--concurency=3'], /unknown option '--concurency=3'.*see toy --help/],
    [['--leader-elect', 'paln'], /unknown command "paln"/],
    [['--namespaces', ''], /cannot be the name of a namespace/],
    [['plan'], /required option '-f/],
  ])('%j', async (args, line) => expectOneLine(await offline(args), 2, line));

  test('no kubeconfig at all', async () => {
    expectOneLine(
      await offline([], { env: { KUBECONFIG: '' } }),
      2,
      /no kubeconfig.*pass --kubeconfig/,
    );
  });

  test('a flag from the environment', async () => {
    expectOneLine(
      await offline([], { env: { TRUEUP_CONCURRENCY: '0' } }),
      2,
      /TRUEUP_CONCURRENCY.*whole number/,
    );
  });

  test('an unreachable server', async () => {
    const text = cluster
      .user('admin')
      .kubeconfigText.replace(cluster.url, `https://127.0.0.1:${await freePort()}`);
    const kubeconfig = cluster.scratch.write('dead.yaml', text);
    expectOneLine(
      await offline([anyPort], { kubeconfig }),
      1,
      /cannot reach the API server.*ECONNREFUSED.*--kubeconfig/,
    );
  });

  test('a taken port', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const result = await online([`--metrics-bind-address=127.0.0.1:${server.address()['port']}`]);
    server.close();
    expectOneLine(result, 1, /already in use.*--metrics-bind-address/);
  });

  test('a CRD that is not installed', async () => {
    expectOneLine(await online([anyPort]), 1, /does not serve Stamp.*toy crd \| kubectl apply/);
  });

  test('a bad policy in a file, by line and field', async () => {
    const stdin =
      'apiVersion: trueup.dev/v1alpha1\nkind: Stamp\nmetadata: {name: a}\nspec:\n  value: a\n  objects:\n    apiVersion: v1\n    kind: Pod\n    selecter: {}\n';
    expectOneLine(await offline(['plan', '-f', '-'], { stdin }), 2, /:9: spec\.objects\.selecter/);
  });
});

describe('plan, with no CRD installed', () => {
  beforeAll(() => cluster.api.create(target('plan')));

  test('prints a diff and a summary, and writes nothing', async () => {
    const { code, stdout } = await online(
      ['plan', '-f', '-'],
      withPolicy(stamp('plan', { value: 'a\u001b[2J' })),
    );
    expect(code).toBe(0);
    expect(stdout).toBe(
      'Policy plan\n@@ update ConfigMap default/plan @@\n+ metadata.labels.stamp: a\\u001b[2J\n\nPlan: 0 to create, 1 to update, 0 to delete; 0 problems.\n',
    );
    expect(await cluster.audit.writes(toy.user, { leases: true })).toEqual([]);
  });

  test('is coloured when asked, unless NO_COLOR is set', async () => {
    const plan = async (env) =>
      (await online(['plan', '-f', '-'], { ...withPolicy(stamp('plan')), env })).stdout;
    expect(await plan({ FORCE_COLOR: '1', NO_COLOR: '' })).toContain('\u001b[32m+ metadata');
    expect(await plan({ FORCE_COLOR: '1', NO_COLOR: '1' })).not.toContain('\u001b');
  });

  test('exits 1 for a policy that would not be ready', async () => {
    const { code, stdout } = await online(
      ['plan', '-f', '-', '-o', 'json'],
      withPolicy(stamp('plan', {}, { kind: 'Nothing' })),
    );
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      version: 1,
      policies: [{ ready: false, reason: 'KindNotFound' }],
    });
  });
});

describe('rbac', () => {
  test('puts namespaced kinds in Roles under --namespaces, and binds them', async () => {
    const { stdout } = await online(
      ['rbac', '-f', '-', '--namespaces=a', '--service-account=ops:toy'],
      withPolicy(stamp('x')),
    );
    const objects = parseManifests(stdout);
    const holders = objects.filter((role) =>
      JSON.stringify(role.rules ?? []).includes('configmaps'),
    );
    expect(holders.map(({ kind, metadata }) => [kind, metadata.namespace])).toEqual([
      ['Role', 'a'],
    ]);
    expect(objects.filter(({ kind }) => kind.endsWith('Binding'))).toHaveLength(objects.length / 2);
    expect(stdout).not.toContain('*');
  });

  test('warns of a cluster-wide read of Secrets, and of names that it had to guess', async () => {
    const { code, stderr } = await offline(
      ['rbac', '-f', '-'],
      withPolicy(stamp('x', {}, { kind: 'Secret' })),
    );
    expect(code).toBe(0);
    expect(stderr).toMatch(/Secret \(secrets\)[^]*every Secret in the cluster/);
  });
});

describe('with the app down', () => {
  beforeAll(() => installApp('toy', { ...toy, cluster }));

  test('cleanup removes our finalizer and leaves the rest', async () => {
    const finalizers = ['example.com/theirs', 'trueup.dev/undo'];
    const policy = await cluster.api.create({
      ...stamp('clean'),
      metadata: { name: 'clean', finalizers },
    });
    expect(await online(['cleanup'])).toMatchObject({
      code: 0,
      stdout: 'removed the finalizer trueup.dev/undo from Stamp clean\n',
    });
    expect((await cluster.api.get(policy)).metadata.finalizers).toEqual(['example.com/theirs']);
  });

  test('a request is withdrawn', async () => {
    const policy = await cluster.api.create(stamp('down'));
    expectOneLine(await online(['ask', 'down', 'yes']), 1, /not running.*withdrawn/);
    expect((await cluster.api.get(policy)).metadata.annotations).toBeUndefined();
  });
});

describe('cleanup and the status', () => {
  let app, policy;
  const start = async () => {
    app = await startApp('toy', { ...toy, cluster });
    await waitForReady(cluster, policy);
  };

  beforeAll(async () => {
    await installApp('toy', { ...toy, cluster });
    policy = await cluster.api.create(stamp('kept'));
    await start();
  });

  test('beside a running app it warns, and the status becomes true again', async () => {
    const { code, stderr } = await online(['cleanup'], { user: 'user-1' });
    expect(code).toBe(0);
    expect(stderr).toMatch(/warning: .* holds the Lease.*--wait/);
    await waitForReady(cluster, policy);
  });

  test('without the right to write a status it warns once, and does the rest', async () => {
    await app.stop();
    await cluster.api.patch(policy, { metadata: { finalizers: ['trueup.dev/undo'] } });
    const user = await cluster.serviceAccount('old-cleanup');
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'old-cleanup' },
      rules: [
        { apiGroups: ['trueup.dev'], resources: ['stamps'], verbs: ['get', 'list', 'patch'] },
      ],
    };
    await cluster.grant(user, JSON.stringify(role));
    expect(await online(['cleanup'], { user })).toMatchObject({
      code: 0,
      stdout: 'removed the finalizer trueup.dev/undo from Stamp kept\n',
      stderr: expect.stringMatching(/^warning: cannot patch resource "stamps\/status".*\n$/),
    });
  });

  test('it sets Uninstalled once, and a reinstall makes the policy Ready', async () => {
    expect((await online(['cleanup'])).stderr).toContain('marked Stamp kept as Uninstalled\n');
    const marked = await waitForNotReady(cluster, policy, 'Uninstalled');
    const since = await cluster.audit.mark();
    expect(await online(['cleanup'])).toMatchObject({ code: 0, stderr: '' });
    expect(await cluster.audit.writes(toy.user, { since })).toEqual([]);
    expect(await cluster.api.get(policy)).toEqual(marked);
    await start();
  });
});
