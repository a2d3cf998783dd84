import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip, ProblemSet } from './problems.ts';

const problem = (name, reason = 'Refused') => ({
  object: { apiVersion: 'v1', kind: 'Pod', namespace: 'n', name },
  reason,
  message: 'no',
});

test('problems are listed once each, in an order that does not depend on when they were found', async () => {
  const found = [
    ['1', [problem('b'), problem('a')]],
    ['2', [problem('a')]],
    ['3', [problem('a', 'Failing')]],
  ] as const;
  await fc.assert(
    fc.property(fc.shuffledSubarray([...found], { minLength: 3 }), (order) => {
      const book = new ProblemSet();
      for (const [key, problems] of order) book.set(key, problems);
      expect(book.all().map(({ object, reason }) => `${object} ${reason}`)).toEqual([
        'Pod n/a Failing',
        'Pod n/a Refused',
        'Pod n/b Refused',
      ]);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("a key's problems replace all that it had", () => {
  const book = new ProblemSet();
  for (const names of [['a', 'b'], ['c'], []]) {
    book.set(
      'key',
      names.map((name) => problem(name)),
    );
    expect(book.all().map(({ object }) => object)).toEqual(names.map((name) => `Pod n/${name}`));
  }
  expect([...book.keys()]).toEqual([]);
});

test('clipped text fits, and is the start of the original with no character split', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', 'é', '😀') }),
      fc.integer({ min: 1, max: 12 }),
      (text, longest) => {
        const clipped = clip(text, longest);
        expect(clipped.length).toBeLessThanOrEqual(longest);
        expect(clipped.endsWith('…')).toBe(text.length > longest);
        expect(text.startsWith(clipped.replace('…', ''))).toBe(true);
      },
    ),
    { seed: 1 },
  );
});
