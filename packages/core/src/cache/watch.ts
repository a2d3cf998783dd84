import type { Resource } from '../client/discovery.ts';
import {
  keyOf,
  splitKey,
  toKey,
  type KindRef,
  type KubeObject,
  type ObjectRef,
} from '../objects/object.ts';
import { TimeSlice } from '../queue/time-slice.ts';
import { Listeners } from '../signals.ts';
import { describeState, type Informer } from './informer.ts';
import { KeyIndex } from './key-index.ts';
import type { SyncState } from './reflector.ts';
import type { ChangeListener } from './store.ts';

/** What a cache knows of a key. `absent` may lag the server, so read live before you destroy. */
export type Lookup<T = KubeObject> =
  | { readonly type: 'present'; readonly object: T }
  | { readonly type: 'absent' }
  | { readonly type: 'unknown'; readonly cause: string };

/** One user's view of a shared informer. Its listeners and indexes end with its signal. */
export class Watch<T extends KubeObject = KubeObject> {
  readonly #informer: Informer;
  readonly #signal: AbortSignal;
  readonly #stateChanges = new Listeners();
  #replays = 0;

  constructor(informer: Informer, signal: AbortSignal) {
    this.#informer = informer;
    this.#signal = signal;
    informer.stateChanges.add(() => this.#stateChanges.emit(), signal);
  }

  get kind(): KindRef {
    return this.#informer.options.kind;
  }

  /** Undefined until the kind has been found. */
  get resource(): Resource | undefined {
    return this.#informer.resource;
  }

  get state(): SyncState {
    const { state } = this.#informer;
    return this.#replays > 0 && state.type === 'synced' ? { type: 'syncing' } : state;
  }

  /** Whether it has ever held a complete list. A restore of etcd makes it false again. */
  get hasSynced(): boolean {
    return this.#replays === 0 && this.#informer.hasSynced;
  }

  /**
   * False from a break of the watch until a list has shown that the server still has what is
   * cached, or the server keeps refusing the kind. Write nothing from the cache meanwhile.
   */
  get isTrusted(): boolean {
    return this.#informer.isTrusted;
  }

  /** Whether a metadata-only response is enough for `accept`. */
  get metadataOnly(): boolean {
    return this.#informer.options.projection.metadataOnly;
  }

  get size(): number {
    return this.#informer.size;
  }

  /** The key of a name. A cluster-scoped kind ignores the namespace. */
  keyFor(namespace: string | undefined, name: string): string {
    return toKey(this.resource?.namespaced === false ? undefined : namespace, name);
  }

  refFor(key: string): ObjectRef {
    return { apiVersion: this.kind.apiVersion, kind: this.kind.kind, ...splitKey(key) };
  }

  /** The cached object. Undefined proves nothing: use `lookup` to tell absent from unknown. */
  get(key: string): T | undefined {
    return this.#informer.shardOf(key)?.store.objects.get(key) as T | undefined;
  }

  lookup(key: string): Lookup<T> {
    const object = this.get(key);
    if (object) return { type: 'present', object };
    const shard = this.#informer.shardOf(key);
    if (!shard && this.resource) return { type: 'unknown', cause: 'its namespace is not watched' };
    const state = shard?.reflector.state ?? this.state;
    return state.type === 'synced'
      ? { type: 'absent' }
      : { type: 'unknown', cause: describeState(state) };
  }

  /**
   * Whether the cache has got as far as this version of a key, even if the watch fails now. If so,
   * and the key is not cached, that object was deleted. Undefined if versions are not numbers.
   */
  hasPassed(key: string, version: string): boolean | undefined {
    const shard = this.#informer.shardOf(key);
    return shard ? shard.store.hasPassed(version) : false;
  }

  entries(): IteratorObject<[string, T]> {
    return this.#informer.entries() as Generator<[string, T]>;
  }

  keys(): IteratorObject<string> {
    return this.entries().map(([key]) => key);
  }

  values(): IteratorObject<T> {
    return this.entries().map(([, object]) => object);
  }

  /** Hears of changes from now on. Objects that are already cached are not replayed. */
  onChange(listener: ChangeListener<T>): void {
    this.#informer.changes.add(this.#informer.isolate(listener as ChangeListener), this.#signal);
  }

  onState(listener: () => void): void {
    this.#stateChanges.add(this.#informer.isolate(listener), this.#signal);
  }

  /** Hears when `isTrusted` is true again. */
  onTrusted(listener: () => void): void {
    this.#informer.trustRegained.add(this.#informer.isolate(listener), this.#signal);
  }

  /**
   * Visits each cached object without holding up the event loop, for a visit that evaluates an
   * expression. Until the last one, this view of the watch is `syncing`.
   */
  replay(visit: (key: string, object: T) => void): void {
    void this.#replay(this.#informer.isolate(visit));
  }

  /** An index that is up to date for every listener added after it. */
  index(valuesOf: (object: T) => readonly string[]): Pick<KeyIndex, 'get'> {
    const index = new KeyIndex();
    for (const [key, object] of this.entries()) index.move(key, [], valuesOf(object));
    this.onChange((key, before, after) =>
      index.move(key, before ? valuesOf(before) : [], after ? valuesOf(after) : []),
    );
    return index;
  }

  /** Cuts an object that was read live down to what this cache would hold. */
  project(object: KubeObject): T {
    return this.#informer.options.projection.apply(object) as T;
  }

  /**
   * Caches a write's response at once, so that the next reconcile does not repeat the write.
   * The object must match the watch's selectors, and be whole unless the watch is `metadataOnly`.
   */
  accept(response: KubeObject): void {
    const { projection } = this.#informer.options;
    this.#informer.shardOf(keyOf(response))?.store.accept(response, projection);
  }

  /** Resolves once the watch is synced or failing, or its signal aborts. */
  async settled(): Promise<SyncState> {
    await this.#stateChanges.until(() => this.state.type !== 'syncing', this.#signal);
    return this.state;
  }

  async #replay(visit: (key: string, object: T) => void): Promise<void> {
    const slice = TimeSlice.of(this.#informer.options.clock);
    let hasWaited = false;
    this.#replays++;
    for (const key of this.keys()) {
      if (slice.isSpent) {
        hasWaited = true;
        await slice.next();
      }
      if (this.#signal.aborted) return;
      const object = this.get(key);
      if (object) visit(key, object);
    }
    this.#replays--;
    if (hasWaited) this.#stateChanges.emit();
  }
}
