import type { Clock } from '../clock.ts';

/** As client-go's default: ten a second, after a burst of a hundred. */
const GAP_MS = 100;
const BURST = 100;

/** Spaces out the retries of the queues that share it. */
export class RetryBudget {
  readonly #clock: Clock;
  #bookedAt = -Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Books one retry, and gives how long it must wait. */
  reserve(): number {
    const now = this.#clock.now();
    this.#bookedAt = Math.max(this.#bookedAt + GAP_MS, now - (BURST - 1) * GAP_MS);
    return Math.max(0, this.#bookedAt - now);
  }
}
