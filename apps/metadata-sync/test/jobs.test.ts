import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundlePath, createScratch, missing, run, runApp, upstreamPath } from '@trueup/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import {
  checked,
  deployment,
  HOOK,
  job,
  objectsOf,
  OPTIONS,
  POLICY,
  streamOf,
  WAITS,
  WAVE,
} from '@trueup/jobs/fixtures/manifests';

const SHOP = join(import.meta.dirname, 'fixtures/jobs/shop.yaml');
const scratch = createScratch();
afterAll(() => scratch.remove());

// A command that loaded this kubeconfig would fail.
const env = { KUBECONFIG: scratch.write('kubeconfig', '{ not a kubeconfig') };
const jobs = (args, stdin) => runApp('metadata-sync', ['jobs', ...args], { stdin, env });

describe.skipIf(missing('upstream'))("OpenStack-Helm's glance", () => {
  const AWAITED = [
    'db-init',
    'db-sync',
    'ks-endpoints',
    'ks-service',
    'ks-user',
    'rabbit-init',
    'storage-init',
  ].map((name) => `glance-${name}`);
  const glance = () => readFileSync(upstreamPath('openstack-helm/glance-workloads.yaml'), 'utf8');

  test('seven Jobs deadlock', async () => {
    const { code, stdout } = await jobs(['check', '-o', 'json'], glance());
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toEqual({
      findings: AWAITED.map((name) => ({
        rule: 'deadlock',
        severity: 'error',
        job: name,
        message: expect.stringContaining('Deployment glance-api -> '),
      })),
    });
  });

  test('fix makes those Sync hooks in wave 0 and leaves the rest, and check then passes', async () => {
    const { code, stdout } = await jobs(['fix'], glance());
    expect(code).toBe(0);
    const added = `    ${HOOK}: Sync\n    ${POLICY}: BeforeHookCreation\n    ${WAVE}: "0"\n`;
    expect(stdout.replaceAll(added, '')).toBe(glance());
    const hooks = objectsOf(stdout).filter(({ metadata }) => metadata.annotations[HOOK]);
    expect(hooks.map(({ metadata }) => metadata.name)).toEqual(AWAITED);
    expect(await jobs(['check'], stdout)).toMatchObject({
      code: 0,
      stdout: 'Checked 10 Jobs: 0 errors, 0 warnings.\n',
    });
  });
});

test('a finding names the file, the line, the Job, its waiters and its fix', async () => {
  const { code, stdout, stderr } = await jobs(['check', '-f', SHOP]);
  expect([code, stderr]).toEqual([1, '']);
  expect(stdout.replaceAll(SHOP, 'shop.yaml').split('\n')).toEqual([
    'shop.yaml:24: error deadlock: Job db-sync: it runs in PostSync wave -4, but Deployment api waits for it in Sync wave 0',
    '  Waiting: Deployment api -> Job db-sync',
    `  Fix: set ${HOOK}: "Sync"; set ${POLICY}: "BeforeHookCreation"; set ${WAVE}: "0"`,
    '',
    'shop.yaml:42: warning immutable: Job db-init: Argo CD would update it in place, which fails once its template changes',
    '  Waiting: Deployment api -> Job db-sync -> Job db-init',
    `  Fix: set ${OPTIONS}: "Force=true,Replace=true"`,
    '',
    'Checked 2 Jobs: 1 error, 1 warning.',
    '',
  ]);
});

test('fix joins its files, and says what the change means under Argo CD', async () => {
  const json = scratch.write('more.json', JSON.stringify(job('more')));
  const { code, stdout, stderr } = await jobs(['fix', '-f', json, '-f', SHOP]);
  expect(code).toBe(0);
  expect(objectsOf(stdout).map(({ metadata }) => metadata.name)).toEqual([
    'more',
    'api',
    'db-sync',
    'db-init',
  ]);
  expect(stderr).toMatch(/Changed 3 Jobs.*run again on every sync.*hook alone starts no sync/);
});

test('what fix cannot mend it names, and the stream is still whole', async () => {
  const { code, stdout, stderr } = await jobs(['fix', '--for', 'helm', '-f', SHOP]);
  expect([code, stdout]).toEqual([1, readFileSync(SHOP, 'utf8')]);
  expect(stderr).toContain('shop.yaml:42: cannot mend immutable: Job db-init');
});

test('--against names the field that changes, and is silent about the rest', async () => {
  const changed = readFileSync(SHOP, 'utf8').replaceAll('shop:1', 'shop:2');
  const args = ['check', '--for', 'flux', '--against', SHOP];
  const { code, stdout } = await jobs(args, changed + streamOf([job('new')]));
  expect(code).toBe(1);
  expect(stdout).toContain('spec.template.spec.containers[0].image cannot change');
  expect(stdout).toContain('Checked 3 Jobs: 2 errors, 0 warnings.');
});

