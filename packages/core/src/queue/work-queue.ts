import type { Clock } from '../clock.ts';

/** A live change goes ahead of everything that a full pass has queued. */
export type Priority = 'live' | 'backlog';

/** In the order in which they are served. Retries come after live changes, since they may be many. */
const LANES = ['live', 'retry', 'backlog'] as const;
type LaneName = (typeof LANES)[number];

export interface QueueObserver {
  added(): void;
  taken(waitedMs: number): void;
  dropped(count: number): void;
}

interface Waiting {
  readonly key: string;
  readonly since: number;
  readonly priority: LaneName;
}

/** First in, first out, without the cost of shifting a long array. */
class Lane {
  #incoming: Waiting[] = [];
  #outgoing: Waiting[] = [];

  push(item: Waiting): void {
    this.#incoming.push(item);
  }

  shift(): Waiting | undefined {
    if (this.#outgoing.length === 0 && this.#incoming.length > 0) {
      this.#outgoing = this.#incoming.toReversed();
      this.#incoming = [];
    }
    return this.#outgoing.pop();
  }
}

/** Keys that need work. A key waits at most once, and is never handed out twice at a time. */
export class WorkQueue {
  readonly #lanes = { live: new Lane(), retry: new Lane(), backlog: new Lane() };
  readonly #waiting = new Map<string, Waiting>();
  readonly #running = new Map<string, LaneName>();
  readonly #timers = new Map<string, { due: number; cancel: () => void }>();
  readonly #clock: Clock;
  readonly #onReady: () => void;
  readonly #observer: QueueObserver | undefined;
  #closed = false;

  /** `onReady` is called when there may be a key to take. */
  constructor(clock: Clock, onReady: () => void, observer?: QueueObserver) {
    this.#clock = clock;
    this.#onReady = onReady;
    this.#observer = observer;
  }

  /** Keys that wait or run. Delayed ones do not count. */
  get size(): number {
    return this.#waiting.size + this.#running.size;
  }

  add(key: string, priority: LaneName = 'live'): void {
    const before = this.#waiting.get(key);
    if (this.#closed || (before && LANES.indexOf(before.priority) <= LANES.indexOf(priority)))
      return;
    const item = { key, priority, since: before?.since ?? this.#clock.now() };
    this.#waiting.set(key, item);
    if (!before) this.#observer?.added();
    if (!this.#running.has(key)) this.#offer(item);
  }

  /** Adds the key within `ms`. The earliest request wins, and any run of the key fulfils it. */
  addAfter(key: string, ms: number, priority: LaneName = 'live'): void {
    const due = this.#clock.now() + ms;
    if (this.#closed || (this.#timers.get(key)?.due ?? Infinity) <= due) return;
    this.#cancelTimer(key);
    const cancel = this.#clock.after(ms, () => {
      this.#timers.delete(key);
      this.add(key, priority);
    });
    this.#timers.set(key, { due, cancel });
  }

  /** As `addAfter` for a running key, in the lane it came from: a failing backlog stays one. */
  retryAfter(key: string, ms: number): void {
    this.addAfter(key, ms, this.#running.get(key));
  }

  /** The next key, which is the caller's until it calls `done`. */
  take(): string | undefined {
    for (;;) {
      const { live, retry, backlog } = this.#lanes;
      const item = live.shift() ?? retry.shift() ?? backlog.shift();
      if (!item) return undefined;
      // A key that moved to an earlier lane has left its old place behind.
      if (this.#waiting.get(item.key) !== item) continue;
      this.#waiting.delete(item.key);
      this.#running.set(item.key, item.priority);
      this.#cancelTimer(item.key);
      this.#observer?.taken(this.#clock.now() - item.since);
      return item.key;
    }
  }

  done(key: string): void {
    this.#running.delete(key);
    const returned = this.#waiting.get(key);
    if (returned) this.#offer(returned);
  }

  /** Drops all that waits and takes no more. */
  close(): void {
    this.#closed = true;
    this.#observer?.dropped(this.#waiting.size);
    this.#waiting.clear();
    for (const key of this.#timers.keys()) this.#cancelTimer(key);
  }

  #offer(item: Waiting): void {
    this.#lanes[item.priority].push(item);
    this.#onReady();
  }

  #cancelTimer(key: string): void {
    this.#timers.get(key)?.cancel();
    this.#timers.delete(key);
  }
}
