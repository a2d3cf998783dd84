import { timestamp } from '../../clock.ts';
import { statusMessage } from './problems.ts';

const LONGEST_MESSAGE = 2048;

/** What is so, without since when. */
export interface Verdict {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
}

export interface Condition extends Verdict {
  readonly lastTransitionTime: string;
  readonly observedGeneration?: number | undefined;
}

/** Turns verdicts into conditions. `lastTransitionTime` moves only when the status flips. */
export function toConditions(
  verdicts: readonly Verdict[],
  before: readonly Condition[] | undefined,
  { now, generation }: { readonly now: Date; readonly generation?: number },
): Condition[] {
  return verdicts.map(({ type, status, reason, message }) => {
    const same = before?.find((old) => old.type === type && old.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? timestamp(now);
    return {
      type,
      status,
      reason,
      message: statusMessage(message, LONGEST_MESSAGE),
      lastTransitionTime,
      observedGeneration: generation,
    };
  });
}
