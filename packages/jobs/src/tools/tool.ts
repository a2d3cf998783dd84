import type { Change, Remedy } from '../finding.ts';
import type { Job, Resource } from '../resource.ts';

/** How `fix` lets a plain Job change. `replace` is each tool's own way. */
export type Strategy = 'replace' | 'hook' | 'rename';

/** When a tool first creates an object. */
export interface Slot {
  /** The phase's place in the tool's order. */
  readonly phase: number;
  readonly wave: number;
  /** Orders the objects of one wave, where the tool runs them one at a time. */
  readonly turn?: string;
  /** False for what only a failure or an upgrade brings. */
  readonly onInstall: boolean;
  readonly description: string;
}

export interface Placed<Item> {
  readonly item: Item;
  readonly slot: Slot;
}

export interface DeletePolicy {
  readonly beforeCreation: boolean;
  readonly onSuccess: boolean;
  readonly onFailure: boolean;
}

/** How a tool treats a Job. */
export type Treatment =
  /** Applied like any other object. `update` says what happens when it exists already. */
  | { readonly as: 'plain'; readonly update: 'in-place' | 'replace' | 'recreate' }
  | { readonly as: 'hook'; readonly policy: DeletePolicy }
  /** Never run, or run only outside of a sync. */
  | { readonly as: 'aside' };

/** What the rules need to know of a deployment tool. */
export interface Tool {
  readonly name: string;
  /** Whether it brings back a deleted Job on its own. */
  readonly selfHeals: boolean;
  /** The runs of hooks that come with an apply of the plain objects. None if it has no hooks. */
  readonly runsAfterApply: readonly string[];
  /** What `fix` says after it changed something. */
  readonly afterword: string;
  /** Lets a plain Job take a change to an immutable field. */
  readonly recreation: Recreation;
  treatmentOf(job: Job): Treatment;
  /**
   * Undefined for an object that no install or upgrade creates. With `phase`, a copy that is
   * deleted again before that phase does not count.
   */
  slotOf(resource: Resource, phase?: number): Slot | undefined;
  /** Each run of a Job between which the tool may delete its inputs. None if it never does so. */
  slotsOf(job: Job): readonly Slot[];
  /** Why it has no slot, where that is not plain from its hook's events. */
  whySkipped(job: Job): string | undefined;
  /**
   * The runs that create the object as a hook; none for a plain object. A hook that is deleted on
   * success stays until the end of its run.
   */
  runsOf(resource: Resource): readonly string[];
  /** Set where the tool waits for this object only when asked to; names the way of asking. */
  waitsOnlyWith(resource: Resource): string | undefined;
  /** Runs a Job no later than `slot`, which is that of `waiter`. */
  advance(job: Job, slot: Slot, waiter: Resource): Remedy;
  /** Creates an object that a Job needs by `slot`, where that is safe for later syncs too. */
  advanceInput(input: Resource, slot: Slot): Remedy;
  /** Keeps a hook until the next sync replaces it. */
  keepHook(job: Job): readonly Change[];
}

export type Recreation =
  /** `latest` is the slot of the Job's earliest waiter, if the Job may move there. */
  | { readonly by: 'annotation'; changes(job: Job, latest: Slot | undefined): readonly Change[] }
  /** `changes` go with the new name. `otherwise` is the advice for a Job whose name must stay. */
  | { readonly by: 'name'; changes(job: Job): readonly Change[]; readonly otherwise: string };

export function compareSlots(a: Slot, b: Slot): number {
  const [first = '', second = ''] = [a.turn, b.turn];
  return a.phase - b.phase || a.wave - b.wave || Number(first > second) - Number(first < second);
}

/** Whether an object with the slot `own` exists by the slot `needed`. */
export function isInTime(own: Slot | undefined, needed: Slot): boolean {
  return own !== undefined && compareSlots(own, needed) <= 0;
}

/** The items that have a slot, the earliest first. */
export function inOrder<Item>(
  items: readonly Item[],
  slotOf: (item: Item) => Slot | undefined,
): Placed<Item>[] {
  return items
    .flatMap((item) => {
      const slot = slotOf(item);
      return slot ? [{ item, slot }] : [];
    })
    .toSorted((a, b) => compareSlots(a.slot, b.slot));
}
