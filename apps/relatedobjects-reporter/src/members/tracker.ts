import { keyOf } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { History } from '../reports/format.ts';
import {
  appliedAt,
  appliedSince,
  authorOf,
  catchUp,
  firstSeen,
  isPastOf,
  later,
  type Appliers,
  type MemberVersion,
} from './history.ts';
import type { Marked } from './marks.ts';

/**
 * Follows each event of one kind. Present state is not enough: an edit and its revert leave the
 * digest as it was, and a status change may follow before any reconcile runs.
 */
export class Tracker {
  readonly #watch: Watch<Marked>;
  readonly #appliers: Appliers;
  /** Only for objects that have had an event. */
  readonly #live = new Map<string, History>();

  constructor(watch: Watch<Marked>, appliers: Appliers) {
    this.#watch = watch;
    this.#appliers = appliers;
    watch.onChange((key, before, after) => this.#follow(key, before, after));
  }

  /** Undefined if every version of the object counts as applied. */
  versionOf({ metadata: { uid, resourceVersion }, derived }: Marked): MemberVersion | undefined {
    // A kind that came after the watch was made may turn out to have no status subresource.
    const digest = this.#watch.resource?.hasStatus ? derived?.digest : undefined;
    const writers = derived?.writers;
    return digest || writers ? { uid, resourceVersion, digest, writers } : undefined;
  }

  historyOf(object: Marked, stored: History | undefined): History | undefined {
    const now = this.versionOf(object);
    if (!now) return undefined;
    const past = stored && isPastOf(stored, now) ? stored : undefined;
    const known = later(past, this.#live.get(keyOf(object)));
    return known ? catchUp(known, now, this.#appliers) : firstSeen(now, this.#appliers);
  }

  #follow(key: string, before: Marked | undefined, after: Marked | undefined): void {
    const [was, is] = [before, after].map((one) =>
      one && this.#watch.matches(one) ? this.versionOf(one) : undefined,
    );
    // What a list tells may have skipped versions.
    const isNextVersion = this.#watch.state.type === 'synced';
    const appliers = this.#appliers;
    if (!is) this.#live.delete(key);
    else if (!was) {
      // Of an object that enters the selection, it is not known whose write brought it in.
      if (isNextVersion && !(before && appliers)) this.#live.set(key, appliedAt(is));
    } else if (authorOf(was, is, appliers) === 'applier') {
      const since = was.resourceVersion;
      this.#live.set(key, isNextVersion ? appliedAt(is) : appliedSince(since, is, appliers));
    } else if (!this.#live.has(key)) this.#live.set(key, firstSeen(was, appliers));
  }
}
