import { Failure } from '../errors.ts';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { parseInlineKubeconfig } from './inline-kubeconfig.ts';

const SECRET = 'sesame';

const config = ({ user = { token: SECRET }, cluster, ...top } = {}) => ({
  clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1/k8s/c-1', ...cluster } }],
  users: [{ name: 'u', user }],
  contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
  'current-context': 'x',
  ...top,
});

function refusalOf(text) {
  try {
    parseInlineKubeconfig(text);
  } catch (error) {
    expect(error).toBeInstanceOf(Failure);
    expect(error.message).not.toContain(SECRET);
    return error.message;
  }
}

test.each([
  ['YAML', stringify(config())],
  ['JSON', JSON.stringify(config())],
  ['CRLF and a BOM', `\ufeff${stringify(config()).replaceAll('\n', '\r\n')}`],
  ['one context and no current one', stringify(config({ 'current-context': '' }))],
  ['empty fields', stringify(config({ user: { token: SECRET, exec: null, tokenFile: '' } }))],
])('a kubeconfig with %s is read', async (_, text) => {
  const endpoint = parseInlineKubeconfig(text);
  expect(endpoint.server).toBe('https://127.0.0.1:1/k8s/c-1');
  expect(await endpoint.credentials(false)).toEqual({
    headers: { authorization: `Bearer ${SECRET}` },
    tls: { rejectUnauthorized: true },
  });
});

test.each([
  [/exec/, { users: [...config().users, { name: 'spare', user: { exec: { command: SECRET } } }] }],
  [/impersonation/, { user: { token: SECRET, as: 'admin' } }],
  [/user.token/, { user: { token: `${SECRET}\r\nx-remote-user: admin` } }],
  [/user.token/, { user: { token: [SECRET] } }],
  [/a user, a query/, { cluster: { server: `https://me:${SECRET}@127.0.0.1:1` } }],
  [/not an https URL/, { cluster: { server: SECRET } }],
  [/certificate-authority-data/, { cluster: { 'certificate-authority-data': btoa(SECRET) } }],
  [
    /no usable pair/,
    { user: { 'client-certificate-data': btoa(SECRET), 'client-key-data': btoa(SECRET) } },
  ],
  [/current context exactly once/, { 'current-context': SECRET }],
  [/current user exactly once/, { users: [...config().users, ...config().users] }],
  [/256 KiB/, { padding: SECRET.repeat(50_000) }],
])('%s is named, and the file is not quoted', (cause, change) => {
  expect(refusalOf(stringify(config(change)))).toMatch(cause);
});

test('a merge key hides nothing', () => {
  const text = stringify(config()).replace('token:', '<<: {exec: {command: x}}\n      token:');
  expect(refusalOf(text)).toMatch(/exec/);
});

test('the YAML parser prints no warning, which would quote the file', () => {
  using warn = vi.spyOn(process, 'emitWarning');
  parseInlineKubeconfig(stringify(config()).replace('token: ', 'token: !odd '));
  expect(warn).not.toHaveBeenCalled();
});

test('any damage is either harmless or a plain refusal', async () => {
  const text = stringify(config());
  const at = fc.nat(text.length);
  await fc.assert(
    fc.property(at, fc.nat(20), fc.string(), (start, length, filler) => {
      refusalOf(text.slice(0, start) + filler + text.slice(start + length));
    }),
    { seed: 7, numRuns: 300 },
  );
});
