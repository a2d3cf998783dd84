import { onAbort, type Clock, type KindRef } from '@trueup/core';
import { Source, START_MS } from '../backing/source.ts';
import { remoteCause } from './causes.ts';
import type { RemoteCluster } from './cluster.ts';
import type { Connection } from './connection.ts';
import { RemoteView } from './view.ts';

/** How long a new connection may take to list, once it is known to lead to the same cluster. */
const LONGEST_HANDOVER_MS = 90_000;

/**
 * The backing objects of the cluster that a Secret leads to. When the kubeconfig changes, the old
 * watch goes on until the new one has synced, so that a new token breaks no absence.
 */
export class RemoteSource extends Source {
  readonly #cluster: RemoteCluster;
  readonly #kind: KindRef;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  #active: RemoteView | undefined;
  /** The view through the latest kubeconfig, and since when the active one has been outdated. */
  #next: { readonly view: RemoteView; readonly since: number } | undefined;

  constructor(cluster: RemoteCluster, kind: KindRef, clock: Clock, signal: AbortSignal) {
    super(clock);
    this.#cluster = cluster;
    this.#kind = kind;
    this.#clock = clock;
    this.#signal = signal;
    cluster.changes.add(() => this.#follow(), signal);
    this.#follow();
  }

  override explain(error: unknown): string {
    return remoteCause(error, `a read of ${this.#kind.kind}`);
  }

  /** A Secret that has changed or cannot be read, or another cluster, ends the current sight. */
  override async confirm(): Promise<void> {
    await Promise.all([this.#active?.confirm(), this.#cluster.refresh()]);
  }

  #follow(): void {
    const { link } = this.#cluster;
    if (link.type === 'open') {
      if (link !== (this.#next?.view ?? this.#active)?.link) this.#startNext(link);
      return this.#update();
    }
    this.#active?.close();
    this.#next?.view.close();
    this.#active = this.#next = this.identity = undefined;
    if (link.type === 'unusable') this.blind(link.cause);
    else this.restart();
  }

  #startNext(link: Connection): void {
    const now = this.#clock.now();
    const view = new RemoteView(this.#cluster, link, this.#kind, this.#clock, this.#signal);
    const since = this.#next?.since ?? now;
    this.#next?.view.close();
    this.#next = { view, since };
    view.changes.add((key) => (view === this.#active ? this.changes.emit(key) : undefined));
    view.sightChanges.add(() => this.#update(), view.signal);
    const recheck = (): void => (view === this.#next?.view ? this.#update() : undefined);
    for (const patienceMs of [START_MS, LONGEST_HANDOVER_MS])
      onAbort(view.signal, this.#clock.after(Math.max(0, since + patienceMs - now), recheck));
  }

  #update(): void {
    if (this.#next && !this.#canWaitFor(this.#next.view, this.#next.since)) {
      this.#active?.close();
      this.#active = this.#next.view;
      this.#next = undefined;
    }
    if (!this.#active) return;
    const { identity, sight } = this.#active;
    // An absence in one cluster says nothing of another.
    if (identity !== this.identity && this.sight.type === 'clear') this.restart();
    this.identity = identity;
    const isProvisional = this.#next !== undefined || this.#cluster.isUnconfirmed;
    this.enter(sight.type === 'clear' ? { ...sight, isProvisional } : sight);
  }

  /** Whether the active view still works, and the next one is on its way to the same cluster. */
  #canWaitFor({ sight, identity }: RemoteView, since: number): boolean {
    const isStarting = sight.type === 'blind' && sight.patientUntil > -Infinity;
    if (this.#active?.sight.type !== 'clear' || !isStarting) return false;
    const waitedMs = this.#clock.now() - since;
    if (identity === undefined) return waitedMs < START_MS;
    return identity === this.identity && waitedMs < LONGEST_HANDOVER_MS;
  }
}
