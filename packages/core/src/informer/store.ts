import { compareVersions, keyOf, type KubeObject } from '../objects/object.ts';
import type { Projection } from './projection.ts';

/** An add has no `before` and a delete no `after`. The two never differ in UID. */
export type ChangeListener<T = KubeObject> = (
  key: string,
  before: T | undefined,
  after: T | undefined,
) => void;

/** The cached objects of one list and watch. */
export class Store {
  readonly objects = new Map<string, KubeObject>();
  /** The version up to which the watch has told everything. Empty while a list is due. */
  progress = '';
  /** Versions taken from write responses, which the watch has yet to reach. */
  readonly #ahead = new Map<string, string>();
  readonly #onChange: ChangeListener;
  /** Where `progress` stood when a list last became due. */
  #reached = '';

  constructor(onChange: ChangeListener) {
    this.#onChange = onChange;
  }

  put(key: string, object: KubeObject): void {
    let before = this.objects.get(key);
    if (before && before.metadata.uid !== object.metadata.uid) {
      this.remove(key);
      before = undefined;
    }
    if (before?.metadata.resourceVersion === object.metadata.resourceVersion) return;
    this.objects.set(key, object);
    this.#onChange(key, before, object);
  }

  remove(key: string): void {
    const before = this.objects.get(key);
    if (this.objects.delete(key)) this.#onChange(key, before, undefined);
  }

  /** Takes a write's response ahead of its echo, unless the watch has already passed it. */
  accept(response: KubeObject, projection: Pick<Projection, 'apply'>): void {
    const key = keyOf(response);
    const version = response.metadata.resourceVersion;
    if ((compareVersions(version, this.#ahead.get(key) ?? this.progress) ?? 0) <= 0) return;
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
    const reached = this.progress || this.#reached;
    if (reached === '') return false;
    const order = compareVersions(version, reached);
    return order === undefined ? undefined : order <= 0;
  }

  /** A list is about to replace what the watch would have told. */
  startOver(): void {
    this.#reached = this.progress || this.#reached;
    this.progress = '';
    this.#ahead.clear();
  }

  /** The server is behind this store, as after a restore of etcd, so old versions prove nothing. */
  forgetVersions(): void {
    this.startOver();
    this.#reached = '';
  }
}
