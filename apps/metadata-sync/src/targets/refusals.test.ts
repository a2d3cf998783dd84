import { ApiError } from '@trueup/core/client';
import { expect, test } from 'vitest';
import { refusedAmong } from './refusals.ts';
import * as fc from 'fast-check';

const NO = new ApiError(422, 'no');
const KEYS = Array.from({ length: 20 }, (_, index) => index);

test('just the keys that the server refuses are found', () =>
  fc.assert(
    fc.asyncProperty(fc.subarray(KEYS, { minLength: 1 }), async (bad) => {
      const tryOut = async (keys) => (keys.some((key) => bad.includes(key)) ? NO : undefined);
      expect([...(await refusedAmong(KEYS, NO, tryOut)).keys()]).toEqual(bad);
    }),
    { seed: 3, numRuns: 100 },
  ));

test('a server that refuses every write is asked once', async () => {
  const asked = [];
  const refused = await refusedAmong(KEYS, NO, async (keys) => (asked.push(keys), NO));
  expect([refused.size, asked]).toEqual([KEYS.length, [[]]]);
});
