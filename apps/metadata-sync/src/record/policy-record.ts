import { Listeners } from '@trueup/core';
import type { Policy, PolicyContext } from '@trueup/core/policy';
import { PolicyAnnotation } from '@trueup/core/state';
import { digest } from '../keys/digest.ts';
import type { BlockPath } from '../keys/plan-block.ts';
import { POD_TEMPLATE } from '../keys/workloads.ts';
import type { Spec } from '../policy.ts';
import type { BlockRef } from '../targets/failed-writes.ts';
import {
  pathsOf,
  RECORD_ANNOTATION,
  RECORD_FORMAT,
  without,
  type Written,
  type WrittenPath,
} from './format.ts';

/** About 120 KiB, of the 256 KiB that a policy's annotations may have. Older ones stay in memory. */
const MOST_STORED_ROLLOUTS = 4000;

/** The paths that a policy has written and the rollouts that it has made. Most policies need neither. */
export class PolicyRecord {
  /** Hears when there is something to save. */
  readonly changes = new Listeners();
  readonly #policy: Policy<Spec>;
  /** Undefined if the policy needs none. */
  readonly #annotation: PolicyAnnotation<Written> | undefined;
  #paths: readonly WrittenPath[] = [];
  #rollouts = new Map<string, string>();
  #loading: Promise<void> | undefined;
  #hasSaved = false;

  constructor(context: PolicyContext<Spec>) {
    const { spec, uid } = context.policy;
    this.#policy = context.policy;
    if (uid !== '' && (spec.prune || spec.targets.some((one) => one.allowRollout)))
      this.#annotation = new PolicyAnnotation(context, RECORD_ANNOTATION, RECORD_FORMAT);
  }

  /** The paths that are only to be pruned: those that edits have dropped, or all once it is deleted. */
  async readPendingPrunes(): Promise<WrittenPath[]> {
    const { spec, deleting } = this.#policy;
    if (!spec.prune) return [];
    await this.#read();
    return deleting ? [...this.#paths] : without(this.#paths, pathsOf(spec));
  }

  /** Reads it once more when work starts, since another replica may have led until then. */
  load(): Promise<void> {
    this.#loading ??= this.#read().catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    });
    return this.#loading;
  }

  forgetPaths(paths: readonly WrittenPath[]): void {
    this.#paths = without(this.#paths, paths);
  }

  hasRolled(template: BlockRef, outcome: string): boolean {
    return this.#rollouts.get(idOf(template)) === digest([template.uid, outcome]);
  }

  knows(template: BlockRef): boolean {
    return this.#rollouts.size > 0 && this.#rollouts.has(idOf(template));
  }

  /** Gives whether that is news. */
  noteRollout(template: BlockRef, outcome: string): boolean {
    if (!this.#annotation || this.hasRolled(template, outcome)) return false;
    this.#rollouts.delete(idOf(template));
    this.#rollouts.set(idOf(template), digest([template.uid, outcome]));
    this.changes.emit();
    return true;
  }

  forgetRollouts(key: string, paths: readonly BlockPath[]): void {
    for (const { text: path } of this.#rollouts.size > 0 ? paths : [])
      if (this.#rollouts.delete(idOf({ key, path }))) this.changes.emit();
  }

  async save(): Promise<void> {
    if (this.#policy.deleting) return;
    await this.#annotation?.save(() => {
      const rollouts = [...this.#rollouts].slice(-MOST_STORED_ROLLOUTS);
      const paths = [...this.#paths];
      return paths.length + rollouts.length > 0 ? { paths, rollouts } : undefined;
    });
    this.#hasSaved = true;
  }

  /** Must resolve before a target is written, so that its path is on record. */
  async saveOnce(): Promise<void> {
    if (!this.#hasSaved) await this.save();
  }

  async #read(): Promise<void> {
    const { spec } = this.#policy;
    const { paths = [], rollouts } = (await this.#annotation?.read()) ?? {};
    const current = spec.prune ? pathsOf(spec) : [];
    this.#paths = [...current, ...without(paths, current)];
    this.#rollouts = new Map(rollouts);
  }
}

/** Ids are stored, and the one for the usual path leaves the path out. */
function idOf({ key, path }: Omit<BlockRef, 'uid'>): string {
  return digest(path === POD_TEMPLATE ? key : `${key} ${path}`);
}
