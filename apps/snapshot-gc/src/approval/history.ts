import { isDeepStrictEqual } from 'node:util';
import { compareText } from '@trueup/core';
import type { Decision, Stop } from '../holds/decide.ts';
import { causeOf, explainStop, listRecords, releasable } from '../holds/status.ts';
import { MOST_LISTED_HOLDS, type HoldStatus } from '../policy.ts';
import { scopeKey, type Scope, type TrackedRecord } from '../records/scope.ts';
import {
  digestOfHolds,
  HOLDS_A_REQUEST,
  isWithin,
  shorten,
  type Approval,
  type ListRequest,
  type Page,
  type PlaceFilter,
} from './format.ts';

const MOST_OLD_DIGESTS = 20_000;
const NAMES_A_PAGE = 1000;
/** How many of a hold's latest records an earlier process may have shown it without. */
const MOST_REPLAYED = 20;

/** What a digest stands for: the holds of some places, as they were at one revision. */
interface Moment {
  readonly filter: PlaceFilter;
  readonly revision: number;
}

interface ShownHold {
  readonly status: HoldStatus;
  readonly cause: readonly unknown[];
  /** The revision since which it has had this cause. */
  readonly since: number;
  /** Its records by name, each with the revision since which it has been shown without a break. */
  readonly records: ReadonlyMap<TrackedRecord, number>;
}

/**
 * The holds that a policy shows, and what each digest stood for when it was shown. An approval can
 * then release exactly those records, whatever has been held since.
 */
export class HoldHistory {
  readonly #holds = new Map<string, ShownHold>();
  /** The least recently shown first. */
  readonly #moments = new Map<string, Moment>();
  #revision = 0;
  #published: readonly HoldStatus[] | undefined;

  /** Takes a scope's latest decision. */
  show(scope: Scope, decision: Decision<TrackedRecord>): void {
    const [{ stop }, words] = [decision, explainStop(decision)];
    if (!stop || !words) return this.hide(scope);
    const cause = causeOf(scope, stop);
    const held = releasable(decision.held);
    const status = { ...scope.place, ...words, ...listRecords(cause, held) };
    if (isDeepStrictEqual(status, this.#holds.get(scope.key)?.status)) return;
    if (!isDeepStrictEqual(cause, this.#holds.get(scope.key)?.cause)) {
      this.hide(scope);
      for (const earlier of earlierSets(stop, held))
        this.#record({ ...status, ...listRecords(cause, earlier) }, cause, earlier);
    }
    this.#record(status, cause, held);
  }

  hide({ key }: Scope): void {
    if (this.#holds.delete(key)) this.#published = undefined;
  }

  /** All holds, in order. It also learns each digest that the command can make from them in status. */
  publish(): readonly HoldStatus[] {
    if (this.#published) return this.#published;
    const holds = [...this.#holds]
      .toSorted(([a], [b]) => compareText(a, b))
      .map(([, { status }]) => status);
    if (holds.length < MOST_LISTED_HOLDS) {
      const filters = holds.flatMap(({ namespace, cluster }) => [{ namespace }, { cluster }]);
      for (const filter of [{}, ...filters]) {
        const digest = digestOfHolds(holds.filter((hold) => isWithin(hold, filter)));
        this.#learn(digest, { filter, revision: this.#revision });
      }
    }
    return (this.#published = holds);
  }

  /** Lists no hold for a digest that it does not know. */
  list({ digest: given, after, ...wanted }: ListRequest): Page {
    const all = this.publish();
    const moment =
      given === undefined ? { filter: {}, revision: this.#revision } : this.#moments.get(given);
    if (!moment) return { holds: [], digest: digestOfHolds([]) };
    const { filter, revision } = moment;
    const holds = all
      .filter((hold) => isWithin(hold, filter) && isWithin(hold, wanted))
      .flatMap((hold) => this.#statusAt(scopeKey(hold), revision) ?? []);
    const digest = digestOfHolds(holds);
    if (holds.length > 0) this.#learn(digest, { filter: { ...wanted, ...filter }, revision });
    const rest = holds.filter((hold) => compareText(scopeKey(hold), after ?? '') > 0);
    const last = rest.length > HOLDS_A_REQUEST ? rest[HOLDS_A_REQUEST - 1] : undefined;
    return {
      holds: shorten(rest, HOLDS_A_REQUEST, NAMES_A_PAGE),
      digest,
      next: last && scopeKey(last),
    };
  }

  /** The records that were shown with a digest and are still held. Undefined if the hold is another. */
  recall(
    scope: Scope,
    { stop, held }: Decision<TrackedRecord>,
    { digest }: Approval,
  ): TrackedRecord[] | undefined {
    const shown = this.#holds.get(scope.key);
    if (!stop || !shown || !isDeepStrictEqual(shown.cause, causeOf(scope, stop))) return undefined;
    const moment =
      digest === shown.status.digest
        ? { filter: {}, revision: this.#revision }
        : this.#moments.get(digest);
    if (!moment || !isWithin(scope.place, moment.filter) || moment.revision < shown.since)
      return undefined;
    return held.filter((entry) => (shown.records.get(entry) ?? Infinity) <= moment.revision);
  }

  #statusAt(key: string, revision: number): HoldStatus | undefined {
    const shown = this.#holds.get(key);
    if (!shown || revision < shown.since) return undefined;
    const held = [...shown.records].flatMap(([entry, since]) => (since <= revision ? [entry] : []));
    const status = { ...shown.status, ...listRecords(shown.cause, held) };
    this.#learnHold(status, revision);
    return status;
  }

  #record(status: HoldStatus, cause: readonly unknown[], held: readonly TrackedRecord[]): void {
    const before = this.#holds.get(scopeKey(status));
    const revision = ++this.#revision;
    const records = new Map(held.map((entry) => [entry, before?.records.get(entry) ?? revision]));
    this.#holds.set(scopeKey(status), { status, cause, since: before?.since ?? revision, records });
    this.#published = undefined;
    this.#learnHold(status, revision);
  }

  #learnHold({ namespace, cluster, digest }: HoldStatus, revision: number): void {
    const moment = { filter: { namespace, cluster }, revision };
    this.#learn(digest, moment);
    this.#learn(digestOfHolds([{ digest }]), moment);
  }

  #learn(digest: string, moment: Moment): void {
    this.#moments.delete(digest);
    this.#moments.set(digest, moment);
    for (const oldest of this.#moments.keys()) {
      if (this.#moments.size <= MOST_OLD_DIGESTS + 2 * this.#holds.size) break;
      this.#moments.delete(oldest);
    }
  }
}

/** A hold's records before each of the latest joined, by the stored order, which outlasts a restart. */
function earlierSets(stop: Stop, held: readonly TrackedRecord[]): TrackedRecord[][] {
  if (stop.type !== 'braked') return [];
  const { marks, initialOrphans } = stop.hold;
  const own = new Set(held.map(({ mark }) => mark));
  const latest = marks
    .slice(Math.max(initialOrphans, marks.length - MOST_REPLAYED))
    .filter((mark) => own.has(mark));
  return latest.map((_, at) => held.filter(({ mark }) => !latest.includes(mark, at)));
}
