import type { Clock } from '../clock.ts';

export const DEFAULT_MAX_IN_FLIGHT = 64;
/** Past the bound, for flows that have nothing in flight and whose last request was quick. */
const SPARE_SLOTS = 2;
const SLOW_MS = 500;
const WIDEN_EVERY_MS = 1000;
/** Slow requests show late that they are too many, so beside them the bound grows by one, and rarely. */
const WIDEN_BESIDE_SLOW_EVERY_MS = 5000;

/** The requests of one sender, such as a policy. Flows share the bound evenly. */
export class Flow {
  inFlight = 0;
  wasSlow = false;
  /** What starts each waiting request, oldest first. */
  readonly waiting = new Set<(slot: Slot) => void>();
}

/** Leave to have one request in flight. */
export interface Slot {
  readonly flow: Flow;
  readonly since: number;
  /** Set by a request that may be given up. */
  cancel?: () => void;
}

/**
 * Bounds the requests in flight to one API server. The bound halves when the server pushes back,
 * and grows again while it does not.
 */
export class InFlight {
  readonly #clock: Clock;
  readonly #widest: number;
  /** Oldest first. */
  readonly #slots = new Set<Slot>();
  /** Flows with a waiting request, in the order of their turns. */
  readonly #waiting = new Set<Flow>();
  #bound: number;
  #pauses = 0;
  #narrowedAt = -Infinity;
  #changedAt = -Infinity;
  #cancelWidening: (() => void) | undefined;

  constructor(clock: Clock, widest = DEFAULT_MAX_IN_FLIGHT) {
    this.#clock = clock;
    this.#widest = this.#bound = widest;
  }

  get bound(): number {
    return this.#bound;
  }

  /** Whether a request has been in flight for long, or is of a flow whose last one was. */
  get hasSlowRequests(): boolean {
    const now = this.#clock.now();
    return this.#slots.values().some(({ flow, since }) => flow.wasSlow || now - since >= SLOW_MS);
  }

  /** A slot, if there is one now. Give it back with `release`. */
  take(flow: Flow): Slot | undefined {
    return this.#hasRoomFor(flow) ? this.#occupy(flow) : undefined;
  }

  /** Calls back with a slot when it is the request's turn. Returns what gives up the wait. */
  wait(flow: Flow, start: (slot: Slot) => void): () => void {
    flow.waiting.add(start);
    this.#waiting.add(flow);
    return () => {
      flow.waiting.delete(start);
      if (flow.waiting.size === 0) this.#waiting.delete(flow);
    };
  }

  release(slot: Slot): void {
    this.#slots.delete(slot);
    slot.flow.inFlight--;
    slot.flow.wasSlow = this.#clock.now() - slot.since >= SLOW_MS;
    this.#startWaiting();
  }

  /** The server has turned this request away. Those that it turns away together count once. */
  throttled(slot: Slot): void {
    if (slot.since > this.#narrowedAt) this.narrow();
  }

  narrow(): void {
    this.#bound = Math.max(1, Math.floor(Math.min(this.#bound, this.#slots.size) / 2));
    this.#narrowedAt = this.#changedAt = this.#clock.now();
    this.#widenLater();
  }

  /** Gives up the requests past the bound that allow it. The newest go: they are least likely to have begun. */
  shed(): void {
    for (const slot of [...this.#slots].slice(this.#bound)) slot.cancel?.();
  }

  /** Starts no request until the returned function is called. */
  pause(): () => void {
    this.#pauses++;
    return () => {
      this.#pauses--;
      this.#startWaiting();
    };
  }

  close(): void {
    this.#cancelWidening?.();
  }

  #hasRoomFor(flow: Flow): boolean {
    const spare = flow.inFlight === 0 && !flow.wasSlow ? SPARE_SLOTS : 0;
    return this.#pauses === 0 && this.#slots.size < this.#bound + spare;
  }

  #occupy(flow: Flow): Slot {
    const slot = { flow, since: this.#clock.now() };
    this.#slots.add(slot);
    flow.inFlight++;
    return slot;
  }

  #startWaiting(): void {
    for (let flow = this.#nextFlow(); flow; flow = this.#nextFlow()) {
      const [start] = flow.waiting;
      this.#waiting.delete(flow);
      if (!start) continue;
      flow.waiting.delete(start);
      if (flow.waiting.size > 0) this.#waiting.add(flow);
      start(this.#occupy(flow));
    }
  }

  /** Of the flows that there is room for, the first with the fewest requests in flight. */
  #nextFlow(): Flow | undefined {
    let next: Flow | undefined;
    for (const flow of this.#waiting)
      if (flow.inFlight < (next?.inFlight ?? Infinity) && this.#hasRoomFor(flow)) next = flow;
    return next;
  }

  #widenLater(): void {
    this.#cancelWidening?.();
    if (this.#bound < this.#widest)
      this.#cancelWidening = this.#clock.after(WIDEN_EVERY_MS, () => this.#widen());
  }

  #widen(): void {
    const now = this.#clock.now();
    const isSlow = this.hasSlowRequests;
    if (this.#pauses === 0 && (!isSlow || now - this.#changedAt >= WIDEN_BESIDE_SLOW_EVERY_MS)) {
      this.#bound = Math.min(this.#widest, isSlow ? this.#bound + 1 : this.#bound * 2);
      this.#changedAt = now;
      this.#startWaiting();
    }
    this.#widenLater();
  }
}
