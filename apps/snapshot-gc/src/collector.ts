import { backoffMs, missingRight, type Attempt, type Outcome } from '@trueup/core';
import { PEAK_WINDOW_MS } from './brake.ts';
import type { Entry } from './entry.ts';
import { holdProblem, problemsOf, setbackProblem, type PlaceProblem } from './findings.ts';
import { decide, dueAt, type Decision } from './plan.ts';
import { shareOf, unapproved, underPolicyBrake, type Share } from './policy-brake/plan.ts';
import { stillHolds } from './proof.ts';
import { CATCH_UP_MS, Prover } from './prover.ts';
import type { Scope } from './scope.ts';
import { StateStore } from './state/store.ts';
import { Sweep } from './sweep.ts';
import type { Tools } from './tools.ts';

const BATCH_SIZE = 200;
const SETBACK_BACKOFF = { firstMs: 250, longestMs: 10_000 };
const SETBACKS_BEFORE_A_PROBLEM = 3;
/** The pin of a cluster that has no records is kept for this long. */
const KEPT_EMPTY_MS = PEAK_WINDOW_MS;

/** Carries out the decisions for one scope. */
export class Collector {
  readonly scope: Scope;
  readonly store: StateStore;
  /** In a dry run, the sorted keys of the records that nothing holds, as last reported. */
  free: readonly string[] = [];
  readonly #tools: Tools;
  readonly #prover: Prover;
  #setback: { error: unknown; failures: number } | undefined;
  #pausedUntil = -Infinity;
  #emptySince: number | undefined;

  constructor(tools: Tools, scope: Scope) {
    this.#tools = tools;
    this.scope = scope;
    this.store = new StateStore(tools.store, scope.place);
    this.#prover = new Prover(tools, scope);
  }

  /** By this scope's brake alone. */
  decideAlone(): Decision<Entry> {
    const { context, rules } = this.#tools;
    const time = { now: context.clock.now(), date: context.clock.date().getTime() };
    return decide(this.scope.evidence(), this.store.recall(), rules, time);
  }

  /** By this scope's brake, and the one on the whole policy. */
  decide(): Decision<Entry> {
    const own = this.decideAlone();
    return this.#needsPolicyBrake(own)
      ? underPolicyBrake(own, this.#tools.policyBrake.decide())
      : own;
  }

  share(): Share<Entry> {
    const { patientUntil, entries, feed } = this.scope;
    const startsBy = Math.min(patientUntil, feed?.source.firstAnswerBy ?? -Infinity);
    const isStarting = this.#tools.context.clock.now() < startsBy && entries.size > 0;
    return shareOf(this.decideAlone(), this.store.recall(), isStarting ? startsBy : undefined);
  }

  /** `finished` means that nothing is left of the scope. */
  async reconcile(attempt: Attempt): Promise<Outcome | { type: 'finished' }> {
    const { context, holds } = this.#tools;
    const { patientUntil } = this.scope;
    const now = context.clock.now();
    if (this.scope.entries.size > 0) this.#emptySince = undefined;
    if (now < patientUntil) return { type: 'waiting', afterMs: patientUntil - now };
    const decision = await this.#remember();
    if (this.scope.entries.size === 0) return this.#expire(now);
    // A hold is shown once it is whole, since what is shown is what gets approved.
    if (decision.stop && now < decision.settlesAt)
      return { type: 'waiting', afterMs: decision.settlesAt - now };
    const hold = holds.show(this.scope, decision);
    if (context.dryRun) this.free = decision.free.map(({ key }) => key).toSorted();
    const wakeAt = context.dryRun ? Infinity : await this.#collect(decision, attempt);
    const problem = hold && holdProblem(hold, context.policy, decision.isPolicyWide);
    return this.#outcome(wakeAt - context.clock.now(), problem);
  }

  /** Decides, and stores what the decision relies on. */
  async #remember(): Promise<Decision<Entry>> {
    const { context, policyBrake } = this.#tools;
    const own = this.decideAlone();
    const { memory } = own;
    if (own.restartsGrace) this.scope.restartGrace(context.clock.now());
    const isPinned = this.scope.place.cluster === '' || memory?.pin !== undefined;
    if (memory && isPinned && (this.scope.feed ?? this.store.read().object))
      await this.store.save(memory, context.clock.date().getTime());
    return this.#needsPolicyBrake(own) ? underPolicyBrake(own, await policyBrake.remember()) : own;
  }

