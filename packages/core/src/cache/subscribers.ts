import { isDeepStrictEqual } from 'node:util';
import { keyOf, type KindRef, type KubeObject } from '../objects/object.ts';
import { project, type Projection } from './projection.ts';
import { SubscriberIndex } from './subscriber-index.ts';
import type { Subscriber } from './subscriber.ts';

/** From a cached object to the same with one derivation's result. */
type Derived = WeakMap<KubeObject, KubeObject>;

/**
 * The views that share one kind's cache. The cache keeps the union of their fields, and each
 * derivation's result for the objects that one of its views matches.
 */
export class Subscribers implements Pick<Projection, 'apply' | 'metadataOnly'> {
  /** Goes up whenever the cache has to keep more. */
  generation = 0;
  /** Whether metadata is enough for every view. */
  metadataOnly = true;
  /** The keys of the objects that were projected in an earlier generation, with that generation. */
  readonly outdated = new Map<string, number>();
  readonly #kind: KindRef;
  readonly #all = new Set<Subscriber>();
  readonly #derived = new Map<string, Derived>();
  /** By key, the views that hear of an object whether it matches or not. */
  readonly #followers = new Map<string, Set<Subscriber>>();
  #index = new SubscriberIndex([]);
  #union: Projection;

  constructor(kind: KindRef) {
    this.#kind = kind;
    this.#union = project(kind, []);
  }

