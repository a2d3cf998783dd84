import type { AuditEntry } from '@trueup/testkit';
import type { Case } from '../cases/case.ts';
import { foreignKeysStay, onlyTheLeaderWrites } from './harm.ts';
import { selectorsKeepTheirPods } from './selectors.ts';

const COMMON_RULES = [onlyTheLeaderWrites, foreignKeysStay, selectorsKeepTheirPods];

/** One line for each breach of what no app may do, or of a case's own rules. */
export function harmIn(log: readonly AuditEntry[], { rules }: Case): string[] {
  return [...COMMON_RULES, ...rules].flatMap((rule) => rule(log));
}
