import { entryOf, policyRef, type PolicyContext } from '@trueup/core';
import { digest } from '../keys/digest.ts';
import type { Spec } from '../policy.ts';
import { POD_TEMPLATE } from '../targets/workloads.ts';
import type { BlockRef } from './failed-writes.ts';
import {
  formatRecord,
  NOTHING_WRITTEN,
  parseRecord,
  pathsOf,
  RECORD_ANNOTATION,
  without,
  type WrittenPath,
} from './record-format.ts';

/** About 120 KiB, of the 256 KiB that a policy's annotations may have. Older ones stay in memory. */
const MOST_STORED_ROLLOUTS = 4000;

/** The paths that a policy has written and the rollouts that it has made. Most policies need neither. */
export class PolicyRecord {
  readonly #context: PolicyContext<Spec>;
  readonly #isNeeded: boolean;
  #stored: string | undefined;
  #paths: readonly WrittenPath[] = [];
  #rollouts = new Map<string, string>();
  #saving = Promise.resolve();
  #begun: Promise<void> | undefined;

  constructor(context: PolicyContext<Spec>) {
    const { spec, uid } = context.policy;
    this.#context = context;
    this.#isNeeded = uid !== '' && (spec.prune || spec.targets.some((one) => one.allowRollout));
  }

  /** The paths that are only to be pruned: those that edits have dropped, or all once it is deleted. */
  async readLeftovers(): Promise<WrittenPath[]> {
    const { spec, deleting } = this.#context.policy;
    if (!spec.prune) return [];
    await this.#load();
    return deleting ? [...this.#paths] : without(this.#paths, pathsOf(spec));
  }

  /** Must resolve before a target is written. It reads again, since another replica may have led. */
  begin(): Promise<void> {
    this.#begun ??= this.#load()
      .then(() => this.save())
      .catch((error: unknown) => {
        this.#begun = undefined;
        throw error;
      });
    return this.#begun;
  }

  forget(paths: readonly WrittenPath[]): void {
    this.#paths = without(this.#paths, paths);
  }

  hasRolled(template: BlockRef, outcome: string): boolean {
    return this.#rollouts.get(idOf(template)) === digest([template.uid, outcome]);
  }

  knows(template: BlockRef): boolean {
    return this.#rollouts.size > 0 && this.#rollouts.has(idOf(template));
  }

  /** Gives whether there is now something to save. */
  noteRollout(template: BlockRef, outcome: string): boolean {
    if (!this.#isNeeded || this.hasRolled(template, outcome)) return false;
    this.forgetRollout(template);
    this.#rollouts.set(idOf(template), digest([template.uid, outcome]));
    return true;
  }

  /** Gives whether there is now something to save. */
  forgetRollout(template: Omit<BlockRef, 'uid'>): boolean {
    return this.#rollouts.size > 0 && this.#rollouts.delete(idOf(template));
  }

  /** Saves run one at a time, and those that waited for the same one share a write. */
  save(): Promise<void> {
    const write = (): Promise<void> => this.#write();
    this.#saving = this.#saving.then(write, write);
    return this.#saving;
  }

  async #write(): Promise<void> {
    const { client, policy, dryRun } = this.#context;
    if (!this.#isNeeded || dryRun || policy.deleting) return;
    const rollouts = [...this.#rollouts].slice(-MOST_STORED_ROLLOUTS);
    const text = formatRecord({ paths: [...this.#paths], rollouts });
    if (text === this.#stored) return;
    const patch = { metadata: { annotations: { [RECORD_ANNOTATION]: text ?? null } } };
    await client.patch(policyRef(policy), patch, { metadataOnly: true });
    this.#stored = text;
  }

  async #load(): Promise<void> {
    const { client, policy, log } = this.#context;
    const live = this.#isNeeded ? await client.find(policy, { metadataOnly: true }) : undefined;
    this.#stored = entryOf(live?.metadata.annotations, RECORD_ANNOTATION);
    const written = this.#stored === undefined ? NOTHING_WRITTEN : parseRecord(this.#stored);
    if (!written) log.warn(`the annotation ${RECORD_ANNOTATION} cannot be read and is ignored`);
    const { paths, rollouts } = written ?? NOTHING_WRITTEN;
    const current = policy.spec.prune ? pathsOf(policy.spec) : [];
    this.#paths = [...current, ...without(paths, current)];
    this.#rollouts = new Map(rollouts);
  }
}

/** Ids are stored, and the one for the usual path leaves the path out. */
function idOf({ key, path }: Omit<BlockRef, 'uid'>): string {
  return digest(path === POD_TEMPLATE ? key : `${key} ${path}`);
}
