import { groupOf, toKey, type ObjectRef } from '../objects/object.ts';

/** Lets the policies of one process take turns on an object, so that their writes never conflict. */
export class ObjectLocks {
  /** For each object that is locked, those that wait for it. */
  readonly #waiting = new Map<string, (() => void)[]>();

  /**
   * Gives what releases the lock. If another has it, this gives undefined and calls `onFree` at its
   * release, so that a worker need not wait for a write that hangs.
   */
  tryLock(object: ObjectRef, onFree: () => void): (() => void) | undefined {
    const id = `${groupOf(object.apiVersion)} ${object.kind} ${toKey(object.namespace, object.name)}`;
    const others = this.#waiting.get(id);
    if (others) return void others.push(onFree);
    const waiting: (() => void)[] = [];
    this.#waiting.set(id, waiting);
    return () => {
      this.#waiting.delete(id);
      for (const wake of waiting) wake();
    };
  }

  /** Waits for the lock, and holds it during `work`. */
  async withLock<T>(object: ObjectRef, work: () => Promise<T>): Promise<T> {
    const free = Promise.withResolvers<void>();
    const release = this.tryLock(object, free.resolve);
    return release ? work().finally(release) : free.promise.then(() => this.withLock(object, work));
  }
}
