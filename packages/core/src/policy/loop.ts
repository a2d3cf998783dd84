import { KeyIndex } from '../cache/key-index.ts';
import { isStale } from '../client/api-error.ts';
import { sleep, type Clock } from '../clock.ts';
import type { Logger } from '../log.ts';
import type { ObjectRef } from '../objects/object.ts';
import { Attempt } from '../queue/controller.ts';
import { Debounce } from '../queue/debounce.ts';
import type { ObjectLocks } from '../queue/object-locks.ts';
import type { Counted, CountSums } from './counts.ts';
import type { Preview } from './planned-action.ts';
import {
  NotYet,
  type Applied,
  type Plan,
  type Reconciler,
  type Run,
  type RunningReconciler,
} from './reconciler.ts';
import type { Outcome, Runnable, Workers } from './runnable.ts';

/** How often a command looks again at a key that waits. */
const POLL_MS = 20;
/** For a reconciler that names no keys. */
const ONLY_KEY = '';
/** The holder of a lock queues those that wait for it, so this is only a backstop. */
const LOCKED: Outcome = { type: 'waiting', afterMs: 5000 };

export interface LoopOptions {
  /** Undefined for work that belongs to no policy. */
  readonly policy?: ObjectRef;
  readonly clock: Clock;
  readonly log: Logger;
  readonly dryRun: boolean;
  readonly sums: CountSums;
  readonly locks: ObjectLocks;
}

/** Takes each key of one reconciler through observe, plan and apply, and keeps what it concludes. */
export class Loop<Observed, P extends Plan<State>, State>
  implements Runnable, RunningReconciler<P, State>
{
  readonly name: string;
  readonly concurrency: number | undefined;
  readonly states = new Map<string, State>();
  readonly #reconciler: Reconciler<Observed, P, State>;
  readonly #options: LoopOptions;
  readonly #debounce: Debounce | undefined;
  readonly #counts = new Map<string, Counted>();
  readonly #topics = new Map<string, readonly string[]>();
  readonly #dependents = new KeyIndex();
  readonly #background = new Set<Promise<void>>();
  #workers: Workers | undefined;

  constructor(reconciler: Reconciler<Observed, P, State>, options: LoopOptions) {
    this.name = reconciler.name;
    this.concurrency = reconciler.keys ? reconciler.concurrency : 1;
    this.#reconciler = reconciler;
    this.#options = options;
    this.#debounce = reconciler.debounce && new Debounce(options.clock, reconciler.debounce);
    reconciler.subscribe?.(this);
  }

  get isSettled(): boolean {
    return this.#workers?.isSettled ?? false;
  }

  attach(workers: Workers): void {
    this.#workers = workers;
  }

  enqueue(key = ONLY_KEY): void {
    if (this.#debounce) this.#workers?.enqueueAfter(key, this.#debounce.note(key));
    else this.#workers?.enqueue(key);
  }

  enqueueAfter(key: string, ms: number): void {
    this.#workers?.enqueueAfter(key, ms);
  }

  enqueueAll(): void {
    this.#workers?.enqueueAll();
  }

  wake(topic: string): void {
    for (const key of this.#dependents.get(topic)) this.enqueue(key);
  }

  keys(): Iterable<string> {
    return this.#reconciler.keys?.() ?? [ONLY_KEY];
  }

  objectOf(key: string): ObjectRef | undefined {
    return this.#reconciler.objectOf?.(key) ?? this.#options.policy;
  }

  async drained(): Promise<void> {
    await Promise.all(this.#background);
  }

  async reconcile(key: string, attempt: Attempt): Promise<Outcome> {
    const afterMs = this.#debounce?.take(key) ?? 0;
    if (afterMs > 0) return { type: 'waiting', afterMs };
    const object = this.#lockedBy(key);
    const release =
      object && this.#options.locks.tryLock(object, () => this.#workers?.enqueue(key));
    if (object && !release) return LOCKED;
    try {
      return await this.#run(this.#runOf(key, attempt));
    } catch (error) {
      if (!isStale(error)) this.#count(key, this.#reconciler.countsOnError);
      throw error;
    } finally {
      release?.();
    }
  }

  async runNow(key = ONLY_KEY): Promise<void> {
    const { locks, log } = this.#options;
    const object = this.#lockedBy(key);
    const run = (): Promise<Outcome> => this.#run(this.#runOf(key, new Attempt(log, key, 0)));
    await (object ? locks.withLock(object, run) : run());
  }

  async preview(key: string): Promise<Preview> {
    const settled = await this.#settle(key);
    const actions = settled && this.#reconciler.describe?.(settled.plan, settled.observed);
    return { actions: actions ?? [], problems: settled?.plan.problems ?? [] };
  }

  async planFor(key: string): Promise<P | undefined> {
    return (await this.#settle(key))?.plan;
  }

  async #run(run: Run<State>): Promise<Outcome> {
    const reconciler = this.#reconciler;
    const { key } = run;
    // Only a promise is awaited, so that no event comes between a look at the caches and its write.
    const looked = reconciler.observe(key, run);
    const observed = looked instanceof Promise ? await looked : looked;
    if (observed === undefined) return this.#forget(key);
    if (observed instanceof NotYet) return outcomeOf(this.#remember(key, observed));
    const plan = this.#remember(key, reconciler.plan(observed));
    try {
      const applied = this.#options.dryRun
        ? reconciler.simulate?.(plan, observed, run)
        : await reconciler.apply?.(plan, observed, run);
      if (applied?.state !== undefined) this.states.set(key, applied.state);
      const outcome = outcomeOf(plan, applied ?? undefined);
      if (outcome.type !== 'waiting') this.#count(key, applied?.counts ?? plan.counts);
      return outcome;
    } catch (error) {
      // An outdated write is tried again at once, and must not make the counts flicker.
      if (!isStale(error) || !this.#counts.has(key)) this.#count(key, plan.counts);
      throw error;
    }
  }

  async #settle(key: string): Promise<{ plan: P; observed: Observed } | undefined> {
    const { clock, log } = this.#options;
    for (; ; await sleep(clock, POLL_MS)) {
      const run = this.#runOf(key, new Attempt(log, key, 0));
      const observed = await this.#reconciler.observe(key, run);
      if (observed === undefined) return undefined;
      if (observed instanceof NotYet) continue;
      const plan = this.#remember(key, this.#reconciler.plan(observed));
      this.#count(key, plan.counts);
      if (plan.waitMs === undefined) return { plan, observed };
    }
  }

  #lockedBy(key: string): ObjectRef | undefined {
    return this.#reconciler.locksObject && !this.#options.dryRun ? this.objectOf(key) : undefined;
  }

  #runOf(key: string, attempt: Attempt): Run<State> {
    return new KeyRun(key, this.states.get(key), attempt, this.#background);
  }

  #remember<Remembered extends Plan<State>>(key: string, plan: Remembered): Remembered {
    const { state, dependsOn = [] } = plan;
    if (state !== undefined) this.states.set(key, state);
    this.#dependents.move(key, this.#topics.get(key) ?? [], dependsOn);
    if (dependsOn.length > 0) this.#topics.set(key, dependsOn);
    else this.#topics.delete(key);
    return plan;
  }

  #count(key: string, counts: Counted | undefined): void {
    if (!counts) return;
    this.#options.sums.replace(this.#counts.get(key), counts);
    this.#counts.set(key, counts);
  }

  #forget(key: string): Outcome {
    this.#remember(key, {});
    this.#options.sums.replace(this.#counts.get(key), undefined);
    this.#counts.delete(key);
    this.states.delete(key);
    return { type: 'done' };
  }
}

