import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { ApiError } from '../client/api-error.ts';
import { BLOCKED_RETRY_MS, WriteGuard } from './write-guard.ts';

const MINUTE = 60_000;
const object = { apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'u' };
const refuse = () => Promise.reject(new ApiError(422, 'not allowed'));

function setUp(findRival = vi.fn(async () => 'rival')) {
  const clock = new VirtualClock();
  const guard = new WriteGuard({ clock, findRival });
  const writes: number[] = [];
  const attempt = (intent = {}, write = async () => true): Promise<any> =>
    guard.attempt({ object, goal: 'g', ...intent }, () => {
      writes.push(clock.now());
      return write();
    });
  const startFight = async () => {
    for (let round = 0; round < 5; round++) expect(await attempt()).toEqual({ type: 'written' });
    return attempt();
  };
  return { clock, guard, writes, attempt, startFight, findRival };
}

test('the fifth undo in a minute is a fight, which names the rival', async () => {
  const { attempt, startFight, findRival } = setUp();
  expect(await startFight()).toMatchObject({
    type: 'blocked',
    retryAfterMs: MINUTE,
    problem: { object, reason: 'Contested', message: expect.stringContaining('"rival"') },
  });
  expect((await attempt({ goal: 'new' })).type).toBe('blocked');
  expect(findRival).toHaveBeenCalledOnce();
});

test('a rival that cannot be looked up is still a fight', async () => {
  const { startFight } = setUp(vi.fn(refuse));
  expect((await startFight()).problem.message).toMatch(/^another writer/);
});

test('a fight has at most one write a minute, and is reported all along', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(MINUTE), { minLength: 20, maxLength: 60 }), async (gaps) => {
      const { clock, writes, attempt, startFight } = setUp();
      await startFight();
      for (const gap of gaps) {
        clock.advance(gap);
        const isDue = clock.now() - writes.at(-1)! >= MINUTE;
        const result = await attempt();
        expect(result.type).toBe(isDue ? 'written' : 'blocked');
        expect((result.contested ?? result).problem.reason).toBe('Contested');
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('a fight is over once a write has stood for a minute', async () => {
  const { clock, guard, attempt, startFight } = setUp();
  await startFight();
  clock.advance(MINUTE);
  await attempt();
  clock.advance(MINUTE - 1);
  expect(guard.atRest({ object })).toMatchObject({ retryAfterMs: 1 });
  clock.advance(1);
  expect(guard.atRest({ object })).toBeUndefined();
  expect(await attempt()).toEqual({ type: 'written' });
});

test.for([
  ['slow undos', 15_000, () => ({})],
  ['a goal that goes back and forth', 0, (round) => ({ goal: String(round % 2) })],
  ['other parts', 0, (round) => ({ part: String(round) })],
  ['namesakes', 0, (round) => ({ object: { ...object, uid: String(round) } })],
] as const)('no fight comes of %s', async ([, gapMs, intentFor]) => {
  const { clock, attempt } = setUp();
  for (let round = 0; round < 20; round++) {
    expect(await attempt(intentFor(round))).toEqual({ type: 'written' });
    clock.advance(gapMs);
  }
});

test('a refused goal waits ten minutes, and a new goal does not', async () => {
  const { clock, writes, attempt } = setUp();
  await attempt({}, refuse);
  clock.advance(BLOCKED_RETRY_MS - 1);
  expect(await attempt()).toMatchObject({
    retryAfterMs: 1,
    problem: { reason: 'Refused', message: 'not allowed' },
  });
  clock.advance(1);
  await attempt({}, refuse);
  expect(await attempt({ goal: 'new' })).toEqual({ type: 'written' });
  expect(writes).toEqual([0, BLOCKED_RETRY_MS, BLOCKED_RETRY_MS]);
});

test.for([409, 404, 429, 500])('a %i is thrown, and counts as no undo', async (code) => {
  const { attempt } = setUp();
  for (let round = 0; round < 10; round++)
    await expect(attempt({}, () => Promise.reject(new ApiError(code, '')))).rejects.toMatchObject({
      code,
    });
  expect(await attempt()).toEqual({ type: 'written' });
});

test('no timer is left at rest, or after closing', async () => {
  const { clock, guard, attempt } = setUp();
  await attempt({}, refuse);
  clock.advance(BLOCKED_RETRY_MS + 2 * MINUTE);
  expect(clock.pending).toEqual([]);
  await attempt();
  guard.close();
  expect(clock.pending).toEqual([]);
});
