import { getEventListeners } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { childController, Listeners } from './signals.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

test('children leave nothing on their parent, also after a garbage collection', async () => {
  const parent = new AbortController();
  const children = [1, 2, 3].map(() => childController(parent.signal));
  await turn();
  collectGarbage();
  for (const child of children) child.abort();
  expect(getEventListeners(parent.signal, 'abort')).toEqual([]);
});

test('a child aborts with its parent, or at once if that has aborted', () => {
  const parent = new AbortController();
  const early = childController(parent.signal);
  expect(early.signal.aborted).toBe(false);
  parent.abort();
  expect([early.signal.aborted, childController(parent.signal).signal.aborted]).toEqual([
    true,
    true,
  ]);
});

test('a wait goes on if a later listener of the same emit undoes its condition', async () => {
  const listeners = new Listeners();
  let [holds, isOver] = [false, false];
  const waiting = listeners
    .until(() => holds, new AbortController().signal)
    .then(() => (isOver = true));
  const undoing = new AbortController();
  listeners.add(() => (holds = false), undoing.signal);
  holds = true;
  listeners.emit();
  await turn();
  expect(isOver).toBe(false);
  undoing.abort();
  holds = true;
  listeners.emit();
  expect(await waiting).toBe(true);
});
