import type {
  Attempt,
  ObjectRef,
  Outcome,
  PolicyContext,
  PolicyController,
  Preview,
  Problem,
  StatusReport,
} from '@trueup/core';
import { Bursts } from './bursts.ts';
import { Grace } from './grace.ts';
import type { ReporterMetrics } from './metrics.ts';
import { plan, type Plan } from './plan.ts';
import type { Spec } from './policy.ts';
import { previewOf } from './preview.ts';
import { changeReport } from './report/change.ts';
import type { Scene, Survey } from './survey.ts';
import { Tally, type Figures } from './tally.ts';
import { followChanges } from './triggers.ts';
import { Writer } from './writer.ts';

/** How soon to look again at what can change with no event. */
const RECHECK_MS = 5000;

/** Keeps the reports and lists of one policy. */
export class ReporterController implements PolicyController {
  readonly #context: PolicyContext<Spec>;
  readonly #survey: Survey;
  readonly #metrics: ReporterMetrics;
  readonly #writer: Writer;
  readonly #bursts: Bursts;
  readonly #grace: Grace;
  readonly #tally = new Tally();
  #isAtWork = false;

  constructor(context: PolicyContext<Spec>, survey: Survey, metrics: ReporterMetrics) {
    this.#context = context;
    this.#survey = survey;
    this.#metrics = metrics;
    this.#writer = new Writer(context, survey, metrics);
    this.#bursts = new Bursts(context.clock);
    this.#grace = new Grace(context.clock);
    followChanges({ context, survey, bursts: this.#bursts, onSkipped: () => this.#skipped(1) });
  }

  /** Only the leader is asked for keys, and only its figures are served. */
  keys(): Iterable<string> {
    const { policy, signal } = this.#context;
    if (!this.#isAtWork) this.#metrics.observe(policy.name, this.#tally, signal);
    this.#isAtWork = true;
    return this.#survey.keys();
  }

  objectOf(key: string): ObjectRef | undefined {
    return this.#survey.objectOf(key);
  }

  status(): StatusReport {
    return this.#tally.status(this.#context.dryRun);
  }

  async preview(key: string): Promise<Preview> {
    return previewOf(await this.#survey.look(key));
  }

  async reconcile(key: string, attempt: Attempt): Promise<Outcome> {
    const afterMs = this.#bursts.waitMs(key);
    if (afterMs > 0) return { type: 'waiting', afterMs };
    const memberChanges = this.#bursts.close(key);
    const situation = await this.#survey.look(key);
    if (situation.type === 'parent') return this.#keep(key, situation, memberChanges, attempt);
    if (situation.type === 'unknown')
      return outcomeOf(situation.problems, [situation.needsRecheck && RECHECK_MS]);
    const { dryRun } = this.#context;
    const isUnwanted = situation.type === 'unwanted';
    this.#grace.forget(key);
    this.#tally.set(key, isUnwanted && dryRun ? { pendingWrites: 1 } : undefined);
    if (isUnwanted && !dryRun)
      await this.#writer.deleteReport(situation.report, situation.because, attempt);
    return { type: 'done' };
  }

  async #keep(
    key: string,
    scene: Scene,
    memberChanges: number,
    attempt: Attempt,
  ): Promise<Outcome> {
    const { seen, place, occupant } = scene;
    const planned = plan(seen, this.#grace.hasLasted(key));
    const isFirstLook = !this.#tally.has(key);
    const dueMs = this.#grace.update(key, planned.suspicions);
    const change = changeReport(planned.report, seen.parent, place, occupant);
    const pendingWrites = Number(change.type === 'write') + Number(planned.list !== undefined);
    const barred = change.type === 'barred' ? [change.problem] : [];
    const problems = [...scene.problems, ...planned.problems, ...barred];
    // What takes a report's place may go, and nothing ties it to this key.
    const waits = [dueMs, scene.needsRecheck || barred.length > 0 ? RECHECK_MS : undefined];
    this.#tally.set(key, figuresOf(planned, pendingWrites));
    if (pendingWrites === 0) this.#skipped(memberChanges);
    if (this.#context.dryRun) {
      // A dry run stores no findings, so after a restart its status waits until they are made again.
      if (isFirstLook && dueMs !== undefined) return { type: 'waiting', afterMs: dueMs };
      return outcomeOf(problems, waits);
    }
    // Neither write waits for the other, or is lost if the other fails.
    const results = await Promise.allSettled([
      this.#writer.keepList(seen, planned, attempt),
      this.#writer.keepReport(seen.parent, change, attempt),
    ]);
    for (const result of results) {
      if (result.status === 'rejected') throw result.reason;
      if (result.value) problems.push(result.value.problem);
      waits.push(result.value?.retryAfterMs);
    }
    return outcomeOf(problems, waits);
  }

  #skipped(count: number): void {
    if (this.#isAtWork) this.#metrics.skipped.inc({ policy: this.#context.policy.name }, count);
  }
}

function figuresOf({ report, findings }: Plan, pendingWrites: number): Figures {
  const byType = [...Map.groupBy(findings, ({ type }) => type)].map(
    ([type, same]) => [type, same.length] as const,
  );
  return { parents: 1, members: report.total, pendingWrites, ...Object.fromEntries(byType) };
}

function outcomeOf(problems: readonly Problem[], waits: readonly (number | undefined)[]): Outcome {
  const afterMs = Math.min(...waits.map((ms) => ms ?? Infinity));
  return afterMs === Infinity ? { type: 'done', problems } : { type: 'requeue', afterMs, problems };
}
