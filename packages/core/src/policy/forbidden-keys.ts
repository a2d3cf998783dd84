import type { Clock } from '../clock.ts';

/** How often one key tries a right that was missing. */
const PROBE_EVERY_MS = 3000;

interface Parked {
  readonly keys: Set<string>;
  probe?: string | undefined;
}

/** Parks the keys that lack a right. One of them probes for it, so that thousands need not. */
export class ForbiddenKeys {
  readonly #byRight = new Map<string, Parked>();
  readonly #clock: Clock;
  readonly #enqueue: (key: string) => void;
  #cancelProbe: (() => void) | undefined;

  constructor(clock: Clock, enqueue: (key: string) => void) {
    this.#clock = clock;
    this.#enqueue = enqueue;
  }

  /** A right that is missing now, and the same one each time. */
  get first(): string | undefined {
    return [...this.#byRight.keys()].toSorted()[0];
  }

  /** Records how a key's run ended: without `right`, or with nothing missing. */
  record(key: string, right: string | undefined): void {
    for (const [other, parked] of this.#byRight)
      if (other !== right) this.#leave(other, parked, key);
    if (right === undefined) return;
    const parked = this.#byRight.get(right) ?? { keys: new Set() };
    this.#byRight.set(right, parked);
    parked.keys.add(key);
    this.#cancelProbe ??= this.#clock.after(PROBE_EVERY_MS, () => this.#probe());
  }

  close(): void {
    this.#cancelProbe?.();
    this.#byRight.clear();
  }

  #leave(right: string, parked: Parked, key: string): void {
    if (!parked.keys.delete(key)) return;
    if (parked.keys.size === 0) this.#byRight.delete(right);
    // The others stay listed until each has got through, so that Ready does not flicker.
    if (parked.probe === key) for (const other of parked.keys) this.#enqueue(other);
  }

  #probe(): void {
    for (const parked of this.#byRight.values()) {
      // Keys take turns, so that one that never gets through holds up no other.
      const last = parked.probe;
      if (last !== undefined && parked.keys.delete(last)) parked.keys.add(last);
      [parked.probe] = parked.keys;
      if (parked.probe !== undefined) this.#enqueue(parked.probe);
    }
    this.#cancelProbe =
      this.#byRight.size > 0 ? this.#clock.after(PROBE_EVERY_MS, () => this.#probe()) : undefined;
  }
}
