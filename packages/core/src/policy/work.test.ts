import { expect, test } from 'vitest';
import { recordingLog } from '../../test/support/connect.ts';
import { settle, VirtualClock } from '../../test/support/virtual-clock.ts';
import { ApiError, FencedError } from '../client/api-error.ts';
import { Work } from './work.ts';

const policy = { apiVersion: 'trueup.dev/v1alpha1', kind: 'Toy', name: 'p' };
const RIGHT = 'cannot patch resource "pods" in API group ""';

/** The `bad` keys throw or give `script.outcome`; the key `good` is always done. */
function setUp(outcome, bad = ['bad']) {
  const clock = new VirtualClock();
  const script = { outcome, runs: 0, takesMs: 0 };
  const controller: any = {
    keys: () => [...bad, 'good'],
    objectOf: (name) => ({ ...policy, name }),
    async reconcile(key) {
      if (key === 'good') return { type: 'done' };
      script.runs++;
      clock.jump(script.takesMs);
      if (script.outcome instanceof Error) throw script.outcome;
      return script.outcome;
    },
  };
  const work = new Work({ clock, controller, policy, log: recordingLog().log, onChange() {} });
  work.queue.start();
  const live = async (ms) => {
    await settle();
    for (const end = clock.now() + ms; clock.now() < end; await settle())
      clock.advance(Math.min(clock.pending[0] ?? Infinity, end - clock.now()));
    return work.problems.all().map(({ reason }) => reason);
  };
  return { work, script, live };
}

test.for([
  [500, 500, 2000],
  [409, 8000, 12_000],
])(
  'a %i is quiet for %i ms, a problem by %i ms, and gone once it ends',
  async ([code, quiet, loud]) => {
    const { work, script, live } = setUp(new ApiError(code, 'no'));
    expect([await live(quiet), work.isFirstPassDone]).toEqual([[], false]);
    expect([await live(loud - quiet), work.isFirstPassDone, work.isSettled]).toEqual([
      ['Failing'],
      true,
      false,
    ]);
    script.outcome = { type: 'done' };
    expect([await live(30_000), work.isSettled]).toEqual([[], true]);
  },
);

test.for([
  [500, 3000],
  [409, 11_000],
])('a %i on more keys than get a retry makes each a problem by %i ms', async ([code, ms]) => {
  const keys = Array.from({ length: 400 }, (_, key) => String(key));
  const { live } = setUp(new ApiError(code, 'no'), keys);
  expect(await live(ms)).toHaveLength(400);
});

test('a run that takes long to fail is a problem at once', async () => {
  const { work, script, live } = setUp(new ApiError(500, 'timed out'));
  script.takesMs = 10_000;
  expect([await live(0), script.runs, work.hasFailed]).toEqual([['Failing'], 1, true]);
});

test('a refusal is a problem at once, and no loop', async () => {
  const { script, live } = setUp(new ApiError(422, 'no'));
  expect(await live(0)).toEqual(['Refused']);
  await live(9 * 60_000);
  expect(script.runs).toBe(1);
});

test('a missing right is no problem of an object, and heals within seconds', async () => {
  const { work, script, live } = setUp(new ApiError(403, `User "u" ${RIGHT}`));
  expect([await live(60_000), work.forbiddenKeys.first, work.isSettled]).toEqual([
    [],
    RIGHT,
    false,
  ]);
  script.outcome = { type: 'done' };
  await live(3000);
  expect(work.isSettled).toBe(true);
});

test.for([new FencedError('closed'), { type: 'waiting', afterMs: 10_000 }])(
  '%o is never a verdict',
  async (outcome) => {
    const { work, live } = setUp(outcome);
    expect([await live(60_000), work.isFirstPassDone]).toEqual([[], false]);
  },
);

test('a key that waits between its failures is still reported', async () => {
  const { work, script, live } = setUp(undefined);
  for (let round = 0; round < 8; round++) {
    for (const outcome of [new ApiError(500, 'no'), { type: 'waiting', afterMs: 500 }]) {
      script.outcome = outcome;
      work.queue.enqueue('bad');
      await live(0);
    }
  }
  expect([await live(0), work.isSettled]).toEqual([['Failing'], false]);
});

test('a key that waits keeps the work unsettled, also after the first pass', async () => {
  const { work, script, live } = setUp({ type: 'done' });
  await live(10);
  script.outcome = { type: 'waiting', afterMs: 5000 };
  work.enqueue('bad');
  await live(10);
  expect([work.isFirstPassDone, work.isSettled]).toEqual([true, false]);
  script.outcome = { type: 'done' };
  await live(5000);
  expect(work.isSettled).toBe(true);
});
