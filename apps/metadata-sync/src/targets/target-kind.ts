import { childController, type KindRef } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { Children, Parent, PolicyContext, Selected } from '@trueup/core/policy';
import type { BlockPath } from '../keys/plan-block.ts';
import type { KeyRules, Source } from '../keys/rules.ts';
import { holdsPodLabels, holdsReplicaSetLabels } from '../keys/templates.ts';
import { kindId } from '../keys/workloads.ts';
import { OWN_METADATA, type Spec, type TargetSpec } from '../policy.ts';
import type { WrittenPath } from '../record/format.ts';
import { toQueueKey } from './queue-key.ts';
import { matchLedgers, targetDerivation, type Target } from './view.ts';

/** How a target stands with one entry of `targets`. */
export type Link =
  | Parent<Source>
  | { readonly type: 'unlinked'; readonly why: 'not selected' | 'its own source' | 'not listed' };

/** How one block stands with the policy. */
export interface Assignment {
  readonly link: Link;
  readonly allowRollout: boolean;
}

export interface TargetEntry {
  readonly spec: TargetSpec;
  readonly children: Children<Target, Source>;
}

export interface TargetKindOptions {
  readonly rules: KeyRules;
  /** Undefined for a policy that is being deleted, which links nothing. */
  readonly sources: Selected<Source> | undefined;
  /** Paths that the policy has written and now only prunes. */
  readonly pendingPrunes: readonly WrittenPath[];
  /** If not, an object may need work though it has neither a selected label nor a ledger. */
  readonly areLedgersWhole: boolean;
}

/** All of a policy's targets of one kind. An object has one queue key, however many entries select it. */
export class TargetKind {
  readonly id: string;
  readonly paths: readonly BlockPath[];
  readonly entries: readonly TargetEntry[];
  readonly watch: Watch<Target>;
  pendingPrunes: readonly WrittenPath[];
  readonly #life: AbortController;

  constructor(
    context: PolicyContext<Spec>,
    { apiVersion, kind }: KindRef,
    options: TargetKindOptions,
  ) {
    const { rules, sources } = options;
    const {
      name,
      spec: { targets, prune },
    } = context.policy;
    this.id = kindId({ apiVersion, kind });
    this.#life = childController(context.signal);
    this.pendingPrunes = options.pendingPrunes.filter((one) => kindId(one) === this.id);
    const specs = sources ? targets.filter((one) => kindId(one) === this.id) : [];
    const paths = [
      ...specs.flatMap((one) => one.paths),
      ...this.pendingPrunes.map((one) => one.path),
    ];
    this.paths = [...new Set(paths)].map((text) => ({ text, steps: text.split('.') }));
    const derive = targetDerivation({ apiVersion, kind }, this.paths, rules);
    this.entries = specs.flatMap((spec) => {
      const selecting = {
        at: `spec.targets[${targets.indexOf(spec)}]`,
        derive,
        skipUnselected: true,
      };
      return sources
        ? { spec, children: context.selectChildren<Target, Source>(spec, sources, selecting) }
        : [];
    });
    const match = [
      ...specs.map(({ selector = {} }) => ({ selector })),
      ...(prune ? matchLedgers({ apiVersion, kind }, this.paths, name) : []),
    ];
    const fields = this.entries.flatMap(({ children }) => children.watch.fields);
    const view = { apiVersion, kind, derive, fields, ...(options.areLedgersWhole && { match }) };
    // A kind that is only pruned may be gone, and its watch ends with the pruning.
    this.watch =
      specs.length > 0 ? context.watch(view) : context.watchWithoutWaiting(view, this.#life.signal);
    if (specs.length === 0) this.watch.onState(() => context.enqueueAll());
  }

  /** False once nothing is left to do for this kind. */
  get isActive(): boolean {
    return this.entries.length + this.pendingPrunes.length > 0;
  }

  /** Gives the paths that were being pruned. */
  endPruning(): readonly WrittenPath[] {
    const paths = this.pendingPrunes;
    this.pendingPrunes = [];
    this.#life.abort();
    return paths;
  }

  /** Hears the queue key of a target that has changed, or whose source has. */
  onAffected(listener: (queueKey: string) => void): void {
    const tell = (objectKey: string): void => listener(this.queueKey(objectKey));
    this.watch.onChange(tell);
    for (const { children } of this.entries) children.onChildAffected(tell);
  }

  /** The queue keys of the targets whose links may lead to this source. */
  linkedTo(sourceKey: string): string[] {
    const keys = this.entries.flatMap(({ children }) => [...children.candidatesOf(sourceKey)]);
    return keys.map((key) => this.queueKey(key));
  }

  queueKey(objectKey: string): string {
    return toQueueKey(this.id, objectKey);
  }

  /** Whether a path holds labels that others select on: in this target, or with none, in any of the kind. */
  isSelectable(target?: Target): boolean {
    const { kind } = this.watch;
    return this.paths.some(
      ({ text }, index) =>
        holdsPodLabels(kind, text, target?.derived.blocks[index]?.isPodTemplate ?? false) ||
        (target !== undefined && !target.derived.controller && holdsReplicaSetLabels(kind, text)),
    );
  }

  /** From the caches, one for each entry. */
  linksOf(target: Target): Link[] {
    return this.entries.map(
      ({ children }) => outside(children, target) ?? children.parentOf(target),
    );
  }

  /** As `linksOf`, but a source that seems to be missing is looked for on the server. */
  liveLinksOf(target: Target): Promise<Link[]> {
    return Promise.all(
      this.entries.map(async ({ children }) => {
        const link = outside(children, target);
        if (link) return link;
        const cached = children.parentOf(target);
        return cached.type === 'unlinked' ? children.liveParentOf(target) : cached;
      }),
    );
  }

  /** The first entry with this path that does not rule the target out decides. Undefined if none has it. */
  assign(target: Target, path: BlockPath, links: readonly Link[]): Assignment | undefined {
    let unlinked: Assignment | undefined;
    for (const [index, found] of links.entries()) {
      const spec = this.entries[index]?.spec;
      if (!spec?.paths.includes(path.text)) continue;
      const link = path.text === OWN_METADATA ? notItself(found, target) : found;
      const assignment = { link, allowRollout: spec.allowRollout };
      if (link.type !== 'unlinked') return assignment;
      // Pruning restarts pods only if every entry that could have written here allows that.
      if (!unlinked || !spec.allowRollout) unlinked = assignment;
    }
    const pending = this.pendingPrunes.find((one) => one.path === path.text);
    if (!pending) return unlinked;
    return { link: { type: 'unlinked', why: 'not listed' }, allowRollout: pending.allowRollout };
  }
}

function outside(children: TargetEntry['children'], target: Target): Link | undefined {
  const judged = children.selected.judge(target);
  if (judged.type === 'selected') return undefined;
  return judged.type === 'unselected' ? { type: 'unlinked', why: 'not selected' } : judged;
}

/** A source's metadata is never its own target. Its template may be. */
function notItself(link: Link, target: Target): Link {
  const isItself = link.type === 'linked' && link.object.metadata.uid === target.metadata.uid;
  return isItself ? { type: 'unlinked', why: 'its own source' } : link;
}
