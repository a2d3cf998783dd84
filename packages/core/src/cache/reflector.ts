import { ApiError, KindNotFoundError, missingRight } from '../client/api-error.ts';
import type { ListOptions, Reader } from '../client/reader.ts';
import { isVersionTooLarge } from '../client/transport.ts';
import { sleep, type Clock } from '../clock.ts';
import { keyOf, type KindRef } from '../objects/object.ts';
import { backoffMs } from '../queue/backoff.ts';
import { TimeSlice } from '../queue/time-slice.ts';
import { childController } from '../signals.ts';
import { EventFeed } from './event-feed.ts';
import { Comparison } from './history.ts';
import type { Projection } from './projection.ts';
import type { Store } from './store.ts';
import { runWatch } from './watch-request.ts';
import { WatchTimeout } from './watch-timeout.ts';

/** How a new view waits for a watch that is behind its list. */
const CATCH_UP = { pollMs: 20, longestMs: 5000 };
const WATCH_BACKOFF = { firstMs: 800, longestMs: 30_000, jitter: 0.25 };
/** A kind or a right that arrives must take effect soon, so waiting for one has a lower cap. */
export const ARRIVAL_BACKOFF = { ...WATCH_BACKOFF, longestMs: 5000 };
/** Bookmarks come every minute, so a longer silence means a half-open socket. */
const DEFAULT_IDLE_MS = 90_000;
/** A broken watch that is not open again within this time is failing. */
const RESUME_MS = 5000;
/** An API server that is starting refuses a watch or two. More in a row are about the kind. */
const LASTING_REFUSALS = 3;
/** A watch that fails for less than this, as over an API server restart, leaves `Ready` alone. */
export const TOLERATED_OUTAGE_MS = 10_000;
/** A restore fits in a longer gap between the end of one watch and the start of the next. */
const RENEW_MS = 2000;

/** Only a synced cache can show that an object is absent. */
export type SyncState =
  | { readonly type: 'syncing' }
  | { readonly type: 'synced' }
  | { readonly type: 'failing'; readonly error: unknown; readonly since: number };

const SYNCED: SyncState = { type: 'synced' };

export interface ReflectorOptions {
  readonly reader: Reader;
  readonly clock: Clock;
  readonly kind: KindRef;
  readonly scope: Pick<ListOptions, 'namespace' | 'labelSelector' | 'fieldSelector'>;
  /** It may change: call `reopen` then. */
  readonly projection: Pick<Projection, 'apply' | 'metadataOnly'>;
  readonly store: Store;
  /** Lists once and never watches. */
  readonly listOnly?: boolean | undefined;
  readonly idleMs?: number | undefined;
  /** `hasFlipped` is false for one more failure in a row. */
  readonly onState: (hasFlipped: boolean) => void;
  readonly onList: () => void;
  /** False while the store may hold what a restore has lost, and a list can be expected to tell. */
  readonly onTrust: (isTrusted: boolean) => void;
  /** A list contradicts the store. It must call `startOver`. */
  readonly onRestore: () => void;
}

/** The wait before asking again after the nth failure in a row. */
export function retryDelayMs(error: unknown, failures: number): number {
  return backoffMs(awaitsArrival(error) ? ARRIVAL_BACKOFF : WATCH_BACKOFF, failures);
}

/**
 * Keeps a store equal to the server: list, then watch from the list's version, for ever.
 *
 *   syncing --watch accepted--> synced --410 or version too large--> syncing, and list again
 *   a working watch breaks --> resume at once, still synced
 *   any other error --> failing --backoff--> resume from where the store stands
 *   failing --a new list, or a watch that works--> synced
 *
 * Any break may hide a restore of etcd, so a resumed watch has a list compared with its store.
 */
export class Reflector {
  state: SyncState = { type: 'syncing' };
  /** When the server last told anything. Opening a watch tells nothing. */
  heardAt: number;
  readonly #options: ReflectorOptions;
  readonly #slice: TimeSlice;
  readonly #timeout: WatchTimeout;
  #round: AbortController | undefined;
  #feed: EventFeed | undefined;
  /** Whether a watch has broken since the last complete list. */
  #isListDue = false;
  /** These count since the last watch that worked. */
  #failures = 0;
  #cuts = 0;
  #expiries = 0;
  #refusals = 0;
  /** Whether the API server keeps refusing the kind, so that no list can be expected. */
  #isRefused = false;

