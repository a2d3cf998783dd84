import { entryOf, type Clock } from '@trueup/core';
import { backoffMs } from '@trueup/core/queue';
import { ledgerIn, withOwnership, type Block } from '../keys/block.ts';
import type { Obstacle } from '../keys/claims.ts';
import { hold, isWrite, type Decision } from '../keys/decide.ts';
import { isSameKey, type Key } from '../keys/section.ts';

export const NOT_PERSISTED = 'NotPersisted';

/** What stopped a write may have been mended unseen, so it is tried again this rarely. */
const RETRY_MS = 10 * 60_000;
/** A key that should be gone may grant access, so its removal is tried again sooner. */
const REMOVAL_BACKOFF = { firstMs: 15_000, longestMs: RETRY_MS };

/** A key's write that the server refused, dropped or did not answer. */
interface FailedWrite extends Key, Pick<Decision, 'current' | 'wanted' | 'isOwned'> {
  readonly uid: string;
  readonly path: string;
  /** Undefined if there was no answer. */
  readonly obstacle: Obstacle | undefined;
  readonly failures: number;
  readonly retryAt: number;
}

/** One block of one life of a target. */
export interface BlockRef {
  readonly key: string;
  readonly uid: string;
  readonly path: string;
}

/** Remembers the keys whose writes failed, so that the other keys go on and the ledger stays true. */
export class FailedWrites {
  readonly #clock: Clock;
  readonly #byTarget = new Map<string, readonly FailedWrite[]>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** If so, an object may have a key of the policy's that its ledger does not list. */
  get hasRemovals(): boolean {
    return this.#byTarget.values().some((all) => all.some(({ wanted }) => wanted === undefined));
  }

  /** `decision.current` is the value that the key has after the write. */
  note(at: BlockRef, decision: Decision, obstacle: Obstacle | undefined): void {
    const { section, key, current, wanted, isOwned } = decision;
    const earlier = this.#in(at).find((one) => isSameKey(one, decision));
    if (earlier && !obstacle) return;
    const failures = (earlier?.failures ?? 0) + Number(obstacle !== undefined);
    const waitMs = wanted === undefined ? backoffMs(REMOVAL_BACKOFF, failures) : RETRY_MS;
    const retryAt = this.#clock.now() + waitMs;
    const others = this.#byTarget.get(at.key)?.filter((one) => one !== earlier) ?? [];
    const { uid, path } = at;
    this.#byTarget.set(at.key, [
      ...others,
      { uid, path, section, key, current, wanted, isOwned, obstacle, failures, retryAt },
    ]);
  }

  /**
   * A ledger is written in the same patch as its keys, so after a failure it may be ahead of them.
   * `isCached` says whether the block would show a key that its ledger does not list.
   */
  correct(at: BlockRef, block: Block, policy: string, isCached: (key: Key) => boolean): Block {
    let corrected = block;
    for (const failed of this.#in(at)) {
      const { section, key, current, isOwned, obstacle } = failed;
      const isUnseen = !isCached(failed) && !ledgerIn(block, policy)?.[section].includes(key);
      if (isUnseen && obstacle && current !== undefined)
        corrected = { ...corrected, [section]: { ...corrected[section], [key]: current } };
      if (entryOf(corrected[section], key) === current)
        corrected = withOwnership(corrected, policy, failed, isOwned);
    }
    return corrected;
  }

  /** Holds a write that has failed and is not yet to be tried again. */
  review(at: BlockRef, decision: Decision): Decision {
    const failed = this.#in(at).find((one) => isSameWrite(one, decision));
    if (!failed?.obstacle || decision.step === 'hold') return decision;
    if (this.#clock.now() < failed.retryAt) return hold(decision, failed.obstacle);
    const wasDropped = decision.step === 'remove' && failed.obstacle.reason === NOT_PERSISTED;
    return { ...decision, wasDropped };
  }

  /** Ends every wait. What is known of the ledgers stays. */
  retryNow(): void {
    for (const [key, failed] of this.#byTarget)
      this.#byTarget.set(
        key,
        failed.map((one) => ({ ...one, retryAt: 0 })),
      );
  }

  /** Forgets all of a target's failures but those of writes that are still wanted. */
  retain(key: string, wantedAt: (path: string) => readonly Decision[]): void {
    const kept = this.#byTarget
      .get(key)
      ?.filter((one) => wantedAt(one.path).some((decision) => isSameWrite(one, decision)));
    if (kept?.length) this.#byTarget.set(key, kept);
    else this.#byTarget.delete(key);
  }

  /** The time until the first of a target's failed writes is due again. */
  retryAfterMs(key: string): number | undefined {
    const now = this.#clock.now();
    const waits = this.#byTarget.get(key)?.filter(({ retryAt }) => retryAt > now);
    return waits?.length ? Math.min(...waits.map(({ retryAt }) => retryAt - now)) : undefined;
  }

  #in({ key, uid, path }: BlockRef): readonly FailedWrite[] {
    return this.#byTarget.get(key)?.filter((one) => one.uid === uid && one.path === path) ?? [];
  }
}

function isSameWrite(failed: FailedWrite, decision: Decision): boolean {
  return (
    isSameKey(failed, decision) &&
    failed.wanted === decision.wanted &&
    (isWrite(decision) || decision.step === 'hold')
  );
}