  /** Damaged state shows as a hold even with no orphan, so that there is something to approve. */
  #needsPolicyBrake(own: Decision<Entry>): boolean {
    return unapproved(own).length > 0 || this.#tools.policyBrake.isDamaged;
  }

  async #expire(now: number): Promise<Outcome | { type: 'finished' }> {
    const version = this.store.read();
    this.#tools.holds.hide(this.scope);
    this.free = [];
    this.#emptySince ??= now;
    const afterMs = this.#emptySince + KEPT_EMPTY_MS - now;
    if (version.object && afterMs > 0) return { type: 'requeue', afterMs };
    await this.store.remove(version);
    return this.scope.entries.size === 0 ? { type: 'finished' } : { type: 'done' };
  }

  /** Takes one step towards deleting what is due. Gives the time of the next. */
  async #collect(decision: Decision<Entry>, attempt: Attempt): Promise<number> {
    if (decision.free.length === 0) this.#setback = undefined;
    const sweep = await this.#sweep(attempt);
    if (!sweep) return this.#check(decision);
    // The server takes long over a full receipt, so the next check runs meanwhile. It only reads,
    // and its proofs wait for the next reconcile, which stores a decision of its own first.
    await Promise.all([sweep.settled(), this.#check(this.decide())]);
    return this.#tools.context.clock.now();
  }

  /** Starts the live check of what is due. Gives the time at which more will be. */
  async #check(decision: Decision<Entry>): Promise<number> {
    const { context, rules } = this.#tools;
    const now = context.clock.now();
    const earliest = Math.max(decision.settlesAt, this.#pausedUntil);
    const due: Entry[] = [];
    let wakeAt = Infinity;
    for (const entry of decision.free) {
      const at = Math.max(dueAt(entry, rules), earliest);
      if (at > now) wakeAt = Math.min(wakeAt, at);
      else if (due.length < BATCH_SIZE) due.push(entry);
    }
    const checking = this.#prover.start(due);
    // The local cluster's checks keep their worker, which bounds how many run at once.
    if (this.scope.place.cluster === '') await checking;
    return Math.min(wakeAt, this.#prover.retryAt);
  }

  /** Deletes what the last check has proven. Gives undefined if that is nothing. */
  async #sweep({ log }: Attempt): Promise<Sweep | undefined> {
    const { context } = this.#tools;
    const { clock, signal } = context;
    const proofs = this.#prover.take().filter((proof) => stillHolds(proof, clock.now()));
    if (proofs.length === 0) return undefined;
    const { recalled } = this.store.read();
    const approved = new Set(recalled.type === 'sound' ? recalled.memory.approved : []);
    const sweep = new Sweep(this.#tools, {
      log,
      scope: this.scope,
      free: () => {
        const { stop, free } = this.decide();
        return stop ? new Set(free) : this.scope.orphans;
      },
      isApproved: (entry) => approved.size > 0 && approved.has(entry.mark),
    });
    try {
      if (await this.#isFresh()) await sweep.run(proofs);
      else this.#pausedUntil = clock.now() + CATCH_UP_MS;
      this.#setback = undefined;
    } catch (error) {
      this.#setback = { error, failures: (this.#setback?.failures ?? 0) + 1 };
      this.#pausedUntil = clock.now() + backoffMs(SETBACK_BACKOFF, this.#setback.failures);
      if (!signal.aborted) log.warn({ cause: setbackProblem(error).message }, 'cannot delete');
    }
    return sweep;
  }

  async #isFresh(): Promise<boolean> {
    const { context, census, policyBrake } = this.#tools;
    if (census.records.watch.state.type !== 'synced') return false;
    const states = [this.store, policyBrake].map((state) => state.isCurrent(context.signal));
    return (await Promise.all(states)).every(Boolean);
  }

  #outcome(afterMs: number, hold: PlaceProblem | undefined): Outcome {
    const { context } = this.#tools;
    const setback = this.#setback;
    if (setback && missingRight(setback.error) !== undefined) {
      if (afterMs < Infinity) context.enqueueAfter(this.scope.key, afterMs);
      throw setback.error;
    }
    const own = [
      ...(hold ? [hold] : []),
      ...(setback && setback.failures >= SETBACKS_BEFORE_A_PROBLEM
        ? [setbackProblem(setback.error)]
        : []),
    ];
    const problems = problemsOf(this.scope, context.policy, own);
    return afterMs < Infinity ? { type: 'requeue', afterMs, problems } : { type: 'done', problems };
  }
}
