// Pure: what only the running app can know of a key, as it has told in the policy's status.
import type { ListedProblem, PolicyObject } from '@trueup/core/policy';
import { failurePrefix } from '../../targets/writer.ts';
import type { Row } from './rows.ts';

/** The reasons that come of trying a write, which `explain` never does. */
const AFTER_A_WRITE = ['Refused', 'NotPersisted', 'Immutable', 'TooLarge', 'Contested', 'Failing'];

/** Gives each pending key the problem that the status has for it. */
export function withReported(
  rows: readonly Row[],
  object: string,
  policy: PolicyObject | undefined,
): Row[] {
  const { problems: all = [], problemCount = 0 } = policy?.status ?? {};
  const isCut = problemCount > all.length;
  const problems = all.filter(({ reason }) => AFTER_A_WRITE.includes(reason));
  const own = problems.filter((problem) => problem.object === object);
  return rows.map((row) => {
    if (row.state !== 'Pending') return row;
    const isAboutKey = ({ message }: ListedProblem): boolean =>
      message.startsWith(`${row.path}: ${failurePrefix(row)}`);
    const found = own.find(isAboutKey) ?? own.find((problem) => coversBlock(problem, row.path));
    if (found)
      return { ...row, state: found.reason, message: found.message.replace(`${row.path}: `, '') };
    if (!isCut) return row;
    const like = problems.find(isAboutKey);
    if (!like)
      return {
        ...row,
        message: `${row.message}, unless it has a problem that the status has no room for`,
      };
    const message = `the status has no room for this object, but says of ${like.object}: ${like.message}`;
    return { ...row, state: like.reason, message };
  });
}

/** A fight or a lasting error stops every key of its object. Any other problem names its block. */
function coversBlock({ reason, message }: ListedProblem, path: string): boolean {
  if (reason === 'Failing') return true;
  return reason === 'Contested'
    ? !/^\S+: /.test(message)
    : message.startsWith(`${path}: ${failurePrefix()}`);
}
