import { expect, test } from 'vitest';
import { Debounce } from './debounce.ts';

function setUp(options) {
  const clock = { time: 0, now: () => clock.time };
  const debounce = new Debounce(clock, options);
  const noteAt = (time) => ((clock.time = time), debounce.note('a'));
  const takeAt = (time) => ((clock.time = time), debounce.take('a'));
  return { debounce, noteAt, takeAt };
}

test('a burst is due after a pause, and after its longest time at the latest', () => {
  const { debounce, noteAt, takeAt } = setUp({ quietMs: 500, longestMs: 1500 });
  expect([0, 400, 800, 1200].map(noteAt)).toEqual([500, 500, 500, 300]);
  expect([debounce.take('b'), takeAt(1499), takeAt(1500)]).toEqual([0, 1, 0]);
  expect(noteAt(1600)).toBe(500);
});

test('runs that changes cause keep their interval, and a run with no change waits for nothing', () => {
  const { noteAt, takeAt } = setUp({ quietMs: 100, intervalMs: 1000 });
  expect([takeAt(0), noteAt(0), takeAt(100), takeAt(150)]).toEqual([0, 100, 0, 0]);
  expect([noteAt(200), takeAt(1100), noteAt(5000)]).toEqual([900, 0, 100]);
});
