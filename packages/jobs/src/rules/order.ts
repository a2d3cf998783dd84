// Rules on when a Job runs.
import { describeChain, type Chain } from '../graph.ts';
import { clipped, some, titleOf } from '../resource.ts';
import { isInTime } from '../tools/tool.ts';
import { WAITS_FOR_JOBS } from '../waits/declared.ts';
import type { Subject, Verdict } from './subject.ts';

export function deadlock(subject: Subject): Verdict {
  const { job, schedule, chain } = subject;
  const cycle = schedule.cycles.get(job);
  if (!cycle) return lateFor(subject, schedule.blocking.get(job)) ?? lateFor(subject, chain);
  return {
    rule: 'deadlock',
    severity: 'error',
    problem: `it is in a cycle of Jobs that wait for each other: ${some(cycle, ({ name }) => clipped(name))}`,
    remedy: { advice: 'no order can run a cycle; remove one of its waits' },
  };
}

function lateFor({ job, tool, moves }: Subject, chain: Chain | undefined): Verdict {
  const needed = chain && tool.slotOf(chain.first);
  const own = tool.slotOf(job);
  const remedy = moves.remedyForDeadlock(job);
  if (!chain || !needed || !remedy || isInTime(own, needed)) return undefined;
  const waiter = `${titleOf(chain.first)} waits for it in ${needed.description}`;
  const runs = own && (own.onInstall || !needed.onInstall);
  const option = runs && tool.waitsOnlyWith(chain.first);
  const why = tool.whySkipped(job);
  const overtaken = moves.overtakenBy(job);
  const problem = runs
    ? `it runs in ${own.description}, but ${waiter}`
    : `${tool.name} does not run it on an install${why ? ` (${why})` : ''}, but ${waiter}`;
  return {
    rule: 'deadlock',
    severity: option ? 'warning' : 'error',
    problem: option ? `${problem}, which hangs under ${option}` : problem,
    waiters: describeChain(chain, job),
    caution:
      overtaken &&
      `it then runs before ${titleOf(overtaken)}; if it needs that Job, name it in ${WAITS_FOR_JOBS}`,
    remedy: option ? { advice: `install without ${option}` } : remedy,
  };
}

export function missingInput({ job, tool, moves }: Subject): Verdict {
  const deleted = moves.deletedInputOf(job);
  if (deleted) {
    const title = titleOf(deleted.input);
    return {
      rule: 'missing-input',
      severity: 'error',
      problem: `it runs in ${deleted.slot.description}, when the delete policy of ${title} has removed it`,
      remedy: {
        advice: `give ${title} the Job's events and a lower weight, or drop hook-succeeded`,
      },
    };
  }
  const remedy = moves.remedyForInputs(job);
  if (!remedy) return undefined;
  const late = some(
    moves.lateInputsOf(job),
    ({ input, slot }) => `${titleOf(input)} (${slot.description})`,
  );
  const problem = `it runs in ${tool.slotOf(job)?.description}, before what it needs: ${late}`;
  return { rule: 'missing-input', severity: 'error', problem, remedy };
}

export function maybeDeadlock({ job, tool, moves, suspicion }: Subject): Verdict {
  if (!suspicion?.late || moves.remedyForDeadlock(job)) return undefined;
  const { waiter, container, slot } = suspicion;
  const own = tool.slotOf(job);
  const option = own?.onInstall && tool.waitsOnlyWith(waiter);
  const elsewhere = job.namespace !== undefined && job.namespace !== waiter.namespace;
  const name = `${elsewhere ? `${job.namespace}:` : ''}${job.name}`;
  const annotation = `the annotation ${WAITS_FOR_JOBS}: ${clipped(name)}`;
  return {
    rule: 'maybe-deadlock',
    severity: 'warning',
    problem:
      `${own ? `it runs in ${own.description}` : `${tool.name} does not run it`}, but the init container ` +
      `${clipped(container)} of ${titleOf(waiter)} seems to wait for it in ${slot.description}` +
      (option ? `, which would hang under ${option}` : ''),
    remedy: {
      advice: `if so, ${job.named ? '' : 'name the Job and '}give ${titleOf(waiter)} ${annotation}; if not, give it that annotation with an empty value`,
    },
  };
}

export function wrongEvent({ tool, wrongEvent: annotation }: Subject): Verdict {
  if (!annotation) return undefined;
  return {
    rule: 'wrong-event',
    severity: 'warning',
    problem: `it has ${clipped(annotation)}, but ${tool.name} would run it at install`,
    remedy: {
      advice: 'leave it out of the manifests that this tool applies',
    },
  };
}
