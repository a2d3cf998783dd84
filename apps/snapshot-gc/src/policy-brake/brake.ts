import type { Outcome, PolicyContext } from '@trueup/core';
import type { Fate } from '../brake.ts';
import type { Census } from '../census.ts';
import type { Entry } from '../entry.ts';
import { extendBurst, holdAfter, NO_BURST } from '../plan.ts';
import type { Spec } from '../policy.ts';
import { fateOf, scopeKey, type Scope } from '../scope.ts';
import { BLANK, WHOLE_POLICY } from '../state/format.ts';
import type { StateStore, Tenure, Version } from '../state/store.ts';
import { decidePolicy, type PolicyDecision, type Share } from './plan.ts';

export const POLICY_BRAKE_KEY = scopeKey(WHOLE_POLICY);
/** Changes within this time share one write. A scope with something to delete does not wait for it. */
const GATHER_MS = 250;
/** With no event to say so, peaks expire and a cluster stops being waited for. */
const FRESH_MS = 1000;

type Decided = PolicyDecision<Entry> | undefined;

/**
 * The brake on a policy as a whole. A policy that has only ever had one scope needs none, and its
 * decision is then undefined. Every scope asks, so shares and the decision are kept until they change.
 */
export class PolicyBrake {
  readonly #context: PolicyContext<Spec>;
  readonly #census: Census;
  readonly #store: StateStore;
  readonly #readShare: (scope: Scope) => Share<Entry>;
  readonly #shares = new Map<Scope, Share<Entry>>();
  #sharesExpireAt = -Infinity;
  #latest: { decision: PolicyDecision<Entry>; version: Version; expiresAt: number } | undefined;
  #stored: Decided;
  /** What the scopes were last queued for. */
  #announced: string | undefined;
  #writing: Promise<unknown> = Promise.resolve();
  #burst = NO_BURST;
  #hasUnwatched = false;

  constructor(
    context: PolicyContext<Spec>,
    census: Census,
    store: StateStore,
    readShare: (scope: Scope) => Share<Entry>,
  ) {
    this.#context = context;
    this.#census = census;
    this.#store = store;
    this.#readShare = readShare;
    census.changes.add((scope) => this.touch(scope));
  }

  get isDamaged(): boolean {
    return this.#store.read().recalled.type === 'damaged';
  }

  /** A scope's records or its stored state have changed. */
  touch(scope: Scope): void {
    if (scope.burst.last > this.#burst.last)
      this.#burst = extendBurst(this.#burst, scope.burst.last);
    this.#shares.delete(scope);
    this.#latest = undefined;
    if (this.#census.scopes.size > 1 || !isBlank(this.#store.read()))
      this.#context.enqueueAfter(POLICY_BRAKE_KEY, GATHER_MS);
  }

  discount(count: number, tenure: Tenure): void {
    this.#store.discount(count, tenure);
    this.#latest = undefined;
  }

  /** The policy has state in a namespace that this process does not watch. Held records may be there. */
  noteUnwatched(): void {
    this.#hasUnwatched = true;
    this.#latest = undefined;
  }

  decide(): Decided {
    if (!this.#isNeeded) return undefined;
    const { clock, policy } = this.#context;
    const now = clock.now();
    const version = this.#store.read();
    if (this.#latest?.version === version && now < this.#latest.expiresAt)
      return this.#latest.decision;
    if (now >= this.#sharesExpireAt) {
      this.#shares.clear();
      this.#sharesExpireAt = now + FRESH_MS;
    }
    const scopes = [...this.#census.scopes.values()];
    const evidence = {
      shares: scopes.map((scope) => this.#shareOf(scope)),
      isEmpty: scopes.every(({ entries }) => entries.size === 0),
      fateOf: (mark: string) => this.#fateOf(mark),
      burst: this.#burst,
    };
    const recalled = isBlank(version) ? undefined : this.#store.recall();
    const time = { now, date: clock.date().getTime() };
    const decision = decidePolicy(evidence, recalled, policy.spec.brake, time);
    const settlesAt = decision.settlesAt > now ? decision.settlesAt : Infinity;
    this.#latest = { decision, version, expiresAt: Math.min(settlesAt, this.#sharesExpireAt) };
    return decision;
  }

  /** Decides, and stores what the decision relies on. */
  remember(): Promise<Decided> {
    return this.#inTurn(async () => {
      const decision = this.decide();
      if (!decision || decision === this.#stored) return decision;
      const { clock } = this.#context;
      if (decision.restartsGrace)
        for (const scope of this.#census.scopes.values()) scope.restartGrace(clock.now());
      if (decision.memory) await this.#store.save(decision.memory, clock.date().getTime());
      this.#stored = decision;
      this.#announce(decision);
      return decision;
    });
  }

  /** Resets the peak, and from then on holds each held record until its own scope has it approved. */
  prepareRelease(): Promise<void> {
    return this.#inTurn(async () => {
      const decision = this.decide();
      if (!decision) return;
      const { clock, policy } = this.#context;
      const date = clock.date().getTime();
      const hold = holdAfter(decision, () => false, { since: date, brake: policy.spec.brake });
      await this.#store.save({ ...BLANK, count: decision.memory?.count ?? 0, hold }, date);
    });
  }

  async isCurrent(signal: AbortSignal): Promise<boolean> {
    return !this.#isNeeded || this.#store.isCurrent(signal);
  }

  /** The state goes with that of the last scope. */
  async reconcile(): Promise<Outcome> {
    if (this.#census.scopes.size > 0) await this.remember();
    else if (!this.#hasUnwatched) await this.#inTurn(() => this.#store.remove(this.#store.read()));
    return { type: 'done' };
  }

  get #isNeeded(): boolean {
    if (!isBlank(this.#store.read())) return true;
    const { scopes } = this.#census;
    const inUse = scopes
      .values()
      .filter((one) => one.entries.size > 0 || this.#shareOf(one).drained > 0);
    return scopes.size > 1 && !inUse.drop(1).next().done;
  }

  #shareOf(scope: Scope): Share<Entry> {
    const share = this.#shares.get(scope) ?? this.#readShare(scope);
    this.#shares.set(scope, share);
    return share;
  }

  #fateOf(mark: string): Fate {
    const entry = this.#census.entryWith(mark);
    if (!entry) return this.#hasUnwatched ? 'doubtful' : 'gone';
    const fate = fateOf(entry);
    return fate === 'doubtful' && this.#shareOf(entry.scope).covers(mark) ? 'gone' : fate;
  }

  /** Queues the scopes when the decision has changed for them. */
  #announce({ stop, memory, isWaiting }: PolicyDecision<Entry>): void {
    const hold = memory?.hold;
    const isNews = hold !== undefined || stop?.type === 'damaged' || isWaiting;
    const news = isNews
      ? JSON.stringify([isWaiting, hold?.since, hold?.peak, hold?.marks.length])
      : undefined;
    if (news === this.#announced) return;
    this.#announced = news;
    this.#context.enqueueAll();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#writing.then(work, work);
    this.#writing = result;
    return result;
  }
}

function isBlank({ recalled }: Version): boolean {
  return recalled.type === 'sound' && recalled.memory === BLANK;
}
