import { expect, test } from 'vitest';
import { Warnings } from './warnings.ts';

test('a header may hold several warnings, of which only those with 299 and a text count', () => {
  const header = ['299 - "a, \\"b\\"", 110 cache "stale"', '299 - ""', 'nonsense', '299 - "c"'];
  expect(new Warnings().unseen(header)).toEqual(['a, "b"', 'c']);
});

test('what is remembered is bounded in count and in length', () => {
  const warnings = new Warnings();
  expect(warnings.unseen(`299 - "${'x'.repeat(5000)}"`)[0]).toHaveLength(1024);
  for (let index = 0; index <= 1000; index++) warnings.unseen(`299 - "${index}"`);
  expect(warnings.unseen(['299 - "1000"', '299 - "1"', '299 - "0"'])).toEqual(['0']);
});
