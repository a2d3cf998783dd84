import { expect, test } from 'vitest';
import { VirtualClock } from '../test/support/virtual-clock.ts';
import { LogOutput } from './log-output.ts';

/** A pipe with `room` bytes free. */
function setUp(room) {
  const clock = new VirtualClock();
  const pipe = { room, isClosed: false, read: [] as Buffer[], dropped: 0 };
  const writeSome = (bytes) => {
    if (pipe.isClosed) throw new Error('EPIPE');
    const taken = bytes.subarray(0, pipe.room);
    pipe.read.push(taken);
    pipe.room -= taken.length;
    return taken.length;
  };
  return {
    clock,
    pipe,
    output: new LogOutput(writeSome, clock, (lines) => (pipe.dropped += lines)),
  };
}

test('a reader that returns gets the rest of the cut line, then the newest MiB', () => {
  const { clock, pipe, output } = setUp(1);
  const lines = Array.from({ length: 3000 }, (_, id) => `${`é${id}`.padEnd(1022)}\n`);
  for (const line of lines) output.write(line);
  pipe.room = Infinity;
  clock.advance(250);
  expect(Buffer.concat(pipe.read).toString()).toBe(lines[0] + lines.slice(-1024).join(''));
  expect([pipe.dropped, clock.pending]).toEqual([3000 - 1025, []]);
});

test('lines for a reader that has gone are counted, and throw nothing', () => {
  const { clock, pipe, output } = setUp(0);
  pipe.isClosed = true;
  output.write('a\nb\n');
  expect([pipe.dropped, clock.pending]).toEqual([2, []]);
});
