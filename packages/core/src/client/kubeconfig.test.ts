import { delimiter, join } from 'node:path';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { UsageError } from '../errors.ts';
import { loadEndpoint } from './kubeconfig.ts';

const home = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(home, { recursive: true }));

function write(text, name = crypto.randomUUID()) {
  writeFileSync(join(home, name), text);
  return join(home, name);
}

const config = (name, server = `https://${name}.invalid`) => `
current-context: ${name}
clusters: [{name: ${name}, cluster: {server: "${server}"}}]
users: [{name: shared, user: {token: token-of-${name}}}]
contexts: [{name: ${name}, context: {cluster: ${name}, user: shared, namespace: in-${name}}}]
`;

test('the flag goes before KUBECONFIG, and that before the usual file', () => {
  mkdirSync(join(home, '.kube'));
  write(config('usual'), '.kube/config');
  const env = { HOME: home, KUBECONFIG: write(config('env')) };
  expect(loadEndpoint({ kubeconfig: write(config('flag')) }, env).namespace).toBe('in-flag');
  expect(loadEndpoint({}, env).namespace).toBe('in-env');
  expect(loadEndpoint({}, { HOME: home }).namespace).toBe('in-usual');
});

test('of several files, the first to set a name wins and missing ones are passed over', async () => {
  const files = [join(home, 'missing'), write(''), write(config('a')), write(config('b'))];
  const env = { KUBECONFIG: files.join(delimiter) };
  expect(loadEndpoint({}, env).server).toBe('https://a.invalid');
  const second = loadEndpoint({ context: 'b' }, env);
  expect(second.server).toBe('https://b.invalid');
  expect((await second.credentials(false)).headers).toEqual({ Authorization: 'Bearer token-of-a' });
});

test('a context whose user is not defined is an error, not an anonymous login', () => {
  const kubeconfig = write(config('a').replace('user: shared', 'user: typo'));
  expect(() => loadEndpoint({ kubeconfig }, {})).toThrow('no user "typo"');
});

test('a context with no user keeps its namespace', () => {
  const kubeconfig = write(config('a').replace('user: shared, ', ''));
  expect(loadEndpoint({ kubeconfig }, {}).namespace).toBe('in-a');
});

test.for([
  [{ kubeconfig: join(home, 'missing') }, /does not exist; correct --kubeconfig$/],
  [{ kubeconfig: home }, /^cannot read the kubeconfig/],
  [{ kubeconfig: write('users: [{token: hunter2') }, /^cannot read the kubeconfig/],
  [{ kubeconfig: write('') }, /has no cluster/],
  [{ kubeconfig: write(config('a')), context: 'b' }, /context "b".*known: a/],
  [{ kubeconfig: write(config('a', 'ftp://a.invalid:6443')) }, /is not an https:\/\/ URL/],
  [{}, /found no kubeconfig and no service account/],
] as const)('bad input gets one line that quotes no credentials: %#', ([options, message]) => {
  const load = () => loadEndpoint(options, { HOME: join(home, 'missing') });
  expect(load).toThrow(UsageError);
  expect(load).toThrow(message);
  expect(load).not.toThrow(/\n|hunter2/);
});
