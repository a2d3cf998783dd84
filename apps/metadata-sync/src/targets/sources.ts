import { compareVersions, keyOf } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { Client } from '@trueup/core/client';
import type { PolicyContext } from '@trueup/core/policy';
import type { Source } from '../keys/rules.ts';
import type { Spec } from '../policy.ts';
import type { PlannedBlock } from './plan.ts';
import type { Targets } from './targets.ts';
import { hasLostKey } from './view.ts';

/**
 * When a policy's sources changed, and whether its cache of them may be behind. Another replica
 * may have written a target from a newer source. One live read of each source settles that, since
 * no other replica writes while this one leads.
 */
export class SourceChanges {
  readonly #client: Client;
  readonly #watch: Watch<Source> | undefined;
  readonly #reads = new Map<string, Promise<Source>>();
  /** By target, when its source was seen to change. */
  readonly #changedAt = new Map<string, number>();
  /** Another replica has taken a key off a target, perhaps for a change that this cache lacks. */
  #hasSeenRemoval = false;

  constructor(context: PolicyContext<Spec>, { sources, kinds }: Targets) {
    this.#client = context.client;
    this.#watch = sources?.watch;
    this.#watch?.onChange((sourceKey, before, after) => {
      if (!after || !this.#watch?.matches(after)) this.#reads.delete(sourceKey);
      if (!before || !after || before.derived.goal === after.derived.goal) return;
      for (const key of context.isAtWork() ? kinds.flatMap((kind) => kind.linkedTo(sourceKey)) : [])
        if (!this.#changedAt.has(key)) this.#changedAt.set(key, context.clock.now());
    });
    for (const kind of kinds) {
      kind.watch.onChange((key, before, after) => {
        if (!after || !kind.watch.matches(after)) this.#changedAt.delete(kind.queueKey(key));
        else if (before && !context.isAtWork())
          this.#hasSeenRemoval ||= hasLostKey(context.policy.name, before, after);
      });
    }
  }

  /** Gives the time of the source's change once, if the target was waiting for one. */
  takeChangeTime(key: string): number | undefined {
    const time = this.#changedAt.get(key);
    this.#changedAt.delete(key);
    return time;
  }

  /** Whether one of these blocks could undo another replica's work, by a source that is out of date. */
  async isAnyOutdated(blocks: readonly PlannedBlock[]): Promise<boolean> {
    const watch = this.#watch;
    const isDoubted = this.#hasSeenRemoval || watch?.state.type !== 'synced';
    for (const { source, decisions } of blocks) {
      const undoes = decisions.some(
        (one) => one.isOwned && ['remove', 'change'].includes(one.step),
      );
      if (watch && source && (undoes || isDoubted) && !(await this.#isFresh(watch, source)))
        return true;
    }
    return false;
  }

  /** Whether this copy of a source is no older than the server's was when first asked. */
  async #isFresh(watch: Watch<Source>, source: Source): Promise<boolean> {
    const key = keyOf(source);
    const read = this.#reads.get(key) ?? this.#read(watch, key);
    this.#reads.set(key, read);
    const live = await read;
    const order = compareVersions(source.metadata.resourceVersion, live.metadata.resourceVersion);
    if ((order ?? -1) >= 0 || source.derived.goal === live.derived.goal) return true;
    // Versions that are not numbers cannot tell which copy is the old one.
    if (order === undefined) this.#reads.delete(key);
    return false;
  }

  async #read(watch: Watch<Source>, key: string): Promise<Source> {
    try {
      // A source that has gone is a 404, which is tried again like any outdated write.
      const live = await this.#client.get(watch.refFor(key), { metadataOnly: watch.metadataOnly });
      watch.accept(live);
      return watch.project(live);
    } catch (error) {
      this.#reads.delete(key);
      throw error;
    }
  }
}
