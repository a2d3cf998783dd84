import { Index, type JobDirectory } from './directory.ts';
import type { Group } from './graph.ts';
import type { Inventory } from './inventory.ts';
import type { Job, Workload } from './resource.ts';
import { inOrder, isInTime, type Slot, type Tool } from './tools/tool.ts';

/** An init container that seems to wait for a Job. */
export interface Suspicion {
  readonly waiter: Workload;
  readonly container: string;
  readonly slot: Slot;
  /** Whether every Job that it may mean runs after it. */
  readonly late: boolean;
}

const ANY_MIGRATION = '';
const MOST_NAME_PARTS = 16;

/** For each Job that an init container seems to wait for, the earliest such container. */
export function suspicionsOf(
  { jobs, suspected }: Inventory,
  directory: JobDirectory,
  tool: Tool,
): Map<Job, Suspicion> {
  const suspicions = new Map<Job, Suspicion>();
  if (suspected.length === 0) return suspicions;
  const candidates = jobs.filter((job) => job.seemsMigration && tool.slotOf(job));
  const migrations = new Index(candidates, (job) => likenessesOf(job.name, job.images));
  const likeliest = (waiter: Workload, images: readonly string[]) =>
    likenessesOf(waiter.name, images)
      .map((key) => migrations.get(key, waiter.namespace))
      .find((group) => group.some((job) => job !== waiter)) ?? [];
  const seen = new Set<Group>();
  for (const { item, slot } of inOrder(suspected, ({ waiter }) => tool.slotOf(waiter))) {
    const { waiter, container, reads, images } = item;
    const groups = reads.map((reference) => directory.find(reference, waiter.namespace));
    for (const group of reads.length > 0 ? groups : [likeliest(waiter, images)]) {
      if (seen.has(group)) continue;
      seen.add(group);
      const others = group.filter((job) => job !== waiter);
      const late = !others.some((job) => isInTime(tool.slotOf(job), slot));
      for (const job of others) {
        const known = suspicions.get(job);
        if (!known || (late && !known.late)) suspicions.set(job, { waiter, container, slot, late });
      }
    }
  }
  return suspicions;
}

/** What a migration may share with its application, the most telling first. */
function likenessesOf(name: string, images: readonly string[]): string[] {
  const parts = name.split('-', MOST_NAME_PARTS);
  const prefixes = parts.map((_, at) => `name ${parts.slice(0, parts.length - at).join('-')}`);
  return [...prefixes, ...new Set(images.map((image) => `image ${image}`)), ANY_MIGRATION];
}
