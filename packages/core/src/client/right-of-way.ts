import type { Clock } from '../clock.ts';
import type { InFlight } from './in-flight.ts';

const PATIENCE_MS = 500;
/** Half of the time that a Lease's request has. The other half fits four rounds of shedding. */
const SHED_AFTER_MS = 2500;
const SHED_EVERY_MS = 600;

/**
 * Clears the way for one urgent request, since the server may count it against the same few seats
 * as the others. If it is turned away, or waits behind slow requests, no other starts. If that
 * does not help in time, writes in flight are given up.
 */
export class RightOfWay {
  readonly #inFlight: InFlight;
  readonly #clock: Clock;
  #cancelTimer: () => void;
  #resume: (() => void) | undefined;

  constructor(inFlight: InFlight, clock: Clock) {
    this.#inFlight = inFlight;
    this.#clock = clock;
    this.#cancelTimer = clock.after(PATIENCE_MS, () => {
      if (inFlight.hasSlowRequests) this.claim();
      this.#shedAfter(SHED_AFTER_MS - PATIENCE_MS);
    });
  }

  claim(): void {
    if (this.#resume) return;
    this.#resume = this.#inFlight.pause();
    this.#inFlight.narrow();
  }

  /** The urgent request has ended. */
  end(): void {
    this.#cancelTimer();
    this.#resume?.();
  }

  #shedAfter(ms: number): void {
    this.#cancelTimer = this.#clock.after(ms, () => {
      if (this.#inFlight.hasSlowRequests) {
        this.#resume ??= this.#inFlight.pause();
        this.#inFlight.narrow();
        this.#inFlight.shed();
      }
      this.#shedAfter(SHED_EVERY_MS);
    });
  }
}
