import { JobDirectory } from './directory.ts';
import { REMOVE_TTL, type Finding } from './finding.ts';
import { describeChain, type Chain } from './graph.ts';
import { immutableChanges } from './immutable.ts';
import { clipped, titleOf, type Inventory, type Job } from './inventory.ts';
import { scheduleOf, type Schedule } from './schedule.ts';
import { compareSlots, type Tool, type Treatment } from './tools/tool.ts';

/** One Job, and all that a rule may ask about it. */
interface Subject {
  readonly job: Job;
  readonly tool: Tool;
  readonly treatment: Treatment;
  readonly schedule: Schedule;
  /** Set when the Job is awaited. */
  readonly chain: Chain | undefined;
  /** The Jobs of `--against`. */
  readonly previous: JobDirectory | undefined;
}

type Verdict = Omit<Finding, 'job'> | undefined;

const NAMES_SHOWN = 5;
const RULES = [immutable, replaceWithoutForce, deadlock, mustPersist, ttlRerun, hookStuck, hookTtl];

/** Every finding, in the order of the input. */
export function findProblems(inventory: Inventory, tool: Tool, against?: Inventory): Finding[] {
  const schedule = scheduleOf(inventory, tool);
  const previous = against && new JobDirectory(against.jobs);
  return inventory.jobs.flatMap((job) => {
    const chain = schedule.earliest.get(job);
    const subject = { job, tool, treatment: tool.treatmentOf(job), schedule, chain, previous };
    return RULES.flatMap((rule) => {
      const verdict = rule(subject);
      return verdict ? [{ job, waiters: chain && describeChain(chain, job), ...verdict }] : [];
    });
  });
}

function recreation({ job, tool, chain }: Subject) {
  const slot = chain && tool.slotOf(chain.first);
  return tool.recreate(job, { awaited: chain !== undefined, slot });
}

function immutable(subject: Subject): Verdict {
  const { job, tool, treatment, previous } = subject;
  if (treatment.as !== 'plain' || treatment.update === 'recreate' || !job.named) return undefined;
  if (!previous) {
    if (treatment.update === 'replace') return undefined;
    const problem = `${tool.name} would update it in place, which fails once its template changes`;
    return { rule: 'immutable', severity: 'warning', problem, remedy: recreation(subject) };
  }
  const old = previous.named(job.namespace, job.name).at(-1);
  const changed = old ? immutableChanges(old.object, job.object) : [];
  if (changed.length === 0) return undefined;
  const problem = `${tool.name} would update it in place, but ${some(changed, String)} cannot change`;
  return { rule: 'immutable', severity: 'error', problem, remedy: recreation(subject) };
}

function replaceWithoutForce(subject: Subject): Verdict {
  const { job, treatment } = subject;
  if (treatment.as !== 'plain' || treatment.update !== 'replace' || !job.named) return undefined;
  const problem =
    'Replace=true without Force=true is still an update, which the API server refuses';
  return { rule: 'replace-without-force', severity: 'error', problem, remedy: recreation(subject) };
}

function deadlock(subject: Subject): Verdict {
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

function lateFor({ job, tool }: Subject, chain: Chain | undefined): Verdict {
  const needed = chain && tool.slotOf(chain.first);
  const own = tool.slotOf(job);
  if (!chain || !needed || (own && compareSlots(own, needed) <= 0)) return undefined;
  const waiter = `${titleOf(chain.first)} waits for it in ${needed.description}`;
  const option = own && tool.waitsOnlyWith(chain.first);
  const problem = own
    ? `it runs in ${own.description}, but ${waiter}`
    : `${tool.name} does not run it on an install, but ${waiter}`;
  return {
    rule: 'deadlock',
    severity: option ? 'warning' : 'error',
    problem: option ? `${problem}, which hangs under ${option}` : problem,
    waiters: describeChain(chain, job),
    remedy: option ? { advice: `install without ${option}` } : tool.advance(job, needed),
  };
}

function mustPersist({ job, tool, treatment, chain }: Subject): Verdict {
  const byPolicy = treatment.as === 'hook' && treatment.policy.onSuccess;
  if (!chain || !(byPolicy || job.hasTtl)) return undefined;
  const causes = [...(job.hasTtl ? ['its TTL'] : []), ...(byPolicy ? ['its delete policy'] : [])];
  const changes = [...(job.hasTtl ? [REMOVE_TTL] : []), ...(byPolicy ? tool.keepHook(job) : [])];
  return {
    rule: 'must-persist',
    severity: 'error',
    problem: `${causes.join(' and ')} will remove it, and a pod that starts later then waits for ever`,
    remedy: { changes },
  };
}

function ttlRerun({ job, tool, treatment }: Subject): Verdict {
  if (treatment.as !== 'plain' || !job.hasTtl || !tool.selfHeals) return undefined;
  const problem = `each time its TTL removes it, a self-healing ${tool.name} runs it again`;
  return { rule: 'ttl-rerun', severity: 'warning', problem, remedy: { changes: [REMOVE_TTL] } };
}

function hookStuck({ job, tool, treatment }: Subject): Verdict {
  if (treatment.as !== 'hook' || !job.named) return undefined;
  const { beforeCreation, onSuccess, onFailure } = treatment.policy;
  if (beforeCreation || (onSuccess && onFailure)) return undefined;
  return {
    rule: 'hook-stuck',
    severity: 'warning',
    problem: `after a ${onSuccess ? 'failure' : 'success'} its delete policy leaves it in the next run's way`,
    remedy: { changes: tool.keepHook(job) },
  };
}

function hookTtl({ job, tool, treatment }: Subject): Verdict {
  if (treatment.as !== 'hook' || !job.hasTtl) return undefined;
  const problem = `its TTL may remove it before ${tool.name} has read its result`;
  return { rule: 'hook-stuck', severity: 'warning', problem, remedy: { changes: [REMOVE_TTL] } };
}

function some<Item>(items: readonly Item[], nameOf: (item: Item) => string): string {
  const shown = items.slice(0, NAMES_SHOWN).map(nameOf).join(', ');
  return items.length > NAMES_SHOWN ? `${shown} and ${items.length - NAMES_SHOWN} more` : shown;
}
