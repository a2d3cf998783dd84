import { expect, test, vi } from 'vitest';
import { recordingLog } from '../../test/support/connect.ts';
import { settle, VirtualClock } from '../../test/support/virtual-clock.ts';
import { ApiError } from '../client/api-error.ts';
import { ObjectLocks } from '../queue/object-locks.ts';
import { CountSums } from './counts.ts';
import { Loop } from './loop.ts';
import { NotYet } from './reconciler.ts';

const object = { apiVersion: 'v1', kind: 'Pod', name: 'a' };
const problem = (reason) => ({ object, reason, message: '' });

/** Its plan is whatever `observe` gives. */
function setUp(reconciler, options = {}) {
  const [clock, sums] = [new VirtualClock(), new CountSums()];
  const { log } = recordingLog();
  const settings = { clock, log, sums, dryRun: false, locks: new ObjectLocks(), ...options };
  const loop = new Loop({ name: 'toy', plan: (seen) => seen, ...reconciler }, settings);
  const workers = { enqueue: vi.fn(), enqueueAfter: vi.fn() };
  loop.attach(workers);
  return {
    loop,
    clock,
    sums,
    workers,
    run: (key = 'a') => loop.reconcile(key, { log, failures: 0 }),
  };
}

test('a run applies its plan, a dry run simulates it, and a preview only describes it', async () => {
  const steps = [];
  const reconciler = {
    observe: () => ({ counts: { due: 1 }, problems: [problem('Planned')] }),
    apply: async () => void steps.push('apply'),
    simulate: () => void steps.push('simulate'),
    describe: () => [{ action: 'keep', object }],
  };
  const [real, dry, preview] = [false, true, true].map((dryRun) => setUp(reconciler, { dryRun }));
  const results = [await real.run(), await dry.run(), await preview.loop.preview('a')];
  expect(steps).toEqual(['apply', 'simulate']);
  for (const { problems } of results) expect(problems).toEqual([problem('Planned')]);
  expect([real, dry, preview].map(({ sums }) => sums.get('due'))).toEqual([1, 1, 1]);
  expect(results[2].actions).toEqual([{ action: 'keep', object }]);
});

test('what apply says adds to the problems, replaces the counts, and the earliest recheck wins', async () => {
  const { run, sums } = setUp({
    observe: () => ({ counts: { due: 1 }, problems: [problem('Planned')], recheckAfterMs: 900 }),
    apply: async () => ({
      counts: { done: 1 },
      blocked: [undefined, { problem: problem('Refused'), retryAfterMs: 30 }],
    }),
  });
  expect(await run()).toEqual({
    type: 'requeue',
    afterMs: 30,
    problems: [problem('Planned'), problem('Refused')],
  });
  expect([sums.get('due'), sums.get('done')]).toEqual([0, 1]);
});

test('a key keeps its counts and state while it is not known, and loses them when it has gone', async () => {
  const script = [
    { counts: { n: 2 }, state: 'kept', dependsOn: ['x'] },
    new NotYet(50, ['y']),
    {},
    undefined,
  ];
  const { loop, run, sums, workers } = setUp({ observe: () => script.shift() });
  const seen = [];
  while (script.length > 0) {
    const { type } = await run();
    workers.enqueue.mockClear();
    for (const topic of ['x', 'y']) loop.wake(topic);
    seen.push([type, sums.get('n'), loop.states.get('a'), workers.enqueue.mock.calls.length]);
  }
  expect(seen).toEqual([
    ['done', 2, 'kept', 1],
    ['waiting', 2, 'kept', 1],
    ['done', 2, 'kept', 0],
    ['done', 0, undefined, 0],
  ]);
});

test.each([
  [500, 1],
  [409, 0],
])('after a write fails with %i, the key counts as due %i times', async (code, due) => {
  const error = new ApiError(code, 'no');
  const apply = vi
    .fn()
    .mockResolvedValueOnce({ counts: { done: 1 } })
    .mockRejectedValue(error);
  const { run, sums } = setUp({
    observe: () => ({ counts: { due: 1 } }),
    apply,
  });
  await run();
  await expect(run()).rejects.toBe(error);
  expect(sums.get('due')).toBe(due);
});

test('policies take turns on an object, and one that waits takes no worker', async () => {
  const [locks, write, steps] = [new ObjectLocks(), Promise.withResolvers(), []];
  const policy = (name) =>
    setUp(
      {
        locksObject: true,
        objectOf: () => object,
        observe: () => (steps.push(name), {}),
        apply: () => write.promise,
      },
      { locks },
    );
  const [first, second, third] = ['first', 'second', 'third'].map(policy);
  const writing = first.run();
  expect((await second.run()).type).toBe('waiting');
  const urgent = third.loop.runNow('a');
  await settle();
  expect([steps, second.workers.enqueue.mock.calls]).toEqual([['first'], []]);
  write.resolve();
  await Promise.all([writing, urgent]);
  expect([steps, second.workers.enqueue.mock.calls]).toEqual([['first', 'third'], [['a']]]);
});

test('a shutdown waits for work that a run has left under way', async () => {
  const [work, drained] = [Promise.withResolvers(), vi.fn()];
  const { loop, run } = setUp({
    observe: () => ({}),
    apply: async (_plan, _seen, one) => one.waitUntil(work.promise),
  });
  await run();
  void loop.drained().then(drained);
  await settle();
  expect(drained).not.toHaveBeenCalled();
  work.resolve();
  await settle();
  expect(drained).toHaveBeenCalled();
});

test('a key whose look fails counts as its reconciler says, unless the failure is an outdated write', async () => {
  const script = [undefined, new ApiError(409, 'no'), new ApiError(500, 'no')];
  function observe() {
    const error = script.shift();
    if (error) throw error;
    return { counts: { right: 1 } };
  }
  const { run, sums } = setUp({ observe, countsOnError: { wrong: 1 } });
  const seen = [];
  while (script.length > 0) {
    await run().catch(() => {});
    seen.push([sums.get('right'), sums.get('wrong')].join());
  }
  expect(seen).toEqual(['1,0', '1,0', '0,1']);
});
