import type { Resource } from '../client/discovery.ts';
import type { Reader } from '../client/reader.ts';
import { sleep, type Clock } from '../clock.ts';
import { InvalidSpecError, messageOf } from '../errors.ts';
import type { Logger } from '../log.ts';
import type { KindRef, KubeObject } from '../objects/object.ts';
import { Listeners } from '../signals.ts';
import { Backfill } from './backfill.ts';
import { Reflector, retryDelayMs, type SyncState } from './reflector.ts';
import type { Shard } from './shard.ts';
import { Store } from './store.ts';
import type { Subscriber } from './subscriber.ts';
import { Subscribers } from './subscribers.ts';

export interface InformerOptions {
  readonly reader: Reader;
  readonly clock: Clock;
  readonly log: Logger;
  readonly kind: KindRef;
  /** Undefined means all. */
  readonly namespaces: readonly string[] | undefined;
  readonly labelSelector: string | undefined;
  readonly fieldSelector: string | undefined;
  readonly listOnly: boolean | undefined;
  readonly idleMs: number | undefined;
  readonly onRelist: () => void;
  readonly onRestore: () => void;
}

const WHOLE_CLUSTER = '';

/** The one cache of a kind: it finds the resource, then runs a shard for each namespace in scope. */
export class Informer {
  readonly options: InformerOptions;
  readonly subscribers: Subscribers;
  readonly backfill: Backfill;
  readonly stateChanges = new Listeners();
  readonly trustRegained = new Listeners();
  /** Undefined until the kind has been found. */
  resource: Resource | undefined;
  /** The worst state of any shard. */
  state: SyncState = { type: 'syncing' };
  hasSynced = false;
  readonly #shards = new Map<string, Shard>();
  readonly #untrusted = new Set<string>();
  readonly #startedAt: number;
  readonly #signal: AbortSignal;

  /** It does nothing until `run`, and stops when `signal` aborts. */
  constructor(options: InformerOptions, signal: AbortSignal) {
    this.options = options;
    this.#signal = signal;
    this.subscribers = new Subscribers(options.kind);
    this.backfill = new Backfill({
      subscribers: this.subscribers,
      clock: options.clock,
      signal,
      shards: () => [...this.#shards.values()],
    });
    this.#startedAt = options.clock.now();
  }

  async run(): Promise<void> {
    const signal = this.#signal;
    this.resource = await this.#resolve(signal);
    if (!this.resource) return;
    const scopes = (this.resource.namespaced ? this.options.namespaces : undefined) ?? [
      WHOLE_CLUSTER,
    ];
    for (const namespace of scopes) this.#shards.set(namespace, this.#createShard(namespace));
    await Promise.all([...this.#shards.values()].map((shard) => shard.reflector.run(signal)));
  }

  subscribe(subscriber: Subscriber): void {
    if (!this.subscribers.join(subscriber)) this.backfill.add(subscriber);
  }

  unsubscribe(subscriber: Subscriber): void {
    const cached = this.entries().map(([, object]) => object);
    this.subscribers.remove(subscriber, cached);
  }

  /** Lists everything again, and until then counts as never synced. */
  startOver(): void {
    this.hasSynced = false;
    for (const { reflector } of this.#shards.values()) reflector.startOver();
  }

  get isTrusted(): boolean {
    return this.#untrusted.size === 0;
  }

  /** The shard that would hold a key. Undefined if its namespace is not watched. */
  shardOf(key: string): Shard | undefined {
    return (
      this.#shards.get(WHOLE_CLUSTER) ??
      this.#shards.get(key.slice(0, Math.max(0, key.indexOf('/'))))
    );
  }

  *entries(): Generator<[string, KubeObject]> {
    for (const shard of this.#shards.values()) yield* shard.store.objects;
  }

  get size(): number {
    return [...this.#shards.values()].reduce((sum, shard) => sum + shard.store.objects.size, 0);
  }

  /** For how long the quietest shard has heard nothing. */
  get silenceMs(): number {
    const heard = [...this.#shards.values()].map((shard) => shard.reflector.heardAt);
    return this.options.clock.now() - (heard.length > 0 ? Math.min(...heard) : this.#startedAt);
  }

  /** Keeps a listener that throws from harming the watch, or another user's listeners. */
  isolate<Args extends unknown[]>(listener: (...args: Args) => void): (...args: Args) => void {
    return (...args) => {
      try {
        listener(...args);
      } catch (error) {
        const { log, kind } = this.options;
        log.error({ err: error, kind: kind.kind }, 'a watch listener failed');
      }
    };
  }

  async #resolve(signal: AbortSignal): Promise<Resource | undefined> {
    const { reader, kind, clock } = this.options;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return requireWatchable(await reader.discovery.resolve(kind));
      } catch (error) {
        if (signal.aborted) break;
        if (error instanceof InvalidSpecError) reader.discovery.forget(kind.apiVersion);
        this.#enter({ type: 'failing', error, since: this.#startedAt });
        await sleep(clock, retryDelayMs(error, failures), signal);
      }
    }
    return undefined;
  }

  #createShard(namespace: string): Shard {
    const { labelSelector, fieldSelector, onRelist } = this.options;
    const { subscribers, backfill } = this;
    const store = new Store(
      (key, before, after) => {
        subscribers.dispatch(key, before, after);
        backfill.noteChange();
      },
      (key, cached, fresh) => subscribers.merge(key, cached, fresh),
    );
    let lists = 0;
    const reflector = new Reflector({
      ...this.options,
      scope: { namespace: namespace || undefined, labelSelector, fieldSelector },
      store,
      projection: subscribers,
      onState: (hasFlipped) => {
        if (hasFlipped) backfill.noteState();
        this.#enter(this.#worstState(), hasFlipped);
      },
      onTrust: (isTrusted) => {
        if (!isTrusted) this.#untrusted.add(namespace);
        else if (this.#untrusted.delete(namespace) && this.isTrusted) this.trustRegained.emit();
      },
      onList: () => (lists++ > 0 ? onRelist() : undefined),
    });
    return { store, reflector };
  }

  #worstState(): SyncState {
    const states = [...this.#shards.values()].map((shard) => shard.reflector.state);
    const first = (type: SyncState['type']): SyncState | undefined =>
      states.find((state) => state.type === type);
    return first('failing') ?? first('syncing') ?? { type: 'synced' };
  }

  /** One shard's flip changes what `lookup` says, even while another's state stays the worst. */
  #enter(state: SyncState, hasShardFlipped = false): void {
    const before = this.state;
    this.state = state;
    this.hasSynced ||= state.type === 'synced';
    const isNews = describeState(before) !== describeState(state);
    if (isNews) this.#logStep(before, state);
    if (isNews || hasShardFlipped) this.stateChanges.emit();
  }

  #logStep(before: SyncState, state: SyncState): void {
    const { log, kind } = this.options;
    if (state.type === 'failing')
      log.warn({ kind: kind.kind, cause: messageOf(state.error) }, 'cannot watch');
    else if (before.type === 'failing') log.info({ kind: kind.kind }, 'watching again');
  }
}

function requireWatchable(resource: Resource): Resource {
  const { kind, apiVersion, verbs } = resource;
  if (verbs.length === 0 || (verbs.includes('list') && verbs.includes('watch'))) return resource;
  throw new InvalidSpecError(
    `${kind} in ${apiVersion} cannot be watched: the API server offers only ${verbs.join(', ')}`,
  );
}

/** Why a cache cannot be trusted, in words. */
export function describeState(state: SyncState): string {
  return state.type === 'failing' ? messageOf(state.error) : `the watch is ${state.type}`;
}
