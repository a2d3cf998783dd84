import { expect, test } from 'vitest';
import { VirtualClock } from '../test/support/virtual-clock.ts';
import { GatheredLines } from './log.ts';

function setUp() {
  const clock = new VirtualClock();
  const writes = [];
  return { clock, writes, lines: new GatheredLines({ write: (text) => writes.push(text) }, clock) };
}

test('a lone line is written at once, and those that follow it within 50 ms together', () => {
  const { clock, writes, lines } = setUp();
  for (const line of ['a\n', 'b\n', 'c\n']) lines.write(line);
  clock.advance(49);
  expect(writes).toEqual(['a\n']);
  clock.advance(1);
  expect(writes).toEqual(['a\n', 'b\nc\n']);
  clock.advance(50);
  lines.write('d\n');
  expect(writes).toEqual(['a\n', 'b\nc\n', 'd\n']);
});

test('a flush writes what waits, once', () => {
  const { clock, writes, lines } = setUp();
  for (const line of ['a\n', 'b\n']) lines.write(line);
  lines.flush();
  expect(writes).toEqual(['a\n', 'b\n']);
  lines.flush();
  clock.advance(1000);
  expect(writes).toHaveLength(2);
});
