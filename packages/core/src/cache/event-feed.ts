import type { WatchEvent } from '../client/watch-frames.ts';
import { keyOf, type KubeObject } from '../objects/object.ts';
import type { TimeSlice } from '../queue/time-slice.ts';
import type { Projection } from './projection.ts';
import type { Store } from './store.ts';

/**
 * Brings one watch's events to its store, in order. A listener may be slow, as when it evaluates a
 * costly expression, so events that come after the time slice is spent wait for the next one.
 */
export class EventFeed {
  /** Resolves when the store has had every event so far. */
  drained: Promise<void> = Promise.resolve();
  readonly #store: Store;
  readonly #projection: Pick<Projection, 'apply'>;
  readonly #slice: TimeSlice;
  readonly #signal: AbortSignal;
  /** Already projected, so that a backlog's memory does not follow object size. */
  readonly #waiting: WatchEvent[] = [];
  #isDraining = false;

  /** Events that still wait when `signal` aborts are dropped. */
  constructor(
    store: Store,
    projection: Pick<Projection, 'apply'>,
    slice: TimeSlice,
    signal: AbortSignal,
  ) {
    this.#store = store;
    this.#projection = projection;
    this.#slice = slice;
    this.#signal = signal;
  }

  /** Whether events wait that are already projected. */
  get hasBacklog(): boolean {
    return this.#isDraining;
  }

  push(event: WatchEvent): void {
    if (this.#signal.aborted) return;
    if (!this.#isDraining && !this.#slice.isSpent) return this.#apply(event, this.#project);
    const { type, object } = event;
    this.#waiting.push(type === 'BOOKMARK' ? event : { type, object: this.#project(object) });
    if (!this.#isDraining) this.drained = this.#drain();
  }

  readonly #project = (object: KubeObject): KubeObject => this.#projection.apply(object);

  async #drain(): Promise<void> {
    this.#isDraining = true;
    while (this.#waiting.length > 0) {
      for (const event of this.#waiting.splice(0)) {
        if (this.#slice.isSpent) await this.#slice.next();
        if (!this.#signal.aborted) this.#apply(event, (projected) => projected);
      }
    }
    this.#isDraining = false;
  }

  #apply({ type, object }: WatchEvent, project: (object: KubeObject) => KubeObject): void {
    const store = this.#store;
    const version = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return store.reach(version);
    const key = keyOf(object);
    const isEcho = store.objects.get(key)?.metadata.resourceVersion === version;
    if (!store.isOvertaken(key, version)) {
      if (type === 'DELETED') store.remove(key);
      else if (!isEcho) store.put(key, project(object));
    }
    store.progress = version;
  }
}
