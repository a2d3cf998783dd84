import {
  describeRef,
  refOf,
  type Attempt,
  type Blocked,
  type Outcome,
  type PolicyContext,
} from '@trueup/core';
import { staysOwned } from '../keys/decide.ts';
import { KEY_STEPS, PAST_TENSE, type KeyStep, type SyncMetrics } from '../metrics.ts';
import type { Spec } from '../policy.ts';
import type { FailedWrites } from '../state/failed-writes.ts';
import type { PolicyRecord } from '../state/record.ts';
import { LedgerRepairs } from '../state/repairs.ts';
import type { Tally } from '../state/tally.ts';
import type { Triggers } from '../state/triggers.ts';
import type { DroppedRemovals } from './dropped-removals.ts';
import type { PlannedBlock, Planner, Subject, TargetPlan } from './planner.ts';
import type { FreshSources } from './sources.ts';
import type { Targets } from './targets.ts';
import { Writer, type Delivery } from './writer.ts';

/** A watch that catches up queues the keys that wait for it, so this is only a backstop. */
export const WAITING: Outcome = { type: 'waiting', afterMs: 5000 };
/** After this many failures in a row, the cached target is no longer trusted to catch up. */
const FAILURES_BEFORE_A_READ = 3;

export interface SyncerParts {
  readonly context: PolicyContext<Spec>;
  readonly targets: Targets;
  readonly planner: Planner;
  readonly triggers: Triggers;
  readonly freshSources: FreshSources | undefined;
  readonly failedWrites: FailedWrites;
  readonly droppedRemovals: DroppedRemovals;
  readonly record: PolicyRecord;
  readonly tally: Tally;
  readonly metrics: SyncMetrics;
  readonly onRecordChange: () => void;
}

/** Brings one target in line: plans, writes and keeps the books. */
export class Syncer {
  readonly #parts: SyncerParts;
  readonly #writer: Writer;
  readonly #repairs: LedgerRepairs;
  /** Targets that this process has written. What they hold since is not another replica's work. */
  readonly #written = new Set<string>();

  constructor(parts: SyncerParts) {
    this.#parts = parts;
    this.#writer = new Writer(parts.context, parts.failedWrites, parts.droppedRemovals);
    this.#repairs = new LedgerRepairs(parts.context.clock);
  }

  async sync(key: string, attempt: Attempt): Promise<Outcome> {
    const { context, targets } = this.#parts;
    if (attempt.failures === FAILURES_BEFORE_A_READ) await targets.refresh(key, context.client);
    const subject = targets.find(key);
    return subject ? this.#sync(subject, attempt) : this.#forget(key);
  }

  async #sync(subject: Subject, attempt: Attempt): Promise<Outcome> {
    const { context, planner, triggers } = this.#parts;
    const plan = await planner.plan(subject);
    triggers.saw(subject.key, subject.target, plan);
    if (plan.type === 'unready') return WAITING;
    if (context.dryRun) return this.#report(subject, plan, attempt);
    if (!this.#written.has(subject.key) && (await this.#restsOnOldSource(plan))) return WAITING;
    return this.#carryOut(subject, plan, attempt);
  }

