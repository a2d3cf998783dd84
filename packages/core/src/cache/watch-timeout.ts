import type { Clock } from '../clock.ts';

const SHORTEST_USUAL_S = 300;
/** A break after a shorter silence is not taken for an idle timeout. */
const SHORTEST_IDLE_MS = 1500;
const MARGIN = 0.8;
const REMEMBERED_MS = 3_600_000;

/**
 * How long a watch asks the server to run. Bookmarks come once a minute and just before the end,
 * so behind a load balancer that cuts idle connections sooner, only a shorter watch ever gets one.
 */
export class WatchTimeout {
  readonly #clock: Clock;
  #lastSilenceMs = 0;
  #shortened: { readonly seconds: number; readonly until: number } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  nextSeconds(): number {
    if (this.#shortened && this.#clock.now() < this.#shortened.until)
      return this.#shortened.seconds;
    return Math.round(SHORTEST_USUAL_S * (1 + Math.random()));
  }

  /** A watch broke after this long a silence. Twice in a row, that is an idle timeout. */
  broke(silenceMs: number): void {
    const shorter = Math.min(silenceMs, this.#lastSilenceMs);
    const isAlike = shorter >= MARGIN * Math.max(silenceMs, this.#lastSilenceMs);
    this.#lastSilenceMs = silenceMs;
    if (!isAlike || shorter < SHORTEST_IDLE_MS) return;
    const seconds = Math.floor((MARGIN * shorter) / 1000);
    this.#shortened = { seconds, until: this.#clock.now() + REMEMBERED_MS };
  }

  /** The server ended a watch, as it was asked to. */
  ended(): void {
    this.#lastSilenceMs = 0;
  }
}
