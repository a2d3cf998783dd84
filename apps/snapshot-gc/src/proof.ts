// The live check. It only reads, and a cache's word alone never deletes a record.
import { Failure, inParallel, KindNotFoundError, type KindRef, type ObjectRef } from '@trueup/core';
import { backingRefs } from './backing/observe.ts';
import { canProve, LIVE_READ_DEADLINE_MS, type ClearSight, type Source } from './backing/source.ts';
import type { Entry } from './entry.ts';
import type { Tools } from './tools.ts';

/** A slow cluster gets smaller batches, so that the first read is still fresh after the last. */
const LONGEST_CHECK_MS = 5000;
const PROOF_LIFE_MS = 30_000;
/** The verbs that discovery lists for a CRD that is being deleted. */
const TERMINATING_VERBS = 'delete,deletecollection,get,list,watch';

/** The backing objects of one record were each read live, and not found. */
export interface Proof {
  readonly entry: Entry;
  readonly sight: ClearSight;
  readonly backing: readonly ObjectRef[];
  /** The absence that it belongs to. */
  readonly since: number;
  readonly checkedAt: number;
}

export type Check =
  | { readonly type: 'checked'; readonly proofs: Proof[]; readonly found: Entry[] }
  | { readonly type: 'failed'; readonly cause: string };

/** Its objects are going with the kind, which says nothing of what they stood for. */
class KindTerminatingError extends Failure {}

/** Never throws. */
export async function checkLive(
  { context: { clock, signal }, width }: Tools,
  source: Source,
  sight: ClearSight,
  entries: readonly Entry[],
): Promise<Check> {
  const options = { metadataOnly: true, signal, deadlineMs: LIVE_READ_DEADLINE_MS };
  const [proofs, found]: [Proof[], Entry[]] = [[], []];
  const startedAt = clock.now();
  const check = async (entry: Entry): Promise<void> => {
    const backing = backingRefs(entry.reference, sight.watch);
    const proof = { entry, sight, backing, since: entry.since, checkedAt: clock.now() };
    if (backing.length === 0 || proof.checkedAt - startedAt > LONGEST_CHECK_MS) return;
    for (const ref of backing)
      if (await sight.reader.find(ref, options)) return void found.push(entry);
    proofs.push(proof);
  };
  try {
    await inParallel(entries, width, check);
    // Asked last, so that the answers cover every read above.
    await Promise.all([requireServed(sight, sight.watch.kind), source.confirm()]);
    return { type: 'checked', proofs, found };
  } catch (error) {
    const cause = error instanceof KindTerminatingError ? error.message : source.explain(error);
    return { type: 'failed', cause };
  }
}

/** Whether nothing has happened since the check that could make it untrue. */
export function stillHolds({ entry, sight, since, checkedAt }: Proof, now: number): boolean {
  return (
    entry.finding?.state === 'orphaned' &&
    entry.since === since &&
    entry.scope.sight === sight &&
    canProve(sight) &&
    now - checkedAt < PROOF_LIFE_MS
  );
}

async function requireServed({ reader }: ClearSight, kind: KindRef): Promise<void> {
  if (!(await reader.discovery.serves(kind))) throw new KindNotFoundError(kind);
  const { verbs } = await reader.discovery.resolve(kind);
  if (verbs.toSorted().join() === TERMINATING_VERBS)
    throw new KindTerminatingError(`the CRD of ${kind.kind} is being deleted`);
}
