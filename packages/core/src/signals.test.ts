import { getEventListeners } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { childController } from './signals.ts';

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
