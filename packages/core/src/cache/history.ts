// Pure: whether a list shows that the server has lost writes which a cache was told of.
import { compareVersions, type KubeObject } from '../objects/object.ts';

/** False if the two versions have no order. */
export function isNewer(version: string, than: string): boolean {
  return (compareVersions(version, than) ?? 0) > 0;
}

/**
 * One list, held against what a store knew before that list began. A restore of etcd reuses
 * resourceVersions, so a watch resumes after it with no error. Only the objects give it away.
 */
export class Comparison {
  readonly #unlisted: Map<string, KubeObject>;
  readonly #reached: string;

  /** Every change up to the version `reached` is in `cached`. */
  constructor(cached: ReadonlyMap<string, KubeObject>, reached: string) {
    this.#unlisted = new Map(cached);
    this.#reached = reached;
  }

  /** The cached objects that the list has not named. */
  get unlisted(): Iterable<KubeObject> {
    return this.#unlisted.values();
  }

  /** Takes a listed object. False if it went back, or has a change that should have been told. */
  agrees(key: string, version: string): boolean {
    const cached = this.#unlisted.get(key)?.metadata.resourceVersion ?? '';
    this.#unlisted.delete(key);
    if (this.#reached === '' || version === cached) return true;
    const isDue = (compareVersions(version, this.#reached) ?? 1) <= 0;
    return !isDue && !isNewer(cached, version);
  }

  /** Takes the version of the complete list. False if the server has not got as far as the store. */
  agreesAtEnd(version: string): boolean {
    if (this.#reached === '') return true;
    if (isNewer(this.#reached, version)) return false;
    return !this.#unlisted.values().some((one) => isNewer(one.metadata.resourceVersion, version));
  }
}