  constructor(options: ReflectorOptions) {
    this.#options = options;
    this.#slice = TimeSlice.of(options.clock);
    this.#timeout = new WatchTimeout(options.clock);
    this.heardAt = options.clock.now();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { store, clock, listOnly } = this.#options;
    while (!signal.aborted) {
      const round = (this.#round = childController(signal));
      try {
        const mustList = store.progress === '';
        if (mustList) await this.#list(round.signal, 'replace');
        if (listOnly) return this.#enter(SYNCED);
        await this.#watch(round.signal, mustList);
      } catch (error) {
        if (!round.signal.aborted) await sleep(clock, this.#recover(error), round.signal);
      } finally {
        round.abort();
      }
    }
  }

  /** The server's history went back: trusts no version, and lists again at once. */
  startOver(): void {
    this.#round?.abort();
    this.#options.store.forgetVersions();
    this.#forgetFailures();
    this.#setListDue(true);
    this.#enter({ type: 'syncing' });
  }

  /** Drops what was read for a narrower projection and is not yet stored, and resumes at once. */
  reopen(needsBodyNow: boolean): void {
    if (needsBodyNow || this.#feed?.hasBacklog) this.#round?.abort();
  }

  /** Projects the cached objects again, from a list. The watch goes on, and brings those that changed. */
  async reproject(signal: AbortSignal): Promise<void> {
    const { reader, kind, scope, projection, store, listOnly, clock } = this.#options;
    if (listOnly) return this.#list(signal, 'replace');
    const { metadataOnly } = projection;
    const unseen: string[] = [];
    for await (const page of reader.pages(kind, { ...scope, metadataOnly, signal })) {
      for (const item of page.items) {
        if (this.#slice.isSpent) await this.#slice.next();
        signal.throwIfAborted();
        const key = keyOf(item);
        const cached = store.objects.get(key)?.metadata.resourceVersion;
        if (cached === undefined) unseen.push(item.metadata.resourceVersion);
        else if (cached === item.metadata.resourceVersion) store.put(key, projection.apply(item));
      }
    }
    // A new view should start with what was made just before it, and only the watch may add that.
    const until = clock.now() + CATCH_UP.longestMs;
    const isBehind = (): boolean => unseen.some((version) => store.hasPassed(version) === false);
    while (isBehind() && clock.now() < until && !signal.aborted)
      await sleep(clock, CATCH_UP.pollMs, signal);
  }

  /** Gives the wait before the next try. */
  #recover(error: unknown): number {
    const { store, clock } = this.#options;
    if (isExpired(error) || error instanceof KindNotFoundError) store.startOver();
    this.#refusals = isFromApiServer(error) ? this.#refusals + 1 : 0;
    const since = this.state.type === 'failing' ? this.state.since : clock.now();
    this.#isRefused =
      this.#refusals >= LASTING_REFUSALS &&
      (awaitsArrival(error) || clock.now() - since >= TOLERATED_OUTAGE_MS);
    this.#setListDue(this.#isListDue);
    const isCut = !(error instanceof ApiError || error instanceof KindNotFoundError);
    if (isCut && this.state.type === 'synced' && this.#cuts++ === 0) return 0;
    this.#failures++;
    if (isExpired(error) && this.#expiries++ === 0) {
      this.#enter({ type: 'syncing' });
      return 0;
    }
    this.#enter({ type: 'failing', error, since });
    return retryDelayMs(error, this.#failures);
  }

  /** `compare` leaves newer objects to the resumed watch, which tells each step on the way to them. */
  async #list(signal: AbortSignal, mode: 'replace' | 'compare'): Promise<void> {
    const { reader, kind, scope, projection, store, clock, onList, onRestore } = this.#options;
    if (mode === 'replace') onList();
    const comparison = new Comparison(store.objects, store.reached);
    const { metadataOnly } = projection;
    let version = '';
    for await (const page of reader.pages(kind, { ...scope, metadataOnly, signal })) {
      for (const item of page.items) {
        if (this.#slice.isSpent) await this.#slice.next();
        const key = keyOf(item);
        const listed = item.metadata.resourceVersion;
        if (!signal.aborted && !comparison.agrees(key, listed)) onRestore();
        signal.throwIfAborted();
        const isCached = store.objects.get(key)?.metadata.resourceVersion === listed;
        if (mode === 'replace' || isCached) store.putListed(key, projection.apply(item));
      }
      version = page.resourceVersion;
      if (mode === 'replace') this.heardAt = clock.now();
    }
    if (!signal.aborted && !comparison.agreesAtEnd(version)) onRestore();
    signal.throwIfAborted();
    // Reached only after the last page: a part of a list proves no absence.
    for (const object of comparison.unlisted) store.removeUnlisted(object, version);
    if (mode === 'replace') store.reach(version);
    this.#setListDue(false);
  }

  async #watch(signal: AbortSignal, hasListed: boolean): Promise<void> {
    const {
      reader,
      kind,
      projection,
      store,
      scope,
      clock,
      idleMs = DEFAULT_IDLE_MS,
    } = this.#options;
    const feed = (this.#feed = new EventFeed(store, projection, this.#slice, signal));
    const attempt = childController(signal);
    const isResuming = this.#isListDue && this.state.type === 'synced';
    const isRenewal = !hasListed && !this.#isListDue;
    const cancelDoubt = isRenewal ? clock.after(RENEW_MS, () => this.#setListDue(true)) : undefined;
    let compared = Promise.resolve();
    try {
      await runWatch({
        reader,
        clock,
        kind,
        ...scope,
        metadataOnly: projection.metadataOnly,
        resourceVersion: store.progress,
        signal: attempt.signal,
        timeout: this.#timeout,
        openMs: isResuming ? Math.min(RESUME_MS, idleMs) : idleMs,
        idleMs,
        onOpen: () => {
          cancelDoubt?.();
          if (hasListed) this.#enter(SYNCED);
          if (!this.#isListDue) return;
          compared = this.#list(attempt.signal, 'compare').catch((error: unknown) =>
            attempt.abort(error),
          );
        },
        onEvent: (event) => {
          this.heardAt = clock.now();
          feed.push(event);
        },
        onTimeout: () => (this.heardAt = clock.now()),
        onWorking: () => {
          if (!this.#isListDue) this.#succeed();
          else void compared.then(() => (attempt.signal.aborted ? undefined : this.#succeed()));
        },
      });
      await compared;
      attempt.signal.throwIfAborted();
    } catch (error) {
      // A watch that this process ends has not broken.
      if (!signal.aborted) this.#setListDue(true);
      throw attempt.signal.aborted ? attempt.signal.reason : error;
    } finally {
      cancelDoubt?.();
      attempt.abort();
      await feed.drained;
    }
  }

  #setListDue(isDue: boolean): void {
    this.#isListDue = isDue;
    this.#options.onTrust(!isDue || this.#isRefused);
  }

  #forgetFailures(): void {
    this.#failures = this.#cuts = this.#expiries = this.#refusals = 0;
    this.#isRefused = false;
  }

  #succeed(): void {
    this.#forgetFailures();
    this.#enter(SYNCED);
  }

  #enter(state: SyncState): void {
    const hasFlipped = state.type !== this.state.type;
    if (!hasFlipped && state.type !== 'failing') return;
    this.state = state;
    this.#options.onState(hasFlipped);
  }
}

/** Whether a kind or a right is missing. */
function awaitsArrival(error: unknown): boolean {
  return error instanceof KindNotFoundError || missingRight(error) !== undefined;
}

function isExpired(error: unknown): boolean {
  return error instanceof ApiError && (error.code === 410 || isVersionTooLarge(error));
}

/** A load balancer's error page has no reason. */
function isFromApiServer(error: unknown): boolean {
  return error instanceof KindNotFoundError || (error instanceof ApiError && error.reason !== '');
}