  /** Adds a view if the cache already holds all that it needs. Gives whether it did. */
  join(subscriber: Subscriber): boolean {
    const complete = [...this.#all].filter(({ isComplete }) => isComplete);
    const kept = complete.flatMap(({ fields }) => fields);
    if (!project(this.#kind, kept).covers(subscriber.fields)) return false;
    if (subscriber.derive && !complete.some((one) => one.derivesFor(subscriber))) return false;
    subscriber.generation = 0;
    subscriber.isComplete = true;
    this.#all.add(subscriber);
    this.#rebuild();
    return true;
  }

  /** Adds views that need more. They see each of the `cached` keys once it is projected again. */
  widen(added: readonly Subscriber[], cached: Iterable<string>): void {
    for (const key of cached) if (!this.outdated.has(key)) this.outdated.set(key, this.generation);
    this.generation++;
    for (const subscriber of added) {
      subscriber.generation = this.generation;
      this.#all.add(subscriber);
    }
    this.#rebuild();
  }

  /** Marks the views that can now see every object. Gives whether there were any. */
  complete(): boolean {
    const oldest = this.outdated.values().reduce((a, b) => Math.min(a, b), this.generation);
    const done = [...this.#all].filter((one) => !one.isComplete && one.generation <= oldest);
    for (const subscriber of done) subscriber.isComplete = true;
    return done.length > 0;
  }

  /** Removes a view, and drops from the `cached` objects what only that view needed. */
  remove(subscriber: Subscriber, cached: Iterable<KubeObject>): void {
    const before = this.#union.id;
    this.#all.delete(subscriber);
    for (const [key, followers] of this.#followers)
      if (followers.delete(subscriber) && followers.size === 0) this.#followers.delete(key);
    this.#rebuild();
    const derived = this.#derivedFor(subscriber);
    const isStillDerived = !derived || this.#all.values().some((one) => one.derivesFor(subscriber));
    if (before === this.#union.id && isStillDerived) return;
    for (const object of cached) {
      const users = this.#usersOf(object).values();
      if (!users.some((one) => this.#derivedFor(one) === derived)) derived?.delete(object);
      this.#overwrite(object, this.#union.apply(object));
    }
  }

  *followedBy(subscriber: Subscriber): Generator<string> {
    for (const [key, followers] of this.#followers) if (followers.has(subscriber)) yield key;
  }

  follow(key: string, subscriber: Subscriber): void {
    this.#followers.set(key, (this.#followers.get(key) ?? new Set<Subscriber>()).add(subscriber));
  }

  apply(whole: KubeObject): KubeObject {
    const object = this.#union.apply(whole);
    if (this.#derived.size === 0) return object;
    for (const subscriber of this.#usersOf(object)) {
      const derived = this.#derivedFor(subscriber);
      if (derived && !derived.has(object))
        derived.set(object, { ...object, derived: subscriber.derive?.compute(whole) });
    }
    return object;
  }

  /** Whether a cached object has what a view needs. */
  isVisible(subscriber: Subscriber, key: string): boolean {
    if (subscriber.isComplete) return true;
    return (this.outdated.get(key) ?? this.generation) >= subscriber.generation;
  }

  /** A cached object with the view's own `derived`. */
  asSeenBy(subscriber: Subscriber, object: KubeObject): KubeObject {
    if (!subscriber.derive) return object;
    const seen = this.#derivedFor(subscriber)?.get(object);
    return seen ?? { ...object, derived: subscriber.derive.otherwise };
  }

  /** Tells of a change, but only the views that it concerns. */
  dispatch(key: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    const age = this.outdated.get(key) ?? Infinity;
    const concerned = this.#index.matching(after, new Set(this.#followers.get(key)));
    this.#index.matching(before, concerned);
    this.outdated.delete(key);
    if (!after) this.#followers.delete(key);
    for (const subscriber of concerned) {
      if (subscriber.changes.isEmpty) continue;
      const was =
        before && age >= subscriber.generation ? this.asSeenBy(subscriber, before) : undefined;
      const is = after && this.asSeenBy(subscriber, after);
      if (was || (is && subscriber.matches(is))) subscriber.changes.emit(key, was, is);
    }
  }

  /**
   * Takes another projection of a cached version. Gives false if the two disagree, as they can after
   * a restore of etcd. Otherwise the cached object gains the new fields in place, so that nothing
   * changes for the views that know it, and the others hear of it as new.
   */
  merge(key: string, cached: KubeObject, fresh: KubeObject): boolean {
    const concerned = [...this.#index.matching(cached, this.#usersOf(fresh))];
    const knowing = concerned.filter((one) => this.isVisible(one, key));
    const agrees = (one: Subscriber): boolean =>
      one.projection.isSame(this.asSeenBy(one, cached), this.asSeenBy(one, fresh));
    if (!knowing.every(agrees)) return false;
    const added = concerned.filter((one) => !this.isVisible(one, key));
    if (!this.outdated.delete(key) && isDeepStrictEqual(cached, fresh)) return true;
    for (const derived of this.#derived.values()) {
      const seen = derived.get(fresh);
      if (seen && !derived.has(cached)) derived.set(cached, seen);
    }
    this.#overwrite(cached, fresh);
    for (const one of added) one.changes.emit(key, undefined, this.asSeenBy(one, cached));
    return true;
  }

  #usersOf(object: KubeObject): Set<Subscriber> {
    const followers = this.#followers.size > 0 ? this.#followers.get(keyOf(object)) : undefined;
    return this.#index.matching(object, new Set(followers));
  }

  #derivedFor({ derive }: Subscriber): Derived | undefined {
    return derive && this.#derived.get(derive.id);
  }

  #overwrite(object: KubeObject, fields: KubeObject): void {
    const copies = this.#derived.values().map((derived) => derived.get(object));
    for (const copy of [object, ...copies]) {
      if (!copy) continue;
      for (const field of Object.keys(copy))
        if (field !== 'derived' && !(field in fields)) Reflect.deleteProperty(copy, field);
      Object.assign(copy, fields);
    }
  }

  #rebuild(): void {
    const all = [...this.#all];
    const fields = all.flatMap((one) => one.fields);
    this.#union = project(this.#kind, fields);
    this.#index = new SubscriberIndex(all);
    this.metadataOnly = all.every(({ projection }) => projection.metadataOnly);
    const ids = new Set(all.flatMap(({ derive }) => derive?.id ?? []));
    for (const id of this.#derived.keys()) if (!ids.has(id)) this.#derived.delete(id);
    for (const id of ids) if (!this.#derived.has(id)) this.#derived.set(id, new WeakMap());
  }
}
