// Pure: what is seen of a set of records, and what is remembered of it -> whether to hold.
import type { Brake } from '../policy.ts';
import { MOST_MARKS, type Hold, type BrakeState, type Peak } from './format.ts';

export const PEAK_WINDOW_MS = 3_600_000;
/** Peaks that end in the same minute are merged, so that a long drain leaves at most 61. */
const PEAK_STEP_MS = 60_000;

/** What has become of a marked record. `doubtful` is anything short of a present backing object. */
export type Fate = 'present' | 'doubtful' | 'gone';

interface Marked {
  readonly mark: string;
}

export interface Losses<O extends Marked = Marked> {
  /** Records that count, orphaned or not. Approved ones do not. */
  readonly count: number;
  /** The highest such count of the last hour. */
  readonly peak: number;
  /** No record is selected at all, as after a slip in a selector. That ends no hold. */
  readonly isEmpty: boolean;
  readonly orphans: readonly O[];
  readonly fateOf: (mark: string) => Fate;
}

/** When records began and ceased to count, by the wall clock. Only the peaks of that time had them. */
export interface CountedPeriod {
  readonly since: number;
  readonly until: number;
}

/** Records that have left the count without being lost, as when someone else deletes one. */
export interface Discount extends CountedPeriod {
  readonly count: number;
  /** Whether the remembered count still has them. */
  readonly isCounted: boolean;
}

/** The peaks of the last hour, highest and oldest first, once the count has moved to `count`. */
export function nextPeaks(state: BrakeState, count: number, date: number): Peak[] {
  const until = date + PEAK_WINDOW_MS;
  const live = state.peaks.filter((peak) => peak.until > date);
  if (count >= state.count) return live;
  const higher = live.filter((peak) => peak.count > state.count);
  const last = higher.at(-1);
  return last && Math.ceil(last.until / PEAK_STEP_MS) === Math.ceil(until / PEAK_STEP_MS)
    ? [...higher.slice(0, -1), { count: last.count, until }]
    : [...higher, { count: state.count, until }];
}

/** The state as if these records had never been there. */
export function without(state: BrakeState, discounts: readonly Discount[]): BrakeState {
  if (discounts.length === 0) return state;
  const lower = (count: number, isAmong: (discount: Discount) => boolean): number =>
    discounts.reduce((left, one) => (isAmong(one) ? Math.max(0, left - one.count) : left), count);
  return {
    ...state,
    count: lower(state.count, ({ isCounted }) => isCounted),
    peaks: state.peaks.map(({ count, until }) => ({
      count: lower(count, (one) => wasCountedAt(one, until - PEAK_WINDOW_MS)),
      until,
    })),
  };
}

/** A peak ends with the next count after a record has left, and merging moves that on by a step. */
function wasCountedAt({ since, until }: Discount, peakEnd: number): boolean {
  return since <= peakEnd && peakEnd <= until + 2 * PEAK_STEP_MS;
}

export function highest(peaks: readonly Peak[], count: number): number {
  return Math.max(count, ...peaks.map((peak) => peak.count));
}

export function isTooMuch(lost: number, peak: number, brake: Brake): boolean {
  return lost > brake.count && lost * 100 > brake.percent * peak;
}

export function trips(count: number, orphans: number, peak: number, brake: Brake): boolean {
  if (orphans === 0) return false;
  return (count >= 2 && orphans === count) || isTooMuch(peak - count + orphans, peak, brake);
}

/** How many of these records can be orphaned before that `trips`. */
export function mostOrphans(count: number, peak: number, brake: Brake): number {
  const mostLost = Math.max(brake.count, Math.floor((brake.percent * peak) / 100));
  return Math.max(0, Math.min(count >= 2 ? count - 1 : count, mostLost - (peak - count)));
}

/**
 * Whether a hold is what an approval has left of one. It keeps its own records, each until it is
 * approved or backed again, and no others. Only such a hold has no peak.
 */
export function isRemainder({ peak }: Hold): boolean {
  return peak === 0;
}

/** What stays held after an approval. Undefined if that is nothing. */
export function remainder(
  { since, brake }: Pick<Hold, 'since' | 'brake'>,
  all: Iterable<string>,
): Hold | undefined {
  const marks = [...new Set(all)].slice(0, MOST_MARKS);
  if (marks.length === 0) return undefined;
  return { since, brake, peak: 0, drained: 0, initialOrphans: marks.length, marks };
}

export interface Braking<O> {
  readonly hold: Hold | undefined;
  readonly held: readonly O[];
  /** A hold has just ended. More may be on its way back, so every grace period starts again. */
  readonly restartsGrace: boolean;
}

/** Carries the last hold on, or trips a new one. */
export function applyBrake<O extends Marked>(
  before: Hold | undefined,
  losses: Losses<O>,
  brake: Brake,
  date: number,
): Braking<O> {
  const { count, orphans, peak, isEmpty } = losses;
  if (before && isEmpty) return { hold: before, held: [], restartsGrace: false };
  const isTripped = trips(count, orphans.length, peak, brake);
  if (before && isRemainder(before)) {
    const kept = new Set(before.marks.filter((mark) => losses.fateOf(mark) === 'doubtful'));
    const held = isTripped ? orphans : orphans.filter(({ mark }) => kept.has(mark));
    return { hold: remainder(before, widen(kept, held)), held, restartsGrace: false };
  }
  let hold = before && carry(before, losses);
  if (!hold && isTripped) {
    const marks = widen([], orphans);
    hold = { since: date, brake, peak, drained: peak - count, initialOrphans: marks.length, marks };
  }
  return { hold, held: hold ? orphans : [], restartsGrace: before !== undefined && !hold };
}

/**
 * The hold, or undefined once it has ended. It ends only when records that tripped it get their
 * backing objects back. Time, a looser brake and an unknown state release nothing. Nor does a new
 * record, although it looks orphaned and then rescued whenever it is seen before its backing object.
 */
function carry(before: Hold, losses: Losses): Hold | undefined {
  const { initialOrphans, drained, peak, brake } = before;
  const kept = before.marks.filter(
    (mark, at) => at < initialOrphans || losses.fateOf(mark) !== 'present',
  );
  const marks = widen(kept, losses.orphans);
  const fates = marks.map(losses.fateOf);
  if (!fates.includes('doubtful')) return undefined;
  const count = (wanted: Fate): number => fates.filter((fate) => fate === wanted).length;
  // The app deletes no held record, so one that has gone is not lost.
  const isStillTooMuch = isTooMuch(drained + count('doubtful'), peak - count('gone'), brake);
  return count('present') === 0 || isStillTooMuch ? { ...before, marks } : undefined;
}

function widen(before: Iterable<string>, orphans: readonly Marked[]): string[] {
  const marks = new Set(before);
  for (const { mark } of orphans) if (marks.size < MOST_MARKS) marks.add(mark);
  return [...marks];
}
