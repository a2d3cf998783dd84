import type { Clock } from '../clock.ts';

export interface DebounceOptions {
  /** Changes that come closer together than this are one burst, and share a run. */
  readonly quietMs: number;
  /** A burst that never pauses ends after this long. Default: `quietMs`. */
  readonly longestMs?: number;
  /** The least time between two runs of a key. Default 0. */
  readonly intervalMs?: number;
}

/** When the first and the last change of a burst came. */
export interface Burst {
  readonly first: number;
  readonly last: number;
}

export const NO_BURST: Burst = { first: -Infinity, last: -Infinity };

/** The burst after one more change. A change after a pause starts a new one. */
export function extendBurst({ first, last }: Burst, now: number, options: DebounceOptions): Burst {
  return { first: now - last < options.quietMs ? first : now, last: now };
}

export function endOfBurst({ first, last }: Burst, options: DebounceOptions): number {
  const { quietMs, longestMs = quietMs } = options;
  return Math.min(last + quietMs, first + longestMs);
}

/** Makes each key wait until its changes have paused. */
export class Debounce {
  readonly #clock: Pick<Clock, 'now'>;
  readonly #options: DebounceOptions;
  readonly #bursts = new Map<string, Burst>();
  readonly #notBefore = new Map<string, number>();

  constructor(clock: Pick<Clock, 'now'>, options: DebounceOptions) {
    this.#clock = clock;
    this.#options = options;
  }

  /** Notes a change, and gives the time until the key is due. */
  note(key: string): number {
    const now = this.#clock.now();
    this.#bursts.set(key, { first: this.#bursts.get(key)?.first ?? now, last: now });
    return this.#waitMs(key);
  }

  /** Gives the time until the key is due. If that is zero, its burst is over and it should run. */
  take(key: string): number {
    const waitMs = this.#waitMs(key);
    if (waitMs > 0) return waitMs;
    const { intervalMs } = this.#options;
    if (!this.#bursts.delete(key) || !intervalMs) return 0;
    const now = this.#clock.now();
    // They are in order of time, so those that are over come first.
    for (const [other, time] of this.#notBefore) {
      if (time > now) break;
      this.#notBefore.delete(other);
    }
    this.#notBefore.set(key, now + intervalMs);
    return 0;
  }

  #waitMs(key: string): number {
    const burst = this.#bursts.get(key);
    if (!burst) return 0;
    const dueAt = Math.max(endOfBurst(burst, this.#options), this.#notBefore.get(key) ?? -Infinity);
    return Math.max(0, dueAt - this.#clock.now());
  }
}
