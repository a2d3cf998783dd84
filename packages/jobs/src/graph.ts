import { cyclesIn } from './cycles.ts';
import { append } from './maps.ts';
import { titleOf, type Job, type Workload } from './resource.ts';

/** Who waits for a Job: `waiter` directly, and `first` at the far end. */
export interface Chain {
  readonly waiter: Workload;
  readonly rest: Chain | undefined;
  readonly first: Workload;
  readonly length: number;
}

/** The Jobs that one reference names. */
export type Group = readonly Job[];

const LINKS_SHOWN = 8;

/** Who waits for whom. Waits for Jobs that are not in the input lead nowhere. */
export class WaitGraph {
  readonly #groups: ReadonlyMap<Workload, readonly Group[]>;

  constructor(groups: ReadonlyMap<Workload, readonly Group[]>) {
    this.#groups = groups;
  }

  /** For each Job that these waiters need, directly or not, a shortest chain from the first. */
  chainsFrom(waiters: readonly Workload[]): Map<Workload, Chain> {
    const chains = new Map<Workload, Chain>();
    const followed = new Set<Group>();
    for (const first of waiters) {
      const queue: Chain[] = [{ waiter: first, rest: undefined, first, length: 1 }];
      for (const chain of queue) {
        for (const job of this.#newlyReached(chain.waiter, followed)) {
          if (chains.has(job)) continue;
          chains.set(job, chain);
          queue.push({ waiter: job, rest: chain, first, length: chain.length + 1 });
        }
      }
    }
    return chains;
  }

  /** For each Job that in the end waits for itself, all the Jobs of its cycle. */
  cycles(): Map<Workload, readonly Workload[]> {
    const cycles = new Map<Workload, readonly Workload[]>();
    const found = cyclesIn<Workload | Group>(this.#groups.keys(), (vertex) =>
      'kind' in vertex ? (this.#groups.get(vertex) ?? []) : vertex,
    );
    for (const vertices of found) {
      const jobs = vertices.filter((vertex) => 'kind' in vertex);
      for (const job of jobs) cycles.set(job, jobs);
    }
    return cycles;
  }

  /** For each waiter that needs one of these Jobs, directly or not, one such Job. */
  waitersOf(jobs: readonly Job[]): Map<Workload, Job> {
    if (jobs.length === 0) return new Map();
    const waiters = inverse(this.#groups);
    const groupsOf = inverse<Group, Workload>(
      Array.from(waiters.keys(), (group) => [group, group] as const),
    );
    const reached = new Map<Workload, Job>();
    const queue = Array.from(jobs, (job): [Workload, Job] => [job, job]);
    for (const [workload, job] of queue) {
      for (const group of groupsOf.get(workload) ?? []) {
        for (const waiter of waiters.get(group) ?? []) {
          if (reached.has(waiter)) continue;
          reached.set(waiter, job);
          queue.push([waiter, job]);
        }
        waiters.delete(group);
      }
    }
    return reached;
  }

  /** For each awaited Job, its direct waiters, leaving out those whose `keyOf` repeats. */
  distinctWaiters(keyOf: (waiter: Workload) => string): Map<Workload, Map<string, Workload>> {
    const found = new Map<Workload, Map<string, Workload>>();
    for (const [group, waiters] of inverse(this.#groups)) {
      const distinct = new Map(waiters.map((waiter) => [keyOf(waiter), waiter]));
      for (const job of group) found.set(job, new Map([...(found.get(job) ?? []), ...distinct]));
    }
    return found;
  }

  *#newlyReached(waiter: Workload, followed: Set<Group>): Generator<Job> {
    for (const group of this.#groups.get(waiter) ?? []) {
      if (followed.has(group)) continue;
      followed.add(group);
      yield* group;
    }
  }
}

function inverse<Key, Value>(
  entries: Iterable<readonly [Key, readonly Value[]]>,
): Map<Value, Key[]> {
  const keysOf = new Map<Value, Key[]>();
  for (const [key, values] of entries) {
    for (const value of values) append(keysOf, value, key);
  }
  return keysOf;
}

/** Such as `Deployment api -> Job db-sync -> Job db-init`, where each waits for the next. */
export function describeChain(chain: Chain, job: Job): string {
  const titles = [titleOf(job)];
  let link: Chain | undefined = chain;
  for (; link && (titles.length < LINKS_SHOWN || link.length <= 2); link = link.rest) {
    titles.unshift(titleOf(link.waiter));
  }
  if (link) titles.unshift(titleOf(link.first), `${link.length - 1} more`);
  return titles.join(' -> ');
}
