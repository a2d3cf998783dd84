import { expect, test } from 'vitest';
import { planPod } from './plan.ts';

const label = (key, value) => ({ in: 'labels', key, value });
const pins = (late = false) => [
  { in: 'labels', key: 'app', late: false },
  { in: 'labels', key: 'v', late },
];
const born = (version) => ({
  origin: 'Creation',
  values: [label('app', 'a'), label('v', version)],
});
const plan = (labels, more = {}) =>
  planPod({
    pins: pins(),
    selector: { matchLabels: { app: 'a' } },
    pod: { labels },
    baseline: born('1'),
    claims: [],
    ...more,
  });

test('a pod that matches its baseline needs nothing', () => {
  const baseline = born('1');
  const result = plan({ app: 'a', v: '1' }, { baseline });
  expect(result.baseline).toBe(baseline);
  expect(result.repairs).toEqual([]);
});

test('a pod that slipped out of the selector is put back', () => {
  expect(plan(undefined).repairs).toEqual(born('1').values);
});

test('a pod is released once its pinned values leave the selector', () => {
  const selector = { matchLabels: { app: 'b' } };
  expect(plan({ app: 'a', v: '2' }, { selector })).toEqual({ type: 'unguarded' });
  expect(plan({ app: 'b', v: '2' }, { selector })).toMatchObject({
    baseline: { origin: 'FirstSeen' },
    repairs: [],
  });
});

test('a late value is removed, or with allowLateSet recorded', () => {
  const baseline = born(undefined);
  expect(plan({ app: 'a', v: '2' }, { baseline }).repairs).toEqual([label('v', undefined)]);
  expect(plan({ app: 'a', v: '2' }, { baseline, pins: pins(true) })).toMatchObject({
    baseline: born('2'),
    repairs: [],
  });
});

test('a newly pinned key is first seen, and an unpinned one is dropped', () => {
  const changed = [pins()[0], { in: 'labels', key: 'constructor', late: false }];
  expect(plan({ app: 'a', v: '2' }, { pins: changed })).toEqual({
    type: 'guarded',
    baseline: { origin: 'FirstSeen', values: [label('app', 'a'), label('constructor', undefined)] },
    repairs: [],
    disputes: [],
  });
});

test("a new baseline takes another policy's value over a change that slipped through", () => {
  const claims = [{ ...label('v', '1'), policy: 'older' }];
  expect(plan({ app: 'a', v: '2' }, { baseline: undefined, claims })).toMatchObject({
    repairs: [label('v', '1')],
    disputes: [],
  });
});

test('a late value is not recorded while a stricter policy holds the key absent', () => {
  const claims = [{ ...label('v', undefined), policy: 'strict' }];
  const baseline = born(undefined);
  expect(plan({ app: 'a', v: '2' }, { baseline, claims, pins: pins(true) }).baseline).toBe(
    baseline,
  );
});

test('a key that two baselines disagree on is not written, and the others are', () => {
  const claims = [{ ...label('v', '2'), policy: 'other' }];
  expect(plan({ v: '2' }, { claims })).toMatchObject({
    repairs: [label('app', 'a')],
    disputes: claims,
  });
});
