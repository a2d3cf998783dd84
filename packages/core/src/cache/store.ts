import { isSameContent } from '../objects/fields.ts';
import { compareVersions, keyOf, type KubeObject } from '../objects/object.ts';
import { isNewer } from './history.ts';
import type { Projection } from './projection.ts';

/** An add has no `before` and a delete no `after`. The two never differ in UID. */
export type ChangeListener<T = KubeObject> = (
  key: string,
  before: T | undefined,
  after: T | undefined,
) => void;

/** Gives whether a second copy of a cached version brings no change. */
export type Merge = (key: string, cached: KubeObject, fresh: KubeObject) => boolean;

/** The cached objects of one list and watch. */
export class Store {
  readonly objects = new Map<string, KubeObject>();
  /** The version up to which the watch has told everything. Empty while a list is due. */
  progress = '';
  /** Versions taken from write responses, which the watch has yet to reach. */
  readonly #ahead = new Map<string, string>();
  readonly #onChange: ChangeListener;
  readonly #merge: Merge;
  /** Where `progress` stood when a list last became due. */
  #reached = '';

  constructor(onChange: ChangeListener, merge: Merge = (_key, a, b) => isSameContent(a, b)) {
    this.#merge = merge;
    this.#onChange = onChange;
  }

  /** The version up to which everything has been told, also while a list is due. Empty if none. */
  get reached(): string {
    return this.progress || this.#reached;
  }

  put(key: string, object: KubeObject): void {
    let before = this.objects.get(key);
    if (before && before.metadata.uid !== object.metadata.uid) {
      this.remove(key);
      before = undefined;
    }
    // After a restore of etcd, one version may have been given to two writes.
    const isSameVersion = before?.metadata.resourceVersion === object.metadata.resourceVersion;
    if (before && isSameVersion && this.#merge(key, before, object)) return;
    this.objects.set(key, object);
    this.#onChange(key, before, object);
  }

  remove(key: string): void {
    const before = this.objects.get(key);
    if (this.objects.delete(key)) this.#onChange(key, before, undefined);
  }

  /** Takes an object from a list, unless a response that came during the list is newer. */
  putListed(key: string, object: KubeObject): void {
    if (!isNewer(this.#ahead.get(key) ?? '', object.metadata.resourceVersion))
      this.put(key, object);
  }

  /** The complete list of this version lacks the object. No older event brings it back. */
  removeUnlisted(object: KubeObject, version: string): void {
    const key = keyOf(object);
    const cached = this.objects.get(key)?.metadata;
    if (cached?.uid !== object.metadata.uid) return;
    // It has left the watch's selector and come back.
    if (this.reached !== '' && isNewer(cached.resourceVersion, version)) return;
    if (isNewer(version, this.progress)) this.#ahead.set(key, version);
    this.remove(key);
  }

  /** Everything up to this version has been told, by a list or by the events before a bookmark. */
  reach(version: string): void {
    this.progress = version;
    for (const [key, ahead] of this.#ahead) if (!isNewer(ahead, version)) this.#ahead.delete(key);
  }

  /** Takes a write's response ahead of its echo, unless the watch has already passed it. */
  accept(response: KubeObject, projection: Pick<Projection, 'apply'>): void {
    const key = keyOf(response);
    const version = response.metadata.resourceVersion;
    // While a list is due, only a cached object has a version to go by.
    const cached = this.#reached && this.objects.get(key)?.metadata.resourceVersion;
    if (!isNewer(version, this.#ahead.get(key) ?? (this.progress || cached) ?? '')) return;
    const object = projection.apply(response);
    this.#ahead.set(key, version);
    this.put(key, object);
  }

  /** Whether an event is older than a response that was accepted, and must not replace it. */
  isOvertaken(key: string, version: string): boolean {
    const ahead = this.#ahead.get(key);
    if (ahead === undefined) return false;
    if ((compareVersions(version, ahead) ?? 0) < 0) return true;
    this.#ahead.delete(key);
    return false;
  }

  /** Whether every change up to this version has been told. Undefined if versions are not numbers. */
  hasPassed(version: string): boolean | undefined {
    const { reached } = this;
    if (reached === '') return false;
    const order = compareVersions(version, reached);
    return order === undefined ? undefined : order <= 0;
  }

  /** A list is about to replace what the watch would have told. */
  startOver(): void {
    this.#reached = this.reached;
    this.progress = '';
    this.#ahead.clear();
  }

  /** The server is behind this store, as after a restore of etcd, so old versions prove nothing. */
  forgetVersions(): void {
    this.startOver();
    this.#reached = '';
  }
}