test('the command line takes --for helmrelease and --strategy rename', async () => {
  const args = ['fix', '--for', 'helmrelease', '--strategy', 'rename'];
  const { code, stdout } = await jobs(args, streamOf([job('a')]));
  expect([code, objectsOf(stdout)[0].metadata.name]).toEqual([0, 'a-e7ecbf7f']);
});

test('control characters in a name do not reach the terminal', async () => {
  const { stdout } = await jobs(['check'], JSON.stringify(job('a\u001b[2J')));
  expect(stdout).toContain('Job a\\u001b[2J');
});

test("a waiter's overlong name is cut short in the findings of its Jobs", async () => {
  const waiter = deployment({ [WAITS]: 'a' }, [], { name: 'x'.repeat(100_000) });
  const { findings } = await checked([waiter, job('a')]);
  expect(findings[0].message).toContain(`Deployment ${'x'.repeat(253)}... -> Job a`);
});

describe('a stream larger than a pipe', () => {
  const many = Array.from({ length: 2000 }, (_, n) => JSON.stringify(job(`job-${n}`))).join('\n');
  const piped = (reader) =>
    run(
      'bash',
      [
        '-o',
        'pipefail',
        '-c',
        `"$@" jobs fix | ${reader}`,
        '-',
        process.execPath,
        bundlePath('metadata-sync'),
      ],
      { stdin: many },
    );

  test('arrives whole at a reader that takes a byte at a time', async () => {
    const { code, stdout } = await piped(
      'while read -r line || [ "$line" ]; do echo "$line"; done',
    );
    expect([code, stdout.match(/Force=true.*\}$/gm).length]).toEqual([0, 2000]);
  });

  test('may be cut short by its reader', async () => {
    const { code, stderr } = await piped('head -c 1');
    expect(code).toBe(0);
    expect(stderr).not.toContain('EPIPE');
  });
});

describe('bad input gets exit 2, one line, and nothing on standard output', () => {
  const good = streamOf([job('a')]);
  const bomb = Array.from(
    { length: 20 },
    (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  );
  test.each([
    ['broken YAML after a good Job', ['fix'], `${good}---\na: [\n`, /<stdin>:15: not valid YAML/],
    ['an alias bomb', ['check'], ['a0: &a0 x', ...bomb].join('\n'), /<stdin>:\d+: .*aliases/],
    [
      'a document past the limit',
      ['fix'],
      `${good}---\na: ${'x'.repeat(64 * 1024 * 1024)}`,
      /<stdin>:15: .*64 MiB/,
    ],
    [
      'a missing --against',
      ['check', '--against', 'nowhere.yaml'],
      good,
      /nowhere.yaml: cannot be read/,
    ],
    ['standard input twice', ['check', '--against', '-'], '', /cannot both read/],
    [
      'a strategy for another tool',
      ['fix', '--for', 'flux', '--strategy', 'hook'],
      '',
      /needs --for argocd/,
    ],
  ])('%s', async (_, args, stdin, message) => {
    const { code, stdout, stderr } = await jobs(args, stdin);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr.split('\n')).toEqual([expect.stringMatching(message), '']);
  });
});

describe('under a heap cap, dense input is mended or refused, and never crashes', () => {
  const nodeArgs = ['--max-old-space-size=64'];
  const head = (n) => `---\napiVersion: batch/v1\nkind: Job\nmetadata: {name: j${n}}\n`;
  const each = (length, make) => Array.from({ length }, (_, n) => make(n)).join('');
  test.each([
    // The first size of each is a little below what this heap admits.
    ['nested maps', 8500, (size) => `${head(0)}spec: [${each(size, (n) => `k${n}: {a},`)}]`],
    ['Jobs', 5500, (size) => each(size, head)],
  ])('%s', async (_, size, make) => {
    const fix = (stdin) =>
      runApp('metadata-sync', ['jobs', 'fix', '--for', 'helm'], { stdin, nodeArgs });
    const [within, past] = await Promise.all([fix(make(size)), fix(make(size * 30))]);
    expect([within.code, past.code, past.stdout]).toEqual([0, 2, '']);
    expect(past.stderr).toMatch(/^.*<stdin>:\d+: .*heap limit of 64 MiB.*\n$/);
  });
});

test('an unknown tool is bad usage', async () => {
  expect(await jobs(['check', '--for', 'spinnaker'], '')).toMatchObject({ code: 2, stdout: '' });
});
