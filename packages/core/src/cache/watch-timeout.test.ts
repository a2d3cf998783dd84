import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { WatchTimeout } from './watch-timeout.ts';

test('two breaks after a like silence shorten watches for an hour', () => {
  const clock = new VirtualClock();
  const timeout = new WatchTimeout(clock);
  timeout.broke(50_100);
  expect(timeout.nextSeconds()).toBeGreaterThanOrEqual(300);
  timeout.broke(50_020);
  timeout.ended();
  expect(timeout.nextSeconds()).toBe(40);
  clock.advance(3_600_000);
  expect(timeout.nextSeconds()).toBeGreaterThanOrEqual(300);
});

test.for([
  ['unlike silences', [50_000, 20_000]],
  ['hardly any silence', [900, 900]],
  ['a watch between them that ran to its end', [50_000, 'ended', 50_000]],
] as const)('breaks with %s change nothing', ([, steps]) => {
  const timeout = new WatchTimeout(new VirtualClock());
  for (const step of steps) {
    if (step === 'ended') timeout.ended();
    else timeout.broke(step);
  }
  expect(timeout.nextSeconds()).toBeGreaterThanOrEqual(300);
});
