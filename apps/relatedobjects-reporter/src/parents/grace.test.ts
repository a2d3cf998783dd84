import { expect, test } from 'vitest';
import { nextDueTimes } from './grace.ts';

test('a suspicion is due after 5 s, and starts over once it has cleared', () => {
  const open = new Map([['x', false]]);
  const first = nextDueTimes(undefined, open, 0);
  expect(first).toEqual({ due: new Map([['x', 5000]]), nextInMs: 5000 });
  expect(nextDueTimes(first.due, open, 4999).nextInMs).toBe(1);
  expect(nextDueTimes(first.due, new Map([['x', true]]), 5000).nextInMs).toBeUndefined();
  const cleared = nextDueTimes(first.due, new Map(), 5000);
  expect(cleared.nextInMs).toBeUndefined();
  expect(nextDueTimes(cleared.due, open, 5000).nextInMs).toBe(5000);
});
