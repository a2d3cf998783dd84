import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toConditions } from './conditions.ts';

test('lastTransitionTime moves when the status flips, and only then', async () => {
  const verdict = fc.record({
    type: fc.constant('Ready'),
    status: fc.constantFrom('True', 'False', 'Unknown'),
    reason: fc.constantFrom('A', 'B'),
    message: fc.string(),
  });
  await fc.assert(
    fc.property(fc.array(verdict), (verdicts) => {
      let before;
      for (const [generation, one] of verdicts.entries()) {
        const now = new Date(Date.UTC(2030, 0, 1, 0, 0, generation, 500));
        const after = toConditions([one], before, { now, generation });
        const lastTransitionTime =
          before?.[0].status === one.status
            ? before[0].lastTransitionTime
            : now.toISOString().replace('.500', '');
        expect(after).toEqual([{ ...one, lastTransitionTime, observedGeneration: generation }]);
        before = after;
      }
    }),
    { seed: 1 },
  );
});
