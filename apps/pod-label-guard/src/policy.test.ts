import { expect, test } from 'vitest';
import { pinsOf } from './pods/pins.ts';
import { labelGuard } from './policy.ts';

const selector = {
  matchLabels: { app: 'a' },
  matchExpressions: [{ key: 'skip', operator: 'DoesNotExist' }],
};

test.each([
  [{ pods: { selector }, labels: ['app'] }, /two steps; add skip/],
  [{ pods: { selector }, annotations: ['app', 'skip'] }, /add app, skip/],
  [{ pods: {} }, /at least one key/],
  [{ pods: {}, labels: ['example.com/*'] }, /labels\[0\].*label key/],
  [{ pods: {}, annotations: ['kubectl.kubernetes.io/last-applied-configuration'] }, /cannot pin/],
])('%j is invalid', (spec, message) => {
  expect(labelGuard.parse(spec)).toMatchObject({ message: expect.stringMatching(message) });
});

test('allowLateSet never opens a key that the selector reads', () => {
  const labels = ['skip', 'v', 'app', 'v'];
  const { spec } = labelGuard.parse({ pods: { selector }, labels, allowLateSet: true });
  expect(pinsOf(spec).map(({ key, late }) => [key, late])).toEqual([
    ['app', false],
    ['skip', false],
    ['v', true],
  ]);
});
