// Pure: the decisions of all scopes of a policy, and one more memory -> what the policy as a whole holds.
import {
  applyBrake,
  highest,
  isRemainder,
  mostOrphans,
  nextPeaks,
  trips,
  type Fate,
} from '../brake.ts';
import {
  endOf,
  holdAll,
  isDeliberate,
  unmarked,
  type Burst,
  type Decision,
  type Orphan,
  type Time,
} from '../plan.ts';
import type { Brake } from '../policy.ts';
import type { Memory, Recalled } from '../state/format.ts';

/** What one scope brings to the brake on the whole policy. */
export interface Share<O> {
  /** What it adds to the policy's record count, of which the peaks are remembered. */
  readonly weight: number;
  /** These three leave out the records that the scope holds itself, and the approved ones. */
  readonly count: number;
  readonly orphans: readonly O[];
  /** How far its count is below its own peak. */
  readonly drained: number;
  /** Whether a record is among those left out. */
  readonly covers: (mark: string) => boolean;
  /** Set while its cluster has yet to give a first answer: when that stops being waited for. */
  readonly startsBy: number | undefined;
}

export interface PolicyEvidence<O> {
  readonly shares: readonly Share<O>[];
  readonly isEmpty: boolean;
  /** A record that its scope covers is `gone`, unless it is present. */
  readonly fateOf: (mark: string) => Fate;
  readonly burst: Burst;
}

export interface PolicyDecision<O> extends Omit<Decision<O>, 'free'> {
  readonly holds: ReadonlySet<O>;
  /** Clusters that have yet to answer could trip the brake. */
  readonly isWaiting: boolean;
}

/** Whether a scope's stored state holds every orphan in it. */
export function isHeldWhole(recalled: Recalled): boolean {
  if (recalled.type === 'damaged') return true;
  const { hold } = recalled.memory;
  return hold !== undefined && !isRemainder(hold);
}

/** A held scope weighs what it did at its peak, so that nothing in it moves the policy's count. */
export function weightOf({ hold, count }: Memory): number {
  return hold && !isRemainder(hold) ? hold.peak : count;
}

/** The orphans that only the brake on the whole policy can still hold. */
export function unapproved<O extends Orphan>({ free, memory }: Decision<O>): readonly O[] {
  return unmarked(free, new Set(memory?.approved));
}

export function shareOf<O extends Orphan>(
  decision: Decision<O>,
  recalled: Recalled,
  startsBy: number | undefined,
): Share<O> {
  const { memory, held } = decision;
  // A cluster that has yet to answer may prove to be another, whose records change nothing.
  const stored = recalled.type === 'sound' ? weightOf(recalled.memory) : 0;
  const weight = memory && startsBy === undefined ? weightOf(memory) : stored;
  if (!memory || isHeldWhole({ type: 'sound', memory })) {
    // A stop that is not stored, such as another cluster's, can end with no approval and no return.
    const covers = (): boolean => memory !== undefined;
    return { weight, count: 0, orphans: [], drained: 0, covers, startsBy: undefined };
  }
  const covered = new Set([...memory.approved, ...(memory.hold?.marks ?? [])]);
  return {
    weight,
    count: memory.count - held.length,
    orphans: unapproved(decision),
    drained: highest(memory.peaks, memory.count) - memory.count,
    covers: (mark) => covered.has(mark),
    startsBy,
  };
}

/** `recalled` is undefined if nothing is remembered yet. What the scopes have lost then counts. */
export function decidePolicy<O extends Orphan>(
  { shares, isEmpty, fateOf, burst }: PolicyEvidence<O>,
  recalled: Recalled | undefined,
  brake: Brake,
  { now, date }: Time,
): PolicyDecision<O> {
  const sum = (part: 'weight' | 'count' | 'drained'): number =>
    shares.reduce((total, share) => total + share[part], 0);
  const orphans = shares.flatMap((share) => share.orphans);
  if (recalled?.type === 'damaged')
    return { ...holdAll(orphans, recalled, burst), holds: new Set(orphans), isWaiting: false };
  const [weight, count, drained] = [sum('weight'), sum('count'), sum('drained')];
  const before = recalled?.memory ?? { count: weight + drained, peaks: [], approved: [] };
  const peaks = nextPeaks(before, weight, date);
  // Each figure alone can be too high. The scopes' peaks came at different times, as when records
  // rotate through namespaces. The policy's peak includes scopes that are held or unwatched now.
  const peak = count + Math.min(drained, highest(peaks, weight) - weight);
  const tally = { count, peak, orphans, isEmpty, fateOf };
  const { hold, held, restartsGrace } = applyBrake(before.hold, tally, brake, date);

  const starts = shares.flatMap(({ startsBy }) => startsBy ?? []);
  // A cluster that has lost more than this is held by its own brake, and does not count here.
  const unseen = shares
    .filter(({ startsBy }) => startsBy !== undefined)
    .reduce((total, one) => total + mostOrphans(one.count, one.count + one.drained, brake), 0);
  const isWaiting =
    !hold && orphans.length > 0 && trips(count, orphans.length + unseen, peak, brake);
  const pausesAt = !hold && isDeliberate(tally, brake) ? now : endOf(burst);
  // A loss that is still arriving may prove to be one scope's alone, so its hold is not yet kept.
  const isEarly = before.hold === undefined && now < pausesAt;
  return {
    memory: { count: weight, peaks, hold: isEarly ? undefined : hold, approved: [] },
    stop: hold && { type: 'braked', hold },
    held,
    holds: new Set(held),
    settlesAt: isWaiting ? starts.reduce((a, b) => Math.max(a, b), pausesAt) : pausesAt,
    isWaiting,
    restartsGrace,
  };
}

/** A scope's own decision, less what the policy as a whole holds. */
export function underPolicyBrake<O>(
  own: Decision<O>,
  whole: PolicyDecision<O> | undefined,
): Decision<O> {
  if (!whole) return own;
  const held = own.free.filter((orphan) => whole.holds.has(orphan));
  const isPolicyWide = !own.stop && (held.length > 0 || whole.stop?.type === 'damaged');
  return {
    ...own,
    stop: isPolicyWide ? whole.stop : own.stop,
    isPolicyWide,
    held: [...own.held, ...held],
    free: own.free.filter((orphan) => !whole.holds.has(orphan)),
    settlesAt: Math.max(own.settlesAt, whole.settlesAt),
  };
}
