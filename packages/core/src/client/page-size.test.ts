import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkPageSize, MOST_ITEMS, nextLimit, smallerLimit } from './page-size.ts';

const run = fc.tuple(fc.integer({ min: 1, max: 700 }), fc.constantFrom(300, 9e3, 25e4, 15e5, 9e6));

test('any list ends, and after the first page fewer are given up than taken', async () => {
  const lists = fc.array(run, { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.property(lists, (runs) => {
      const left = runs.flatMap(([count, bytes]) => Array<number>(count).fill(bytes));
      let [limit, taken, givenUp] = [MOST_ITEMS, 0, 0];
      while (left.length > 0) {
        expect(limit).toSatisfy((it) => Number.isInteger(it) && it >= 1 && it <= MOST_ITEMS);
        const bytes = left.slice(0, limit).reduce((sum, one) => sum + one);
        try {
          checkPageSize(limit, bytes);
        } catch {
          expect(++givenUp).toBeLessThanOrEqual(3 + taken);
          limit = smallerLimit(limit);
          continue;
        }
        taken++;
        left.splice(0, limit);
        limit = nextLimit(limit, bytes);
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});
