// Pure: how a policy stands, and what its status said -> its next status, and the Events for the step.
import { MAX_STATUS_PROBLEMS } from '../../schema/policy-status.ts';
import { toConditions, type Condition, type Verdict } from './conditions.ts';
import type { KubeEvent } from './events.ts';
import { compareProblems, statusMessage, type ListedProblem } from './problems.ts';
import { counted, printable } from '../../terminal.ts';
import type { PolicyStatus } from '../policy.ts';
import type { PolicyState } from '../runner.ts';

const UNINSTALLED = 'Uninstalled';

export interface StatusInput {
  readonly state: PolicyState;
  readonly stored: PolicyStatus | undefined;
  readonly generation: number;
  readonly dryRun: boolean;
  readonly now: Date;
}

/** Undefined while a restarted app has no verdict of its own: what is stored then stays. */
export function nextStatus({
  state,
  stored,
  generation,
  dryRun,
  now,
}: StatusInput): PolicyStatus | undefined {
  const mayStillHold =
    stored?.observedGeneration === generation && readyOf(stored)?.reason !== UNINSTALLED;
  if (!state.isVerdict && mayStillHold) return undefined;
  const { report, problems } = state;
  const verdicts = [
    readyVerdict(state, dryRun),
    degradedVerdict(state),
    ...(report?.conditions ?? []),
  ];
  return {
    ...report?.fields,
    observedGeneration: generation,
    conditions: toConditions(verdicts, stored?.conditions, { now, generation }),
    problemCount: problems.length,
    problems:
      problems.length > 0 ? problems.slice(0, MAX_STATUS_PROBLEMS).map(asStored) : undefined,
    lastRequest: stored?.lastRequest,
  };
}

/** Every condition is false, and no problem is listed. The app's own fields stay as it left them. */
export function uninstalledStatus(
  app: string,
  { stored, generation, now }: Pick<StatusInput, 'stored' | 'generation' | 'now'>,
): PolicyStatus {
  const types = new Set([
    'Ready',
    'Degraded',
    ...(stored?.conditions ?? []).map(({ type }) => type),
  ]);
  const message = `${app} was uninstalled, so nothing acts on this policy`;
  const verdicts = [...types].map((type): Verdict => ({
    type,
    status: 'False',
    reason: UNINSTALLED,
    message,
  }));
  return {
    ...stored,
    observedGeneration: generation,
    conditions: toConditions(verdicts, stored?.conditions, { now, generation }),
    problemCount: 0,
    problems: undefined,
  };
}

export function readyVerdict({ fault, report }: PolicyState, dryRun: boolean): Verdict {
  if (fault) return { type: 'Ready', status: 'False', ...fault };
  return {
    type: 'Ready',
    status: 'True',
    reason: dryRun ? 'DryRun' : 'Reconciled',
    message: report?.summary ?? '',
  };
}

/** Events come from the step between two stored statuses, so a restart repeats none. */
export function eventsBetween(
  before: PolicyStatus | undefined,
  after: PolicyStatus,
): Omit<KubeEvent, 'object'>[] {
  const events: Omit<KubeEvent, 'object'>[] = [];
  const [was, is] = [readyOf(before), readyOf(after)];
  const isNews =
    is?.reason !== was?.reason || (is?.reason !== 'Reconciled' && is?.message !== was?.message);
  if (is && isNews && is.reason !== 'Progressing') {
    const type = is.status === 'True' || is.reason === 'Suspended' ? 'Normal' : 'Warning';
    events.push({ type, reason: is.reason, message: is.message });
  }
  for (const problem of after.problems ?? []) {
    if (before?.problems?.some((old) => compareProblems(old, problem) === 0)) continue;
    events.push({
      type: 'Warning',
      reason: problem.reason,
      message: `${problem.object}: ${problem.message}`,
    });
  }
  return events;
}

/** Some kinds, such as ClusterRole, allow any character in a name. */
function asStored({ object, reason, message }: ListedProblem): ListedProblem {
  return { object: printable(object), reason, message: statusMessage(message) };
}

function readyOf(status: PolicyStatus | undefined): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === 'Ready');
}

function degradedVerdict({ problems }: PolicyState): Verdict {
  if (problems.length === 0)
    return {
      type: 'Degraded',
      status: 'False',
      reason: 'NoProblems',
      message: 'no object has a problem',
    };
  const reasons = [...new Set(problems.map((problem) => problem.reason))].toSorted().join(', ');
  return {
    type: 'Degraded',
    status: 'True',
    reason: 'Problems',
    message: `${counted(problems.length, 'problem')}: ${reasons}`,
  };
}
