import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { toYamlStream } from './yaml-output.ts';

const RAW = /(?!\n)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\uffff]/u;
const PIECES = [
  ...'\u009b\u202e\u001b\u007f\u0085\u2028\u2066\ufeff\uffff\0\r\t\n "\'\\#:-é'.split(''),
  'on',
  '\\u009b',
  '---',
  '😀',
  'a long run of words that could be folded',
];

test('any text is safe for a terminal, and parses to the same keys and values', async () => {
  const text = fc.string({ unit: fc.constantFrom(...PIECES) });
  const property = fc.property(text, text, (key, value) => {
    const object = { data: { [key]: value }, list: [value] };
    const yaml = toYamlStream([object]);
    expect(yaml).not.toMatch(RAW);
    expect(parse(yaml, { version: '1.1' })).toEqual(object);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('harmless text stays as it is', () => {
  expect(toYamlStream([{ a: 'é', b: 'one\ntwo\n', c: 'no' }])).toBe(
    '---\na: é\nb: |\n  one\n  two\nc: "no"\n',
  );
});