  async #restsOnOldSource({ blocks }: TargetPlan): Promise<boolean> {
    const { freshSources } = this.#parts;
    for (const block of blocks) {
      if (!freshSources || !block.source || block.edits.length === 0) continue;
      const isDoubted = undoesSomething(block) || freshSources.isDoubted;
      if (isDoubted && !(await freshSources.isFresh(block.source))) return true;
    }
    return false;
  }

  #forget(key: string): Outcome {
    const { targets, triggers, tally, failedWrites, record, onRecordChange } = this.#parts;
    triggers.saw(key, undefined);
    triggers.takeChangeTime(key);
    tally.set(key, 'no target', []);
    failedWrites.retain(key, () => []);
    this.#written.delete(key);
    this.#repairs.recall(key, undefined);
    for (const { text: path } of targets.kindOf(key)?.paths ?? [])
      if (record.forgetRollout({ key, path })) onRecordChange();
    return { type: 'done' };
  }

  #report({ key, target }: Subject, plan: TargetPlan, attempt: Attempt): Outcome {
    const due = plan.blocks.filter(({ edits }) => edits.length > 0);
    const isNews =
      this.#parts.triggers.takeChangeTime(key) !== undefined || !this.#parts.tally.has(key);
    if (due.length > 0 && isNews) {
      const keys = keysByStep(due.map((block) => ({ block, dropped: [] })));
      attempt.log.info({ object: describeRef(refOf(target)), ...keys }, 'would sync');
    }
    return this.#conclude(key, plan, [], due.length > 0);
  }

  async #carryOut(subject: Subject, plan: TargetPlan, attempt: Attempt): Promise<Outcome> {
    const { context, triggers, metrics, failedWrites } = this.#parts;
    const { key, kind, target } = subject;
    const delivery = await this.#writer.deliver(kind.watch, target, plan.blocks);
    const { resourceVersion } = delivery.target.metadata;
    const changedAt = triggers.takeChangeTime(key);
    if (resourceVersion !== target.metadata.resourceVersion) {
      this.#written.add(key);
      const { name } = context.policy;
      const keys = keysByStep(delivery.written);
      for (const step of KEY_STEPS) {
        const count = keys[PAST_TENSE[step]]?.length;
        if (count) metrics.countKeys(name, step, count);
      }
      if (changedAt !== undefined) metrics.propagated(name, context.clock.now() - changedAt);
      attempt.log.info({ object: describeRef(refOf(target)), ...keys }, 'synced');
      this.#repairs.note(key, plan.problems, resourceVersion);
    }
    for (const block of plan.blocks)
      if (block.outcome !== undefined) await this.#noteRollout(block, delivery);
    // The next plan holds the keys that failed, so it writes the others and puts the ledger right.
    if (delivery.hasFailedKeys) {
      const now = delivery.response ? kind.watch.project(delivery.response) : target;
      return this.#sync({ key, kind, target: now }, attempt);
    }
    failedWrites.retain(
      key,
      (path) => plan.blocks.find(({ at }) => at.path === path)?.decisions ?? [],
    );
    const blocked = [...delivery.blocked, ...this.#repairs.recall(key, resourceVersion)];
    return this.#conclude(key, plan, blocked, false);
  }

  /** A template that is found right is noted too, which covers a crash or a lost reply. */
  async #noteRollout(block: PlannedBlock, { written }: Delivery): Promise<void> {
    const { record, onRecordChange } = this.#parts;
    if (block.outcome === undefined || block.barrier) return;
    const stands =
      block.edits.length > 0
        ? written.some((one) => one.block === block && one.dropped.length < block.edits.length)
        : record.knows(block.at) || block.decisions.some((one) => one.isOwned && staysOwned(one));
    if (!stands || !record.noteRollout(block.at, block.outcome)) return;
    onRecordChange();
    // Saved within the reconcile, so that a shutdown waits for it.
    if (block.edits.length > 0) await record.save();
  }

  #conclude(key: string, plan: TargetPlan, blocked: readonly Blocked[], isDue: boolean): Outcome {
    const problems = [...plan.problems, ...blocked.map(({ problem }) => problem)];
    const isLinked = plan.blocks.some(({ source }) => source);
    const isOut = plan.blocks.length > 0 && (isDue || problems.length > 0);
    const settled = isLinked ? 'in sync' : 'no target';
    this.#parts.tally.set(key, isOut ? 'out of sync' : settled, problems);
    const waits = [
      this.#parts.failedWrites.retryAfterMs(key) ?? [],
      blocked.map((one) => one.retryAfterMs),
    ].flat();
    if (waits.length === 0) return { type: 'done', problems };
    return { type: 'requeue', afterMs: Math.min(...waits), problems };
  }
}

/** Whether the block would lose a key or a value that a ledger says came from its source. */
function undoesSomething({ decisions }: PlannedBlock): boolean {
  return decisions.some(({ step, isOwned }) => isOwned && (step === 'remove' || step === 'change'));
}

type KeysByStep = Partial<Record<(typeof PAST_TENSE)[KeyStep], string[]>>;

/** Keys only: a value may be long, or nobody's business. */
function keysByStep(written: Delivery['written']): KeysByStep {
  const keys: KeysByStep = {};
  for (const { block, dropped } of written) {
    for (const { step, section, key } of block.decisions) {
      if (step !== 'add' && step !== 'change' && step !== 'remove') continue;
      if (dropped.some((edit) => edit.key === key && edit.map.at(-1) === section)) continue;
      (keys[PAST_TENSE[step]] ??= []).push(`${block.path.text}.${section}.${key}`);
    }
  }
  return keys;
}