class KeyRun<State> implements Run<State> {
  readonly key: string;
  readonly state: State | undefined;
  readonly failures: number;
  readonly #attempt: Attempt;
  readonly #background: Set<Promise<void>>;

  constructor(
    key: string,
    state: State | undefined,
    attempt: Attempt,
    background: Set<Promise<void>>,
  ) {
    this.key = key;
    this.state = state;
    this.failures = attempt.failures;
    this.#attempt = attempt;
    this.#background = background;
  }

  get log(): Logger {
    return this.#attempt.log;
  }

  waitUntil(work: Promise<void>): void {
    this.#background.add(work);
    void work.finally(() => this.#background.delete(work));
  }
}

function outcomeOf(plan: Plan<unknown>, applied: Applied<unknown> = {}): Outcome {
  const blocked = applied.blocked?.filter((one) => one !== undefined) ?? [];
  const waitMs = Math.min(plan.waitMs ?? Infinity, applied.waitMs ?? Infinity);
  const afterMs = Math.min(
    waitMs,
    plan.recheckAfterMs ?? Infinity,
    applied.recheckAfterMs ?? Infinity,
    ...blocked.map(({ retryAfterMs }) => retryAfterMs),
  );
  if (waitMs < Infinity) return { type: 'waiting', afterMs };
  const problems = (plan.problems ?? []).concat(
    applied.problems ?? [],
    blocked.map(({ problem }) => problem),
  );
  return afterMs < Infinity ? { type: 'requeue', afterMs, problems } : { type: 'done', problems };
}
