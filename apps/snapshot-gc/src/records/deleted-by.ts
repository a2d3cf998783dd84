// Who deleted a record. The brake counts the app's own deletions as losses, and no one else's.
import { Listeners, type Clock } from '@trueup/core';
import type { PolicyContext } from '@trueup/core/policy';
import type { CountedPeriod } from '../holds/brake.ts';
import { fateOf, type Scope, type TrackedRecord } from './scope.ts';

/** Longer than a delete can take to land and to show in a working watch. */
const REMEMBERED_MS = 300_000;

type Context = Pick<PolicyContext<unknown>, 'clock' | 'isSynced'>;

/** The records that this process has lately tried to delete, for any policy. */
export class OwnDeletions {
  /** By UID, oldest first. */
  readonly #sentAt = new Map<string, number>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Gives a way to take it back, for a delete that is known to have had no effect. */
  add(uid: string): () => void {
    const now = this.#clock.now();
    for (const [old, sentAt] of this.#sentAt) {
      if (now - sentAt < REMEMBERED_MS) break;
      this.#sentAt.delete(old);
    }
    const wasSent = this.#sentAt.delete(uid);
    this.#sentAt.set(uid, now);
    return () => {
      if (!wasSent) this.#sentAt.delete(uid);
    };
  }

  has(uid: string): boolean {
    return this.#sentAt.has(uid);
  }
}

/** Tells of each record that has counted for a policy's brake, and that someone else deletes. */
export class ForeignDeletions {
  readonly listeners = new Listeners<[scope: Scope, period: CountedPeriod]>();
  /** By UID, the records that count no more. One may leave the selection before it is deleted. */
  readonly #former = new Map<string, { readonly scope: Scope; readonly period: CountedPeriod }>();
  readonly #context: Context;
  readonly #own: OwnDeletions;
  #isOpen = false;

  constructor(context: Context, own: OwnDeletions) {
    this.#context = context;
    this.#own = own;
    // A warm cache is read at once, and what it holds belongs to the first list too.
    queueMicrotask(() => (this.#isOpen = true));
  }

  /** Call it whenever an entry has been given an assessment, or dropped. */
  follow(entry: TrackedRecord): void {
    const { scope, countedSince: since } = entry;
    const counts = entry.assessment !== undefined && fateOf(entry) !== 'gone';
    if (counts === (since !== undefined) || (counts && entry.unsure)) return;
    const { uid } = entry.object.metadata;
    const date = this.#context.clock.date().getTime();
    if (since === undefined) {
      // What the first list shows may be older than any stored peak.
      const start = this.#isOpen && this.#context.isSynced() ? date : -Infinity;
      const former = this.#former.get(uid);
      entry.countedSince = former?.scope === scope ? former.period.since : start;
      this.#former.delete(uid);
    } else {
      entry.countedSince = undefined;
      this.#former.set(uid, { scope, period: { since, until: date } });
    }
  }

  /** A record has gone or is terminating, and its entry has been followed. */
  notice(uid: string): void {
    const former = this.#former.get(uid);
    this.#former.delete(uid);
    if (former && !this.#own.has(uid)) this.listeners.emit(former.scope, former.period);
  }
}
