import { isStale } from '../client/api-error.ts';
import type { Clock } from '../clock.ts';
import { isRoutine } from '../queue/retries.ts';

/** A lone key gets there by its count, in about 0.6 s. Among many, whose retries are rare, by time. */
const PATIENCE = { failures: 7, ms: 3000 };
/** Outdated writes are normal, so they get about 10 s. */
const PATIENCE_IF_STALE = { failures: 11, ms: 10_000 };

export interface FailedRun {
  readonly error: unknown;
  readonly startedAt: number;
  readonly earlierFailures: number;
}

/** Says when a key has failed often enough, or for long enough, to be a problem. */
export class LastingFailures {
  readonly #clock: Clock;
  readonly #report: (key: string, error: unknown) => void;
  readonly #byKey = new Map<string, { readonly since: number; cancel?: () => void }>();

  constructor(clock: Clock, report: (key: string, error: unknown) => void) {
    this.#clock = clock;
    this.#report = report;
  }

  /** A new run gives its own verdict. */
  started(key: string): void {
    this.#byKey.get(key)?.cancel?.();
  }

  failed(key: string, { error, startedAt, earlierFailures }: FailedRun): void {
    if (isRoutine(error, earlierFailures)) return;
    const patience = isStale(error) ? PATIENCE_IF_STALE : PATIENCE;
    const failing = this.#byKey.get(key) ?? { since: startedAt };
    this.#byKey.set(key, failing);
    const leftMs = failing.since + patience.ms - this.#clock.now();
    if (earlierFailures >= patience.failures || leftMs <= 0) this.#report(key, error);
    else failing.cancel = this.#clock.after(leftMs, () => this.#report(key, error));
  }

  /** The key's run has ended with a verdict. */
  forget(key: string): void {
    this.#byKey.delete(key);
  }

  close(): void {
    for (const { cancel } of this.#byKey.values()) cancel?.();
    this.#byKey.clear();
  }
}
