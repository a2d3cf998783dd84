import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { ForbiddenKeys } from './forbidden-keys.ts';

function setUp() {
  const clock = new VirtualClock();
  const queued: string[] = [];
  const forbiddenKeys = new ForbiddenKeys(clock, (key) => queued.push(key));
  for (const key of 'abc') forbiddenKeys.record(key, 'patch');
  const probe = () => {
    clock.advance(3000);
    return queued.splice(0);
  };
  return { clock, queued, forbiddenKeys, probe };
}

test('one key probes for each missing right', () => {
  const { forbiddenKeys, probe } = setUp();
  forbiddenKeys.record('x', 'delete');
  expect(probe()).toHaveLength(2);
  expect(forbiddenKeys.first).toBe('delete');
});

test('when the probe gets through all are queued, and the right is missing until the last has', () => {
  const { clock, queued, forbiddenKeys, probe } = setUp();
  expect(probe()).toEqual(['a']);
  forbiddenKeys.record('a', undefined);
  expect(queued.splice(0)).toEqual(['b', 'c']);
  forbiddenKeys.record('b', undefined);
  expect([forbiddenKeys.first, queued]).toEqual(['patch', []]);
  forbiddenKeys.record('c', undefined);
  expect([forbiddenKeys.first, probe(), clock.pending]).toEqual([undefined, [], []]);
});

test('a key that gets past one right waits for the next', () => {
  const { forbiddenKeys } = setUp();
  for (const key of 'abc') forbiddenKeys.record(key, 'update');
  expect(forbiddenKeys.first).toBe('update');
});

test('a probe that stays denied or gets no verdict does not hold up the other keys', () => {
  const { probe } = setUp();
  expect([probe(), probe(), probe()].flat()).toEqual(['a', 'b', 'c']);
});

test('closing leaves no timer', () => {
  const { clock, forbiddenKeys } = setUp();
  forbiddenKeys.close();
  expect([forbiddenKeys.first, clock.pending]).toEqual([undefined, []]);
});
