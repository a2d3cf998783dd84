import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { recordingLog } from '../../test/support/connect.ts';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { Controller } from './controller.ts';
import { TimeSlice } from './time-slice.ts';

/** The longest time between two turns of the event loop, until `isDone`. */
async function longestStall(clock, isDone) {
  let longest = 0;
  while (!isDone()) {
    const before = clock.now();
    await turn();
    longest = Math.max(longest, clock.now() - before);
  }
  return longest;
}

test('controllers take turns in one slice, also for what they compute after an await', async () => {
  const clock = new VirtualClock();
  const runs: number[] = [];
  for (let id = 0; id < 20; id++) {
    const reconcile = async () => {
      for (let awaits = 0; awaits < 10; awaits++) await Promise.resolve();
      clock.jump(4);
      runs.push(id);
      return { type: 'done' } as const;
    };
    const controller = new Controller({ clock, log: recordingLog().log, reconcile });
    for (let key = 0; key < 30; key++) controller.enqueue(String(key));
    controller.start();
  }
  expect(await longestStall(clock, () => runs.length === 600)).toBe(8);
  expect(new Set(runs.slice(0, 20)).size).toBe(20);
});

test('loops that ask before each piece share the slice', async () => {
  const clock = new VirtualClock();
  const slice = TimeSlice.of(clock);
  let pieces = 0;
  const loop = async () => {
    await turn();
    for (let piece = 0; piece < 50; piece++, pieces++) {
      if (slice.isSpent) await slice.next();
      clock.jump(2);
    }
  };
  const loops = Promise.all([loop(), loop(), loop()]);
  expect(await longestStall(clock, () => pieces === 150)).toBe(6);
  await loops;
});
