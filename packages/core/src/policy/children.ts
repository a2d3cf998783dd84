import { KeyIndex } from '../cache/key-index.ts';
import type { Lookup, Watch } from '../cache/watch.ts';
import type { Reader } from '../client/reader.ts';
import type { KubeObject } from '../objects/object.ts';
import type { LinkedSelection } from '../schema/selection.ts';
import { Listeners } from '../signals.ts';
import { firstStep, OWNER_FIELDS, ownerStep, type Pointer, type Step } from './pointers.ts';
import { Selected, type SelectOptions, type WatchMaker } from './selected.ts';

/** Where a child's link leads. Only `unlinked` says that it has no parent. */
export type Parent<P> =
  | { readonly type: 'linked'; readonly key: string; readonly object: P }
  | { readonly type: 'unlinked'; readonly why: 'no link' | 'parent absent' | 'parent not selected' }
  /** An expression failed: report the problem `ExpressionFailed` on the child. */
  | { readonly type: 'failed'; readonly message: string }
  | { readonly type: 'unknown'; readonly cause: string };

/** A change to a child itself. `before` and `after` are one object if its namespace changed. */
export interface ChildChange<T> {
  readonly before: T | undefined;
  readonly after: T | undefined;
}

/** The children, or one kind on the way from them to the parents. */
interface Level {
  readonly watch: Watch;
  readonly above: Watch;
  readonly step: Step;
  /** From a key above to the keys here that point at it. */
  index: KeyIndex;
}

type Look = (watch: Watch, key: string) => Lookup;
const fromCache: Look = (watch, key) => watch.lookup(key);

/** A selection of children, each linked to at most one selected parent. Both ways are indexed. */
export class Children<T extends KubeObject = KubeObject, P extends KubeObject = KubeObject> {
  readonly selected: Selected<T>;
  readonly #parents: Selected<P>;
  readonly #reader: Reader;
  readonly #levels: readonly Level[];
  readonly #childListeners = new Listeners<[key: string]>();
  readonly #parentListeners = new Listeners<[key: string, change: ChildChange<T> | undefined]>();

