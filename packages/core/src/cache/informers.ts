import type { Reader } from '../client/reader.ts';
import { systemClock, type Clock } from '../clock.ts';
import type { Logger } from '../log.ts';
import type { KindRef, KubeObject } from '../objects/object.ts';
import { Listeners, onAbort } from '../signals.ts';
import { Informer, type InformerOptions } from './informer.ts';
import type { SyncState } from './reflector.ts';
import { Subscriber } from './subscriber.ts';
import type { View } from './view.ts';
import { Watch } from './watch.ts';

/** A view outlives its user by this long, so that an edited policy finds the cache warm. */
const LINGER_MS = 2000;

export interface InformersOptions {
  readonly reader: Reader;
  readonly log: Logger;
  readonly clock?: Clock | undefined;
  /** Watch only these; objects elsewhere are unknown. Default: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** List once and never watch, as a command does. Default false. */
  readonly listOnly?: boolean | undefined;
  /** A watch that is silent for this long is opened again. Default 90 s. */
  readonly idleMs?: number | undefined;
  readonly onRelist?: ((kind: KindRef) => void) | undefined;
}

interface Shared {
  readonly informer: Informer;
  readonly stop: AbortController;
  /** The views in use. */
  users: number;
  /** What cancels the end of each view that lingers. */
  readonly lingering: Set<() => void>;
}

/** One cluster's informers. All views of a kind share one, which runs while anyone uses it. */
export class Informers {
  readonly #options: InformersOptions;
  readonly #clock: Clock;
  readonly #shared = new Map<string, Shared>();
  readonly #restores = new Listeners();
  #closed = false;

  constructor(options: InformersOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
  }

  /** Starts or joins a watch, until `signal` aborts. Stopping it is no deletion. */
  watch<T extends KubeObject = KubeObject>(view: View, signal: AbortSignal): Watch<T> {
    const options = this.#optionsFor(view);
    const { kind, namespaces, labelSelector, fieldSelector } = options;
    const id = JSON.stringify([kind, namespaces, labelSelector, fieldSelector]);
    const subscriber = new Subscriber(view);
    if (this.#closed || signal.aborted)
      return new Watch(new Informer(options, signal), subscriber, signal);
    const shared = this.#shared.get(id) ?? this.#start(id, options);
    shared.users++;
    shared.informer.subscribe(subscriber);
    onAbort(signal, () => this.#release(id, shared, subscriber));
    return new Watch(shared.informer, subscriber, signal);
  }

  /**
   * Hears that the cluster's history went back, as after a restore of etcd. Every watch that is
   * still in use after the listeners is listed again, and its versions may then go back too.
   */
  onRestore(listener: () => void, signal?: AbortSignal): void {
    this.#restores.add(listener, signal);
  }

  /** Figures of each running informer, for metrics and progress. */
  stats(): { kind: KindRef; state: SyncState; size: number; silenceMs: number }[] {
    return [...this.#shared.values()].map(({ informer }) => ({
      kind: informer.options.kind,
      state: informer.state,
      size: informer.size,
      silenceMs: informer.silenceMs,
    }));
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#shared.keys()) this.#stop(id);
  }

  #optionsFor(view: View): InformerOptions {
    const { reader, log, namespaces, listOnly, idleMs, onRelist } = this.#options;
    const kind = { apiVersion: view.apiVersion, kind: view.kind };
    return {
      reader,
      log,
      listOnly,
      idleMs,
      kind,
      clock: this.#clock,
      namespaces: view.namespace === undefined ? (view.namespaces ?? namespaces) : [view.namespace],
      labelSelector: view.labelSelector || undefined,
      fieldSelector: view.fieldSelector || undefined,
      onRelist: () => onRelist?.(kind),
      onRestore: () => this.#startOver(kind),
    };
  }

  #startOver({ kind }: KindRef): void {
    this.#options.log.warn(
      { kind },
      'the cluster has gone back to an earlier state, as after a restore of etcd; listing everything again',
    );
    this.#restores.emit();
    for (const [id, { informer, users }] of this.#shared) {
      if (users === 0) this.#stop(id);
      else informer.startOver();
    }
  }

  #start(id: string, options: InformerOptions): Shared {
    const stop = new AbortController();
    const informer = new Informer(options, stop.signal);
    const shared: Shared = { informer, stop, users: 0, lingering: new Set() };
    this.#shared.set(id, shared);
    void informer.run();
    return shared;
  }

  #release(id: string, shared: Shared, subscriber: Subscriber): void {
    shared.users--;
    if (shared.stop.signal.aborted) return;
    const cancel = this.#clock.after(LINGER_MS, () => {
      shared.lingering.delete(cancel);
      if (shared.users + shared.lingering.size === 0) this.#stop(id);
      else shared.informer.unsubscribe(subscriber);
    });
    shared.lingering.add(cancel);
  }

  #stop(id: string): void {
    const shared = this.#shared.get(id);
    for (const cancel of shared?.lingering ?? []) cancel();
    shared?.stop.abort();
    this.#shared.delete(id);
  }
}
