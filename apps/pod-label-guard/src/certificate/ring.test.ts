import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { issue } from './issue.ts';
import { nextStep, OVERLAP_MS } from './plan.ts';
import { fromSecret, isUsable, toSecretData } from './ring.ts';

const DAY = 86_400_000;
const START = Date.UTC(2030, 0, 1);
const host = 'guard.system.svc';
const lifetimeMs = 30 * DAY;
const old = await issue(host, new Date(START), lifetimeMs);
const young = await issue(host, new Date(START + 20 * DAY), lifetimeMs);

const step = (stored, day, more = {}) =>
  nextStep({ stored, host, lifetimeMs, now: START + day * DAY, trustedForMs: 0, ...more });

test('a rotation announces, waits to be trusted, serves, and later drops the old certificate', () => {
  expect(step({ serving: old }, 1)).toEqual({ type: 'wait', ms: 19 * DAY });
  expect(step({ serving: old }, 20).type).toBe('announce');
  expect(step({ serving: old, next: young }, 20)).toEqual({ type: 'wait', ms: OVERLAP_MS });
  const { ring } = step({ serving: old, next: young }, 20, { trustedForMs: OVERLAP_MS });
  expect(ring).toEqual({ serving: young, previous: old.cert });
  expect(step(ring, 20).type).toBe('wait');
  expect(step(ring, 21)).toEqual({ type: 'store', ring: { serving: young } });
});

test('a certificate that is missing, expired or for another host is replaced at once', () => {
  expect(step(undefined, 1).type).toBe('replace');
  expect(step({ serving: old }, 31).type).toBe('replace');
  expect(step({ serving: old }, 1, { host: 'other' }).type).toBe('replace');
});

test.each(['127.0.0.1', '::1', 'localhost'])('a certificate can name %s', async (name) => {
  expect(isUsable(await issue(name, new Date(START), DAY), name, START)).toBe(true);
});

describe('the Secret', () => {
  const ring = { serving: old, next: young, previous: young.cert };
  const data = toSecretData(ring);

  test('version 1 has these keys, and is read back', () => {
    expect(atob(data.version)).toBe('1');
    expect(Object.keys(data).toSorted().join(' ')).toBe(
      'ca.crt next.crt next.key previous.crt tls.crt tls.key version',
    );
    expect(fromSecret({ data })).toEqual(ring);
  });

  test('arbitrary data in place of the certificate or its key is never served', async () => {
    const junk = fc.oneof(fc.jsonValue(), fc.base64String());
    const property = fc.property(fc.constantFrom('tls.crt', 'tls.key'), junk, (key, value) => {
      expect(fromSecret({ data: { ...data, [key]: value } })).toBeUndefined();
      expect(fromSecret({ data: value })).toBeUndefined();
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  test('a damaged certificate, or the key of another, is never served', () => {
    expect(fromSecret({ data: { ...data, 'tls.crt': 'AAAA' } })).toBeUndefined();
    expect(fromSecret({ data: { ...data, 'tls.key': data['next.key'] } })).toBeUndefined();
  });
});
