import {
  counted,
  isStale,
  policyRef,
  type Attempt,
  type ObjectRef,
  type Outcome,
  type PolicyController,
  type Preview,
  type Problem,
  type StatusReport,
} from '@trueup/core';
import { previewOf, rolloutSummary } from './preview.ts';
import type { Leftovers } from './targets/leftovers.ts';
import type { Subject, TargetPlan } from './targets/planner.ts';
import type { Selectors } from './targets/selectors.ts';
import { Syncer, WAITING, type SyncerParts } from './targets/syncer.ts';
import type { Targets } from './targets/targets.ts';

/** The queue key of the policy's own record. A target's key has a space in it. */
const RECORD_KEY = 'record';
/** The queue key that reports on the watches of selectors. */
const SELECTORS_KEY = 'selectors';
/** Changes to the record within this time share a write. */
const RECORD_DELAY_MS = 250;

export interface ControllerParts extends Omit<SyncerParts, 'onRecordChange'> {
  readonly leftovers: Leftovers;
  readonly selectors: Selectors;
}

/** Works on one generation of one policy: a queue key for each target, and two for the policy itself. */
export class SyncController implements PolicyController {
  readonly #parts: ControllerParts;
  readonly #syncer: Syncer;
  /** The workloads that the previews so far would roll. */
  readonly #rolling: ObjectRef[] = [];

  constructor(parts: ControllerParts) {
    this.#parts = parts;
    this.#syncer = new Syncer({ ...parts, onRecordChange: () => this.#saveSoon() });
    parts.selectors.stateChanges.add(() => parts.context.enqueue(SELECTORS_KEY));
  }

  get targets(): Targets {
    return this.#parts.targets;
  }

  *keys(): Generator<string> {
    yield RECORD_KEY;
    yield SELECTORS_KEY;
    yield* this.targets.keys();
  }

  async reconcile(key: string, attempt: Attempt): Promise<Outcome> {
    const { record, leftovers, selectors, tally } = this.#parts;
    await record.begin();
    if (key === RECORD_KEY) return this.#keepRecord();
    if (key === SELECTORS_KEY) {
      if (selectors.isSyncing) return WAITING;
      const problems = await this.selectorProblems();
      tally.set(key, 'no target', problems);
      return { type: 'done', problems };
    }
    try {
      const outcome = await this.#syncer.sync(key, attempt);
      if (outcome.type !== 'waiting' && this.targets.kindOf(key)?.leftovers.length) {
        leftovers.noteTried(key);
        this.#saveSoon();
      }
      return outcome;
    } catch (error) {
      if (!isStale(error)) tally.set(key, 'out of sync', []);
      throw error;
    }
  }

  async preview(key: string): Promise<Preview> {
    if (key === RECORD_KEY) {
      for (const kind of this.targets.kinds) this.#parts.leftovers.requireReadable(kind);
      return { actions: [] };
    }
    if (key === SELECTORS_KEY) return { actions: [], problems: await this.selectorProblems() };
    const subject = this.targets.find(key);
    if (!subject) return { actions: [] };
    const preview = previewOf(subject.target, await this.planFor(subject));
    for (const { object, details } of preview.actions)
      if (details?.rolls) this.#rolling.push(object);
    return preview;
  }

  /** The plan for one target, for a command, which can afford to wait for it. */
  async planFor(subject: Subject): Promise<TargetPlan> {
    await this.#parts.record.begin();
    for (;;) {
      const plan = await this.#parts.planner.plan(subject);
      if (plan.type === 'plan') return plan;
      await plan.settled();
    }
  }

  /** Why the policy does not know who selects the pods that it labels. */
  async selectorProblems(): Promise<Problem[]> {
    const { context, selectors } = this.#parts;
    await selectors.settled();
    const { obstacle } = selectors;
    return obstacle ? [{ ...obstacle, object: policyRef(context.policy) }] : [];
  }

  previewSummary(): string[] {
    return rolloutSummary(this.#rolling);
  }

  objectOf(key: string): ObjectRef | undefined {
    return this.targets.refOf(key);
  }

  status(): StatusReport {
    const { inSync, outOfSync } = this.#parts.tally;
    const targets = inSync + outOfSync;
    const summary = this.#parts.context.dryRun
      ? `dry run: ${outOfSync} of ${counted(targets, 'target')} would change or have a problem`
      : `${inSync} of ${counted(targets, 'target')} in sync`;
    return { fields: { targets, inSync, outOfSync }, summary };
  }

  #saveSoon(): void {
    this.#parts.context.enqueueAfter(RECORD_KEY, RECORD_DELAY_MS);
  }

  /** While this key waits, the first pass is not done, so a deleted policy keeps its finalizer. */
  async #keepRecord(): Promise<Outcome> {
    const { record, leftovers } = this.#parts;
    let isSettled = true;
    try {
      for (const kind of this.targets.kinds) if (!(await leftovers.settle(kind))) isSettled = false;
    } finally {
      await record.save();
    }
    return isSettled ? { type: 'done' } : { type: 'waiting', afterMs: RECORD_DELAY_MS };
  }
}
