import { JobDirectory } from './directory.ts';
import { WaitGraph, type Chain, type Group } from './graph.ts';
import type { Inventory } from './inventory.ts';
import { cached } from './maps.ts';
import type { Resource, Workload } from './resource.ts';
import { compareSlots, inOrder, isInTime, type Slot, type Tool } from './tools/tool.ts';

/** Who needs each Job, and how early, under one tool. */
export interface Schedule {
  readonly directory: JobDirectory;
  readonly graph: WaitGraph;
  /** Holds every awaited Job, with the chain from its earliest waiter. */
  readonly earliest: ReadonlyMap<Workload, Chain>;
  /** The same, counting only the waiters that the tool itself always waits for. */
  readonly blocking: ReadonlyMap<Workload, Chain>;
  readonly cycles: ReadonlyMap<Workload, readonly Workload[]>;
  /** One direct waiter of a Job for each set of runs that its waiters are hooks of. */
  directWaitersOf(job: Workload): Workload[];
  /** The first slot, from the Job's own on, of another object that could need what it does. */
  readonly nextSlots: ReadonlyMap<Resource, Slot | undefined>;
}

const NEVER: Slot = {
  phase: Number.MAX_SAFE_INTEGER,
  wave: 0,
  onInstall: false,
  description: 'never',
};

export function scheduleOf(inventory: Inventory, tool: Tool): Schedule {
  const directory = new JobDirectory(inventory.jobs);
  // What the tool never creates, as Argo CD a Helm test, waits for nothing.
  const created = inventory.waiters.filter(
    (one) => tool.slotOf(one) ?? tool.runsOf(one).length > 0,
  );
  const graph = new WaitGraph(groupsOf(created, directory, tool));
  // Among equals, a chain is told from the workload at its top.
  const isJob = (waiter: Workload) => Number(waiter.kind === 'Job');
  const waiters = created
    .map((waiter) => ({ waiter, slot: tool.slotOf(waiter) ?? NEVER }))
    .toSorted((a, b) => compareSlots(a.slot, b.slot) || isJob(a.waiter) - isJob(b.waiter))
    .map(({ waiter }) => waiter);
  const blockers = waiters.filter((waiter) => tool.waitsOnlyWith(waiter) === undefined);
  const earliest = graph.chainsFrom(waiters);
  const blocking = blockers.length === waiters.length ? earliest : graph.chainsFrom(blockers);
  let direct: ReadonlyMap<Workload, ReadonlyMap<string, Workload>> | undefined;
  const directWaitersOf = (job: Workload) => {
    direct ??= graph.distinctWaiters((waiter) => tool.runsOf(waiter).join());
    return [...(direct.get(job)?.values() ?? [])];
  };
  const nextSlots = nextSlotsOf(inventory.others, tool);
  const cycles = graph.cycles();
  return { directory, graph, earliest, blocking, cycles, directWaitersOf, nextSlots };
}

function nextSlotsOf(objects: readonly Resource[], tool: Tool): Map<Resource, Slot | undefined> {
  const placed = inOrder(objects, (object) => tool.slotOf(object) ?? NEVER);
  return new Map(
    placed.map(({ item, slot }, at) => {
      const before = placed[at - 1];
      const isShared = before !== undefined && compareSlots(before.slot, slot) === 0;
      return [item, isShared ? slot : placed[at + 1]?.slot];
    }),
  );
}

function groupsOf(waiters: readonly Workload[], directory: JobDirectory, tool: Tool) {
  const slots = new Map<Workload, Slot | undefined>();
  const slotOf = (job: Workload) => cached(slots, job, () => tool.slotOf(job));
  const narrowed = new Map<Group, Map<string, Group>>();
  /** A selector on a command line finds the Jobs that exist. It hangs only if none does. */
  const existing = (group: Group, slot: Slot): Group => {
    const bySlot = cached(narrowed, group, () => new Map<string, Group>());
    return cached(bySlot, `${slot.description} ${slot.turn}`, () => {
      const inTime = group.filter((job) => isInTime(slotOf(job), slot));
      const installed = group.filter((job) => slotOf(job)?.onInstall);
      const jobs = [inTime, installed].find(({ length }) => length > 0) ?? group;
      return jobs.length === group.length ? group : jobs;
    });
  };
  const groupsOfOne = (waiter: Workload) =>
    waiter.waitsFor.map((reference) => {
      const group = directory.find(reference, waiter.namespace);
      const partial = 'selector' in reference && reference.existingOnly;
      return partial ? existing(group, tool.slotOf(waiter) ?? NEVER) : group;
    });
  return new Map(waiters.map((waiter) => [waiter, groupsOfOne(waiter)]));
}
