import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { merged, replacing } from './merge-patch.ts';

const key = fc.constantFrom('a', 'b', '__proto__');
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('text', 0, false, [1]),
    fc.array(fc.tuple(key, tie('tree')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

test('the patch that replaces a value leaves nothing of the old one', async () => {
  await fc.assert(
    fc.property(tree, tree, (before, wanted) => {
      expect(merged(before, replacing(before, wanted))).toEqual(wanted);
    }),
    { seed: 1, numRuns: 500 },
  );
});
