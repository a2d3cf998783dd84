import type { Clock } from '../clock.ts';

const SLICE_MS = 5;

/**
 * Work that never waits for I/O would starve probes, sockets and the Lease's timer. All such work
 * together gets a few milliseconds, and then the event loop turns.
 */
export class TimeSlice {
  static readonly #byClock = new WeakMap<Clock, TimeSlice>();
  readonly #clock: Clock;
  readonly #steps: (() => void)[] = [];
  #startedAt: number | undefined;
  #isTurnDue = false;

  private constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A process has one event loop, so all that runs on one clock shares one slice. */
  static of(clock: Clock): TimeSlice {
    const slice = TimeSlice.#byClock.get(clock) ?? new TimeSlice(clock);
    TimeSlice.#byClock.set(clock, slice);
    return slice;
  }

  /** Ask before each piece of a long loop: `if (slice.isSpent) await slice.next()`. */
  get isSpent(): boolean {
    const now = this.#clock.now();
    this.#startedAt ??= now;
    this.#awaitTurn();
    return now - this.#startedAt > SLICE_MS;
  }

  /** Resolves when there is time again, after those that asked earlier. */
  next(): Promise<void> {
    return new Promise((resolve) => this.schedule(resolve));
  }

  /** As `next`, with a callback. It never runs inside this call. */
  schedule(step: () => void): void {
    this.#steps.push(step);
    this.#awaitTurn();
  }

  #awaitTurn(): void {
    if (this.#isTurnDue) return;
    this.#isTurnDue = true;
    setImmediate(() => {
      this.#isTurnDue = false;
      this.#startedAt = undefined;
      this.#runStep();
    });
  }

  readonly #runStep = (): void => {
    if (this.#steps.length === 0 || this.isSpent) return;
    this.#steps.shift()?.();
    // A tick that a microtask asks for runs after all microtasks, so a step's awaits count as its time.
    queueMicrotask(() => process.nextTick(this.#runStep));
  };
}
