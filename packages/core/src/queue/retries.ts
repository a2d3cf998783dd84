import { FencedError, isStale } from '../client/api-error.ts';
import type { Clock } from '../clock.ts';
import { backoffMs } from './backoff.ts';
import type { RetryBudget } from './retry-budget.ts';
import type { WorkQueue } from './work-queue.ts';

const BACKOFF = { firstMs: 5, longestMs: 30_000 };
const ROUTINE_RETRIES = 5;
/** Retries that a recovered key grants outside the budget, so that recovery gathers speed. */
const GRANTS_PER_RECOVERY = 4;
/** The other workers stay free for live changes, however slowly the retries fail. */
const SHARE_OF_WORKERS = 0.75;
/** Nor may slow retries hold up a pass over keys that have had no try yet. */
const SHARE_WHILE_OTHERS_WAIT = 0.25;

/**
 * Whether a retry needs no budget. A fenced write sent nothing, and an outdated one is normal and
 * mends itself as the cache catches up.
 */
export function isRoutine(error: unknown, earlierFailures: number): boolean {
  return error instanceof FencedError || (isStale(error) && earlierFailures < ROUTINE_RETRIES);
}

export interface RetriesOptions {
  readonly queue: WorkQueue;
  readonly clock: Clock;
  readonly budget: RetryBudget;
  readonly workers: number;
}

/** One queue's failed keys. Each waits out its backoff, then its turn in the budget, and is queued again. */
export class Retries {
  readonly #options: RetriesOptions;
  readonly #failures = new Map<string, number>();
  /** With what cancels each key's timer. */
  readonly #backingOff = new Map<string, () => void>();
  /** In the order in which their backoff ended. */
  readonly #due = new Set<string>();
  /** Queued or running. */
  readonly #underWay = new Set<string>();
  #grants = 0;
  #cancelBooking: (() => void) | undefined;
  #isClosed = false;

  constructor(options: RetriesOptions) {
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#failures.size === 0;
  }

  /** Any run of a key stands for its retry. Gives how many runs have failed in a row before it. */
  started(key: string): number {
    this.#backingOff.get(key)?.();
    this.#backingOff.delete(key);
    this.#due.delete(key);
    return this.#failures.get(key) ?? 0;
  }

  failed(key: string, error: unknown): void {
    if (this.#isClosed) return;
    const { queue, clock } = this.#options;
    const earlier = this.#failures.get(key) ?? 0;
    const delayMs = backoffMs(BACKOFF, earlier + 1);
    this.#failures.set(key, earlier + 1);
    if (isRoutine(error, earlier)) queue.retryAfter(key, delayMs);
    else
      this.#backingOff.set(
        key,
        clock.after(delayMs, () => {
          this.#endBackoff(key);
          this.#release();
        }),
      );
    this.postponed(key);
  }

  /** The run neither failed nor succeeded. */
  postponed(key: string): void {
    if (this.#underWay.delete(key)) this.#release();
  }

  /** When a retry succeeds, whatever failed the others has probably ended too. */
  succeeded(key: string): void {
    this.#failures.delete(key);
    if (!this.#underWay.delete(key)) return;
    for (const other of this.#backingOff.keys()) this.#endBackoff(other);
    this.#grants = Math.min(this.#grants + GRANTS_PER_RECOVERY, this.#due.size);
    this.#release();
  }

  close(): void {
    this.#isClosed = true;
    this.#cancelBooking?.();
    for (const cancel of this.#backingOff.values()) cancel();
    this.#backingOff.clear();
    this.#due.clear();
  }

  #endBackoff(key: string): void {
    this.#backingOff.get(key)?.();
    this.#backingOff.delete(key);
    this.#due.add(key);
  }

  #release(): void {
    const { queue, workers } = this.#options;
    const share = queue.size > workers ? SHARE_WHILE_OTHERS_WAIT : SHARE_OF_WORKERS;
    const most = Math.max(1, Math.floor(workers * share));
    for (const key of this.#due) {
      if (this.#underWay.size >= most || !this.#takeGrant()) return;
      this.#due.delete(key);
      this.#underWay.add(key);
      queue.add(key, 'retry');
    }
  }

  /** A queue books one retry at a time, so queues that share a budget take turns. */
  #takeGrant(): boolean {
    if (this.#grants > 0) {
      this.#grants--;
      return true;
    }
    if (this.#cancelBooking) return false;
    const waitMs = this.#options.budget.reserve();
    if (waitMs === 0) return true;
    this.#cancelBooking = this.#options.clock.after(waitMs, () => {
      this.#cancelBooking = undefined;
      this.#grants++;
      this.#release();
    });
    return false;
  }
}
