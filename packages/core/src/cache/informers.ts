import type { Reader } from '../client/reader.ts';
import { systemClock, type Clock } from '../clock.ts';
import type { Logger } from '../log.ts';
import type { FieldPath } from '../objects/fields.ts';
import type { KindRef, KubeObject } from '../objects/object.ts';
import { Listeners, onAbort } from '../signals.ts';
import { Informer, type InformerOptions } from './informer.ts';
import { project, type Derivation } from './projection.ts';
import type { SyncState } from './reflector.ts';
import { Watch } from './watch.ts';

/** An informer outlives its last user by this long, so that an edited policy finds it warm. */
const LINGER_MS = 2000;

/** What to watch, and what to keep of it. */
export interface View extends KindRef {
  /** Kept beside name, namespace, uid, resourceVersion and deletionTimestamp. Default: no more. */
  readonly fields?: readonly FieldPath[] | undefined;
  readonly derive?: Derivation | undefined;
  /** Watch only this namespace. Default: the namespaces of the Informers. */
  readonly namespace?: string | undefined;
  /** Applied by the server: an object that stops matching looks deleted. */
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
}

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
  users: number;
  cancelStop?: () => void;
}

/** One cluster's informers. Equal views share one, which runs while anyone uses it. */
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
    const { kind, projection, namespaces, labelSelector, fieldSelector } = options;
    const id = JSON.stringify([kind, projection.id, namespaces, labelSelector, fieldSelector]);
    if (this.#closed || signal.aborted) return new Watch(new Informer(options), signal);
    const shared = this.#shared.get(id) ?? this.#start(id, options);
    shared.users++;
    shared.cancelStop?.();
    onAbort(signal, () => {
      if (--shared.users > 0 || this.#closed) return;
      shared.cancelStop = this.#clock.after(LINGER_MS, () => this.#stop(id));
    });
    return new Watch(shared.informer, signal);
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
      projection: project(kind, view.fields ?? [], view.derive),
      namespaces: view.namespace === undefined ? namespaces : [view.namespace],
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
    const shared = { informer: new Informer(options), stop: new AbortController(), users: 0 };
    this.#shared.set(id, shared);
    void shared.informer.run(shared.stop.signal);
    return shared;
  }

  #stop(id: string): void {
    const shared = this.#shared.get(id);
    shared?.cancelStop?.();
    shared?.stop.abort();
    this.#shared.delete(id);
  }
}
