import { expect, test } from 'vitest';
import { recordingLog } from '../../test/support/connect.ts';
import { settle, VirtualClock } from '../../test/support/virtual-clock.ts';
import { ApiError, FencedError } from '../client/api-error.ts';
import { sleep } from '../clock.ts';
import { Controller } from './controller.ts';
import { RetryBudget } from './retry-budget.ts';

const DONE = { type: 'done' } as const;
const DOWN = new ApiError(500, 'failed calling webhook');

function setUp() {
  const clock = new VirtualClock();
  const retryBudget = new RetryBudget(clock);
  const log = recordingLog().log.child({}, { level: 'silent' });
  /** A controller whose keys all throw `error`, for as long as there is one. */
  const failing = (keys, error) => {
    const script: any = {
      error,
      runs: 0,
      run: () => (script.error ? Promise.reject(script.error) : DONE),
    };
    const reconcile = async (key, attempt) => {
      script.runs++;
      return script.run(key, attempt);
    };
    script.controller = new Controller({ clock, log, retryBudget, reconcile });
    for (let key = 0; key < keys; key++) script.controller.enqueue(String(key));
    script.controller.start();
    return script;
  };
  const live = async (ms) => {
    await settle();
    for (const end = clock.now() + ms; clock.now() < end; await settle())
      clock.advance(Math.min(clock.pending[0] ?? Infinity, end - clock.now()));
  };
  return { clock, failing, live };
}

test.for([
  [DOWN, 0],
  [new ApiError(409, 'changed'), 5],
] as const)(
  'controllers that fail with %s share ten retries a second',
  async ([error, routine]) => {
    const { failing, live } = setUp();
    const [a, b] = [failing(200, error), failing(200, error)];
    await live(20_000);
    expect(a.runs + b.runs - 400 * (1 + routine)).toSatisfy((count) => count > 290 && count <= 300);
    expect(Math.min(a.runs, b.runs) - 200 * (1 + routine)).toBeGreaterThan(90);
  },
);

test('one success brings back all keys, also those that back off for long', async () => {
  const { failing, live } = setUp();
  const script = failing(100, DOWN);
  await live(200_000);
  script.error = undefined;
  for (const runs = script.runs; script.runs === runs;) await live(100);
  await live(200);
  expect(script.controller.isSettled).toBe(true);
});

test('retries that hang leave workers for a live change', async () => {
  const { failing, live } = setUp();
  const script = failing(100, DOWN);
  await live(0);
  const hung: string[] = [];
  script.run = (key) => new Promise(() => hung.push(key));
  await live(10_000);
  script.controller.enqueue('live');
  await live(0);
  expect(hung.slice(12)).toEqual(['live']);
});

test('slow retries leave most workers to a long pass', async () => {
  const { clock, failing, live } = setUp();
  const script = failing(1000, DOWN);
  let firstTries = 0;
  script.run = async (_key, { failures }) => {
    if (failures === 0) firstTries++;
    await sleep(clock, 10_000);
    throw DOWN;
  };
  await live(100_000);
  expect(firstTries).toBeGreaterThan(10 * 12);
});

test("another controller's one retry waits for one turn, and a fenced write for none", async () => {
  const { failing, live } = setUp();
  failing(300, DOWN);
  await live(1000);
  const [other, fenced] = [failing(1, DOWN), failing(50, new FencedError('closed'))];
  await live(0);
  other.error = undefined;
  await live(5 + 10 + 20 + 40 + 80 + 160);
  expect([other.controller.isSettled, fenced.runs]).toEqual([true, 50 * 7]);
});

test('a stopped controller leaves no timer', async () => {
  const { clock, failing, live } = setUp();
  const { controller } = failing(300, DOWN);
  await live(1000);
  await controller.stop();
  expect(clock.pending).toEqual([]);
});
