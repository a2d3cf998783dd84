import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Subscriber } from './subscriber.ts';
import { SubscriberIndex } from './subscriber-index.ts';

const [key, value] = [fc.constantFrom('a', 'b', 'constructor'), fc.constantFrom('', '1', '2')];
const labels = fc.dictionary(key, value, { noNullPrototype: true });
const term = fc.oneof(
  fc.record({
    key,
    operator: fc.constantFrom('In', 'NotIn'),
    values: fc.array(value, { minLength: 1 }),
  }),
  fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
);
const selector = fc.record(
  { matchLabels: labels, matchExpressions: fc.array(term, { maxLength: 2 }) },
  { requiredKeys: [] },
);
const at = fc.constantFrom(undefined, ['metadata', 'annotations']);
const match = fc.option(fc.array(fc.record({ at, selector }), { maxLength: 2 }), {
  nil: undefined,
});

test('it finds exactly the views that match an object', async () => {
  await fc.assert(
    fc.property(fc.array(match), labels, labels, (matches, own, annotations) => {
      const all = matches.map(
        (one) => new Subscriber({ apiVersion: 'v1', kind: 'Pod', match: one }),
      );
      const object = { metadata: { labels: own, annotations } };
      const found = new SubscriberIndex(all).matching(object);
      expect(all.map((one) => found.has(one))).toEqual(all.map((one) => one.matches(object)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
