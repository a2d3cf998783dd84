import { sleep, type Clock } from '../clock.ts';
import { backoffMs } from '../queue/backoff.ts';
import { inParallel } from '../queue/parallel.ts';
import { childController, Listeners } from '../signals.ts';
import { ARRIVAL_BACKOFF, type SyncState } from './reflector.ts';
import type { Shard } from './shard.ts';
import type { Subscriber } from './subscriber.ts';
import type { Subscribers } from './subscribers.ts';

const LISTS_AT_ONCE = 8;
const SYNCING: SyncState = { type: 'syncing' };

export interface BackfillOptions {
  readonly subscribers: Subscribers;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly shards: () => readonly Shard[];
}

/**
 * Widens a running cache for views that need more than it keeps. The objects that are already
 * cached get the missing parts from a list, while the watch goes on serving the other views.
 */
export class Backfill {
  /** Hears when a view has become complete, or a list has failed. */
  readonly stateChanges = new Listeners();
  /** What the views that wait are told. */
  state = SYNCING;
  readonly #options: BackfillOptions;
  readonly #added: Subscriber[] = [];
  /** These end the lists under way, and the wait before the next. */
  #listing: AbortController | undefined;
  #waiting: AbortController | undefined;
  #isRunning = false;

  constructor(options: BackfillOptions) {
    this.#options = options;
  }

  /** Deferred, since the caller may be a listener in the middle of a change to the store. */
  add(subscriber: Subscriber): void {
    if (this.#added.push(subscriber) === 1) queueMicrotask(() => this.#widen());
  }

  /** An object that changed after the list comes by the watch, and may be the last one missing. */
  noteChange(): void {
    if (this.#options.subscribers.outdated.size === 0) this.#waiting?.abort();
  }

  /** A shard that has just synced can be listed. */
  noteState(): void {
    this.#waiting?.abort();
  }

  #widen(): void {
    const { subscribers } = this.#options;
    const shards = this.#options.shards();
    const wasMetadataOnly = subscribers.metadataOnly;
    const cached = shards.values().flatMap(({ store }) => store.objects.keys());
    subscribers.widen(this.#added.splice(0), cached);
    const needsBodyNow = wasMetadataOnly && !subscribers.metadataOnly;
    for (const { reflector } of shards) reflector.reopen(needsBodyNow);
    if (needsBodyNow) this.#listing?.abort();
    this.#waiting?.abort();
    if (!this.#isRunning) void this.#run();
  }

  async #run(): Promise<void> {
    const { subscribers, clock, signal } = this.#options;
    this.#isRunning = true;
    for (let rounds = 1; subscribers.outdated.size > 0 && !signal.aborted; rounds++) {
      const { generation } = subscribers;
      const before = this.state;
      this.state = await this.#list();
      if (subscribers.complete() || before.type !== this.state.type) this.stateChanges.emit();
      if (subscribers.outdated.size === 0 || generation !== subscribers.generation) continue;
      this.#waiting = childController(signal);
      await sleep(clock, backoffMs(ARRIVAL_BACKOFF, rounds), this.#waiting.signal);
      this.#waiting.abort();
    }
    this.#isRunning = false;
    this.state = SYNCING;
    if (subscribers.complete()) this.stateChanges.emit();
  }

  /** A shard that is not synced is left to its own next list, or to a later round. */
  async #list(): Promise<SyncState> {
    const { subscribers, clock, signal, shards } = this.#options;
    const listing = (this.#listing = childController(signal));
    const due = shards().filter(
      ({ store, reflector }) =>
        reflector.state.type === 'synced' &&
        store.objects.keys().some((key) => subscribers.outdated.has(key)),
    );
    try {
      await inParallel(due, LISTS_AT_ONCE, ({ reflector }) => reflector.reproject(listing.signal));
      return SYNCING;
    } catch (error) {
      if (listing.signal.aborted) return this.state;
      const since = this.state.type === 'failing' ? this.state.since : clock.now();
      return { type: 'failing', error, since };
    } finally {
      listing.abort();
    }
  }
}
