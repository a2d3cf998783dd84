// Pure: the scopes of a policy -> its status.
import { counted } from '@trueup/core';
import type { StatusReport } from '@trueup/core/policy';
import { shorten } from '../approval/format.ts';
import { MOST_LISTED_HOLDS, type HoldStatus } from '../policy.ts';
import { noCounts, STATES, type Scope, type State } from '../records/scope.ts';

const MOST_HELD_NAMES = 500;
const MOST_DRY_RUN_NAMES = 5;

export function totals(scopes: Iterable<Scope>): Record<State, number> {
  const sum = noCounts();
  for (const { counts } of scopes) for (const state of STATES) sum[state] += counts[state];
  return sum;
}

export function report(
  scopes: readonly Scope[],
  holds: readonly HoldStatus[],
  dryRun: boolean,
): StatusReport {
  const counts = totals(scopes);
  const records = STATES.reduce((sum, state) => sum + counts[state], 0);
  const listed = shorten(holds, MOST_LISTED_HOLDS, MOST_HELD_NAMES);
  const held = holds.reduce((sum, { count }) => sum + count, 0);
  const summary = `${counted(records, 'record')}: ${counts.orphaned} orphaned, ${held} held, ${counts.unknown} unknown`;
  return {
    fields: { records, ...counts, held, holds: listed.length > 0 ? listed : undefined },
    summary: dryRun ? `${summary}; ${wouldDelete(scopes)}` : summary,
  };
}

/** It ignores the grace period, so that a restart changes nothing in it. */
function wouldDelete(scopes: readonly Scope[]): string {
  const count = scopes.reduce((sum, { free }) => sum + free.length, 0);
  if (count === 0) return 'would delete nothing';
  const keys = scopes.flatMap(({ free }) => free.map(({ key }) => key)).toSorted();
  const more = count > MOST_DRY_RUN_NAMES ? ', ...' : '';
  return `would delete ${count}: ${keys.slice(0, MOST_DRY_RUN_NAMES).join(', ')}${more}`;
}