  constructor(
    tools: { makeWatch: WatchMaker; reader: Reader },
    selection: LinkedSelection,
    parents: Selected<P>,
    options: SelectOptions,
  ) {
    const { makeWatch, reader } = tools;
    const first = firstStep(selection, selection.link, `${options.at}.link`);
    this.selected = new Selected(makeWatch, selection, {
      ...options,
      fields: [...(options.fields ?? []), ...first.fields],
    });
    this.#parents = parents;
    this.#reader = reader;
    const via = (selection.link.owner?.via ?? []).map((kind) =>
      makeWatch({ ...kind, fields: OWNER_FIELDS }, options.need),
    );
    this.#levels = [this.selected.watch, ...via].map((watch, depth) => ({
      watch,
      above: via[depth] ?? parents.watch,
      step: depth === 0 ? first : ownerStep,
      index: new KeyIndex(),
    }));
    for (const [depth, level] of this.#levels.entries()) this.#follow(level, depth);
    parents.onRelevantChange((key) => this.#aboveChanged(this.#levels.length, key));
  }

  get watch(): Watch<T> {
    return this.selected.watch;
  }

  /** Hears a child's key when the child, its parent or anything between them has changed. */
  onChildAffected(listener: (childKey: string) => void): void {
    this.#childListeners.add(listener);
  }

  /** Hears a parent's key when its children may have changed, come or gone. It may not exist. */
  onParentAffected(
    listener: (parentKey: string, change: ChildChange<T> | undefined) => void,
  ): void {
    this.#parentListeners.add(listener);
  }

  /** From the caches. It does not ask whether the child itself is selected. */
  parentOf(child: T): Parent<P> {
    return this.#climb(child, 0, fromCache);
  }

  /** The same from live reads. Caches lag each other, so ask this before acting on `unlinked`. */
  async liveParentOf(child: T): Promise<Parent<P>> {
    const read = new Map<string, Lookup>();
    for (;;) {
      let next: { watch: Watch; key: string; id: string } | undefined;
      const parent = this.#climb(child, 0, (watch, key) => {
        const id = `${watch.kind.apiVersion} ${watch.kind.kind} ${key}`;
        const found = read.get(id) ?? watch.lookup(key);
        if (!read.has(id) && found.type !== 'unknown') next ??= { watch, key, id };
        return found;
      });
      if (!next) return parent;
      const { watch, key, id } = next;
      const object = await this.#reader.find(watch.refFor(key), {
        metadataOnly: watch.metadataOnly,
      });
      read.set(
        id,
        object ? { type: 'present', object: watch.project(object) } : { type: 'absent' },
      );
    }
  }

  /** The children that point at a parent's key, selected or not. `parentOf` has the last word. */
  candidatesOf(parentKey: string): Set<string> {
    return new Set(this.#below(this.#levels.length, parentKey));
  }

  #climb(object: KubeObject, depth: number, look: Look): Parent<P> {
    const level = this.#levels[depth];
    const pointers = level?.step.follow(object, level.above) ?? [];
    if ('failure' in pointers) return { type: 'failed', message: pointers.failure };
    let best: Parent<P> | undefined;
    for (const pointer of pointers) {
      const parent = level && this.#arrive(level.above, pointer, depth + 1, look);
      if (parent && parent.type !== 'unlinked') return parent;
      best ??= parent;
    }
    return best ?? { type: 'unlinked', why: 'no link' };
  }

  #arrive(watch: Watch, { key, uid }: Pointer, depth: number, look: Look): Parent<P> {
    // A cluster-scoped object cannot have a namespaced owner.
    if (watch.resource?.namespaced && !key.includes('/'))
      return { type: 'unlinked', why: 'no link' };
    const found = look(watch, key);
    if (found.type === 'unknown') return found;
    if (found.type === 'absent' || (uid !== undefined && found.object.metadata.uid !== uid)) {
      return { type: 'unlinked', why: 'parent absent' };
    }
    if (depth < this.#levels.length) return this.#climb(found.object, depth, look);
    const judged = this.#parents.judge(found.object as P);
    if (judged.type === 'selected') return { type: 'linked', key, object: judged.object };
    if (judged.type === 'unselected') return { type: 'unlinked', why: 'parent not selected' };
    return judged.type === 'failed'
      ? { type: 'failed', message: judged.message }
      : { type: 'unknown', cause: judged.cause };
  }

  #follow(level: Level, depth: number): void {
    let indexedFor = level.above.resource;
    const reindex = (): void => {
      indexedFor = level.above.resource;
      level.index = new KeyIndex();
      level.watch.replay((key, object) => level.index.move(key, [], keysAbove(level, object)));
    };
    reindex();
    // A key depends on whether its kind is namespaced, which is not known from the start.
    level.above.onState(() => (indexedFor === level.above.resource ? undefined : reindex()));
    (depth === 0 ? this.selected : level.watch).onChange((key, before, after) => {
      if (depth > 0 && level.watch.isSame(before, after)) return;
      const [was, is] = [keysAbove(level, before), keysAbove(level, after)];
      level.index.move(key, was, is);
      this.#aboveChanged(depth, key);
      if (this.#parentListeners.isEmpty) return;
      const change = depth === 0 ? ({ before, after } as ChildChange<T>) : undefined;
      this.#tellParents(depth + 1, new Set([...was, ...is]), change);
    });
  }

  /** The object with this key and depth has changed: tell of the children below it. */
  #aboveChanged(depth: number, key: string): void {
    const [children] = this.#levels;
    const mayHaveRivals =
      depth > 0 && children?.step === ownerStep && !this.#parentListeners.isEmpty;
    if (this.#childListeners.isEmpty && !mayHaveRivals) return;
    for (const childKey of this.#below(depth, key)) {
      this.#childListeners.emit(childKey);
      // With several owners, its own or those of a kind between, it may now belong to another.
      const owners = mayHaveRivals ? keysAbove(children, children.watch.get(childKey)) : [];
      if (this.#forks(1, owners)) this.#tellParents(1, owners);
    }
  }

  /** Whether the way up from these keys has more than one branch. */
  #forks(depth: number, keys: readonly string[]): boolean {
    const level = this.#levels[depth];
    const [key] = keys;
    if (!level || key === undefined || keys.length > 1) return keys.length > 1;
    return this.#forks(depth + 1, keysAbove(level, level.watch.get(key)));
  }

  #tellParents(depth: number, keys: Iterable<string>, change?: ChildChange<T>): void {
    const level = this.#levels[depth];
    for (const key of keys) {
      if (level) this.#tellParents(depth + 1, keysAbove(level, level.watch.get(key)), change);
      else this.#parentListeners.emit(key, change);
    }
  }

  *#below(depth: number, key: string): Generator<string> {
    const level = this.#levels[depth - 1];
    if (!level) yield key;
    else for (const lower of level.index.get(key)) yield* this.#below(depth - 1, lower);
  }
}

function keysAbove({ step, watch, above }: Level, object: KubeObject | undefined): string[] {
  const pointers = object && watch.matches(object) ? step.follow(object, above) : [];
  return 'failure' in pointers ? [] : pointers.map((pointer) => pointer.key);
}
