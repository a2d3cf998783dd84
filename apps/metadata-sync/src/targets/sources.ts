import { compareVersions, keyOf, type Client, type Selected } from '@trueup/core';
import type { Source } from '../keys/rules.ts';

/**
 * A target may have been written by another replica, from a source newer than this cache's. One
 * live read of a source shows how new that can have been, for good, since only the leader writes.
 */
export class FreshSources {
  readonly #client: Client;
  readonly #sources: Selected<Source>;
  readonly #reads = new Map<string, Promise<Source>>();
  #hasSeenRemoval = false;

  constructor(client: Client, sources: Selected<Source>) {
    this.#client = client;
    this.#sources = sources;
    sources.watch.onChange((key, _before, after) => {
      if (!after) this.#reads.delete(key);
    });
  }

  /** Whether even a key that a target lacks may come from an old source. */
  get isDoubted(): boolean {
    return this.#hasSeenRemoval || this.#sources.watch.state.type !== 'synced';
  }

  /** Another replica has taken a key off a target, perhaps for a change that this cache lacks. */
  noteRemoval(): void {
    this.#hasSeenRemoval = true;
  }

  /** Whether this copy of a source is no older than the server's was when first asked. */
  async isFresh(source: Source): Promise<boolean> {
    const key = keyOf(source);
    const read = this.#reads.get(key) ?? this.#read(key);
    this.#reads.set(key, read);
    const live = await read;
    const order = compareVersions(source.metadata.resourceVersion, live.metadata.resourceVersion);
    if (order !== undefined && order >= 0) return true;
    if (source.derived.goal === live.derived.goal) return true;
    // Versions that are not numbers cannot tell which copy is the old one.
    if (order === undefined) this.#reads.delete(key);
    return false;
  }

  async #read(key: string): Promise<Source> {
    const { watch } = this.#sources;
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
