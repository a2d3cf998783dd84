import { FencedError, isStale } from '../client/api-error.ts';
import { systemClock, type Clock } from '../clock.ts';
import { Failure, messageOf } from '../errors.ts';
import type { Logger } from '../log.ts';
import { Retries } from './retries.ts';
import { RetryBudget } from './retry-budget.ts';
import { TimeSlice } from './time-slice.ts';
import { WorkQueue, type Priority, type QueueObserver } from './work-queue.ts';

export const DEFAULT_CONCURRENCY = 16;

/** How a reconcile ended. To fail and be tried again with backoff, throw. */
export type Result =
  | { readonly type: 'done' }
  | { readonly type: 'requeue'; readonly afterMs: number }
  /** As `requeue`, but the work was put off, so the key's earlier failures still count. */
  | { readonly type: 'waiting'; readonly afterMs: number };

/** One run of a reconcile. */
export class Attempt {
  /** How many runs of this key have failed in a row before this one. */
  readonly failures: number;
  readonly #parent: Logger;
  readonly #key: string;
  #log: Logger | undefined;

  constructor(parent: Logger, key: string, failures: number) {
    this.#parent = parent;
    this.#key = key;
    this.failures = failures;
  }

  /** Adds the key and a reconcile id. Made on first use, since most runs log nothing. */
  get log(): Logger {
    this.#log ??= this.#parent.child({ key: this.#key, reconcileID: crypto.randomUUID() });
    return this.#log;
  }
}

export interface ControllerObserver extends QueueObserver {
  /** Returns what to call when the run has ended. */
  started(): (result: 'success' | 'requeue_after' | 'error') => void;
  /** Workers have come, or gone if negative. */
  workers(change: number): void;
}

export interface ControllerOptions {
  readonly reconcile: (key: string, attempt: Attempt) => Promise<Result>;
  readonly log: Logger;
  /** How many keys run at once. Default 16. */
  readonly concurrency?: number | undefined;
  readonly clock?: Clock | undefined;
  readonly observer?: ControllerObserver | undefined;
  /** Shared by controllers whose retries count together. Default: one of its own, of 10 a second. */
  readonly retryBudget?: RetryBudget | undefined;
  /** Called whenever nothing waits or runs any more. */
  readonly onIdle?: (() => void) | undefined;
}

/** Runs a reconcile function for queued keys. Keys may be queued before it starts. */
export class Controller {
  readonly #options: ControllerOptions;
  readonly #slice: TimeSlice;
  readonly #concurrency: number;
  readonly #queue: WorkQueue;
  readonly #retries: Retries;
  readonly #drained = Promise.withResolvers<void>();
  #phase: 'new' | 'running' | 'stopped' = 'new';
  #active = 0;
  #isScheduled = false;

  constructor(options: ControllerOptions) {
    this.#options = options;
    const clock = options.clock ?? systemClock;
    this.#slice = TimeSlice.of(clock);
    this.#concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
    this.#queue = new WorkQueue(clock, () => this.#schedule(), options.observer);
    this.#retries = new Retries({
      queue: this.#queue,
      clock,
      budget: options.retryBudget ?? new RetryBudget(clock),
      workers: this.#concurrency,
    });
  }

  /** Whether nothing waits, runs or is due for a retry after a failure. */
  get isSettled(): boolean {
    return this.#queue.size === 0 && this.#retries.isEmpty;
  }

  enqueue(key: string, priority?: Priority): void {
    this.#queue.add(key, priority);
  }

  /** Runs the key within `ms`. The earliest request wins, and any run of the key fulfils it. */
  enqueueAfter(key: string, ms: number): void {
    this.#queue.addAfter(key, ms);
  }

  start(): void {
    if (this.#phase !== 'new') return;
    this.#phase = 'running';
    this.#options.observer?.workers(this.#concurrency);
    this.#schedule();
  }

  /** Takes no more keys, and resolves when the running ones have ended. */
  stop(): Promise<void> {
    if (this.#phase === 'running') this.#options.observer?.workers(-this.#concurrency);
    this.#phase = 'stopped';
    this.#queue.close();
    this.#retries.close();
    if (this.#active === 0) this.#drained.resolve();
    return this.#drained.promise;
  }

  /** Never runs a key inside the caller, which may be halfway through an update of its caches. */
  #schedule(): void {
    if (this.#isScheduled || this.#phase !== 'running' || this.#active >= this.#concurrency) return;
    this.#isScheduled = true;
    this.#slice.schedule(this.#startNext);
  }

  readonly #startNext = (): void => {
    this.#isScheduled = false;
    const key = this.#queue.take();
    if (key === undefined) return;
    this.#active++;
    void this.#run(key).then(() => this.#finish(key));
    if (this.#queue.size > this.#active) this.#schedule();
  };

  async #run(key: string): Promise<void> {
    const { reconcile, log, observer } = this.#options;
    const attempt = new Attempt(log, key, this.#retries.started(key));
    const ended = observer?.started();
    try {
      const result = await reconcile(key, attempt);
      if (result.type === 'waiting') this.#retries.postponed(key);
      else this.#retries.succeeded(key);
      if (result.type !== 'done') this.#queue.addAfter(key, result.afterMs);
      ended?.(result.type === 'done' ? 'success' : 'requeue_after');
    } catch (error) {
      this.#retries.failed(key, error);
      if (this.#phase === 'running') logFailure(attempt, error);
      ended?.('error');
    }
  }

  #finish(key: string): void {
    this.#active--;
    this.#queue.done(key);
    if (this.#phase === 'stopped' && this.#active === 0) this.#drained.resolve();
    if (this.#queue.size === 0) this.#options.onIdle?.();
    else if (this.#queue.size > this.#active) this.#schedule();
  }
}

function logFailure({ log, failures }: Attempt, error: unknown): void {
  const message = 'reconcile failed and will be tried again';
  if (isStale(error) || error instanceof FencedError)
    log.debug({ cause: messageOf(error) }, message);
  else if (error instanceof Failure)
    log.warn({ cause: error.message, failures: failures + 1 }, message);
  else log.error({ err: error, failures: failures + 1 }, message);
}
