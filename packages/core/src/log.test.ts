import { expect, test } from 'vitest';
import { VirtualClock } from '../test/support/virtual-clock.ts';
import { createLogger, GatheredLines } from './log.ts';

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

test.each(['warn', 'error', 'fatal'])('a line at %s does not wait, or overtake', (level) => {
  const { writes, lines } = setUp();
  const log = createLogger('info', lines);
  log.info('a');
  log.info('b');
  log[level]('c');
  expect(writes.join('').match(/"msg":"."/g)).toEqual(['"msg":"a"', '"msg":"b"', '"msg":"c"']);
});

test("a logger's flush writes what waits, once, and calls back", async () => {
  const { clock, writes, lines } = setUp();
  for (const line of ['a\n', 'b\n']) lines.write(line);
  await new Promise((done) => createLogger('info', lines).flush(done));
  expect(writes).toEqual(['a\n', 'b\n']);
  lines.flush();
  clock.advance(1000);
  expect(writes).toHaveLength(2);
});

test('no character of a line can drive a terminal, and it still parses to what was logged', () => {
  const { writes, lines } = setUp();
  const text = 'a\u009b31m\u202eb\nc\\';
  createLogger('info', lines).info({ text }, text);
  expect(writes[0]).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(writes[0])).toMatchObject({ text, msg: text });
});
