import {
  childController,
  type Children,
  type Informers,
  type KindRef,
  type Parent,
  type PolicyContext,
  type Selected,
  type Watch,
} from '@trueup/core';
import type { KeyRules, Source } from '../keys/rules.ts';
import type { BlockPath } from '../plan.ts';
import { OWN_METADATA, type Spec, type TargetSpec } from '../policy.ts';
import type { WrittenPath } from '../state/record-format.ts';
import { toQueueKey } from './queue-key.ts';
import { holdsPodLabels, holdsReplicaSetLabels } from './templates.ts';
import { fieldsReadBy, targetDerivation, type Target } from './view.ts';
import { kindId } from './workloads.ts';

/** How a target stands with one entry of `targets`. */
export type Link =
  | Parent<Source>
  | { readonly type: 'unlinked'; readonly why: 'not selected' | 'its own source' | 'not listed' };

/** How one block stands with the policy. */
export interface Assignment {
  readonly link: Link;
  readonly allowRollout: boolean;
}

export interface Entry {
  readonly spec: TargetSpec;
  readonly children: Children<Target, Source>;
}

export interface TargetKindOptions {
  readonly context: PolicyContext<Spec>;
  readonly informers: Informers;
  readonly rules: KeyRules;
  /** Undefined for a policy that is being deleted, which links nothing. */
  readonly sources: Selected<Source> | undefined;
  /** Paths that the policy has written and now only prunes. */
  readonly leftovers: readonly WrittenPath[];
}

/** All of a policy's targets of one kind. An object has one queue key, however many entries select it. */
export class TargetKind {
  readonly id: string;
  readonly paths: readonly BlockPath[];
  readonly entries: readonly Entry[];
  readonly watch: Watch<Target>;
  #leftovers: readonly WrittenPath[];
  readonly #life: AbortController;

  constructor({ apiVersion, kind }: KindRef, options: TargetKindOptions) {
    const { context, informers, rules, sources } = options;
    this.id = kindId({ apiVersion, kind });
    this.#life = childController(context.signal);
    this.#leftovers = options.leftovers.filter((one) => kindId(one) === this.id);
    const all = context.policy.spec.targets;
    const specs = sources ? all.filter((one) => kindId(one) === this.id) : [];
    const paths = [...specs.flatMap((one) => one.paths), ...this.#leftovers.map((one) => one.path)];
    this.paths = [...new Set(paths)].map((text) => ({ text, steps: text.split('.') }));
    const derive = targetDerivation({ apiVersion, kind }, this.paths, rules);
    const view = { fields: fieldsReadBy(specs), derive };
    this.entries = specs.flatMap((spec) => {
      const at = `spec.targets[${all.indexOf(spec)}]`;
      if (!sources) return [];
      return {
        spec,
        children: context.selectChildren<Target, Source>(spec, sources, { at, ...view }),
      };
    });
    // A kind that is only pruned may be gone, and its watch ends with the pruning.
    this.watch =
      this.entries[0]?.children.watch ??
      informers.watch({ apiVersion, kind, ...view }, this.#life.signal);
  }

  get leftovers(): readonly WrittenPath[] {
    return this.#leftovers;
  }

  /** False once nothing is left to do for this kind. */
  get isActive(): boolean {
    return this.entries.length + this.#leftovers.length > 0;
  }

  forgetLeftovers(): void {
    this.#leftovers = [];
    this.#life.abort();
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
    const leftover = this.#leftovers.find((one) => one.path === path.text);
    if (!leftover) return unlinked;
    return { link: { type: 'unlinked', why: 'not listed' }, allowRollout: leftover.allowRollout };
  }
}

function outside(children: Entry['children'], target: Target): Link | undefined {
  const judged = children.selected.judge(target);
  if (judged.type === 'selected') return undefined;
  return judged.type === 'unselected' ? { type: 'unlinked', why: 'not selected' } : judged;
}

/** A source's metadata is never its own target. Its template may be. */
function notItself(link: Link, target: Target): Link {
  const isItself = link.type === 'linked' && link.object.metadata.uid === target.metadata.uid;
  return isItself ? { type: 'unlinked', why: 'its own source' } : link;
}
