import { JobDirectory } from '../directory.ts';
import type { Finding } from '../finding.ts';
import { describeChain } from '../graph.ts';
import type { Inventory } from '../inventory.ts';
import { Moves } from '../moves.ts';
import { scheduleOf } from '../schedule.ts';
import { suspicionsOf } from '../suspicions.ts';
import type { Tool } from '../tools/tool.ts';
import { LEAVE_ALONE, wrongEventOf } from '../wrong-event.ts';
import { hookStuck, hookTtl, mustPersist, ttlRerun } from './deletion.ts';
import { deadlock, maybeDeadlock, missingInput, wrongEvent } from './order.ts';
import type { Subject } from './subject.ts';
import { immutable, nameless, replaceWithoutForce } from './updates.ts';

const RULES = [
  nameless,
  immutable,
  replaceWithoutForce,
  deadlock,
  missingInput,
  maybeDeadlock,
  wrongEvent,
  mustPersist,
  ttlRerun,
  hookStuck,
  hookTtl,
];

/** Every finding, in the order of the input. */
export function findProblems(inventory: Inventory, tool: Tool, against?: Inventory): Finding[] {
  const schedule = scheduleOf(inventory, tool);
  const moves = new Moves(inventory, schedule, tool);
  const suspicions = suspicionsOf(inventory, schedule.directory, tool);
  const previous = against && new JobDirectory(against.jobs);
  return inventory.jobs.flatMap((job) => {
    const chain = schedule.earliest.get(job);
    const subject: Subject = {
      job,
      tool,
      treatment: tool.treatmentOf(job),
      schedule,
      moves,
      chain,
      suspicion: suspicions.get(job),
      referrer: inventory.referrers.get(job),
      wrongEvent: wrongEventOf(job, tool),
      previous,
    };
    return RULES.flatMap((rule) => {
      const verdict = rule(subject);
      if (!verdict) return [];
      const finding = { job, waiters: chain && describeChain(chain, job), ...verdict };
      const { remedy } = verdict;
      const left = subject.wrongEvent && 'changes' in remedy && remedy.changes.length > 0;
      return [left ? { ...finding, remedy: LEAVE_ALONE } : finding];
    });
  });
}
