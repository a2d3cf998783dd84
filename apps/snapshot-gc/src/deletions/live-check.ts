// The live check. It only reads, and a cache's word alone never deletes a record.
import { Failure, type KindRef, type ObjectRef } from '@trueup/core';
import { KindNotFoundError } from '@trueup/core/client';
import type { PolicyContext } from '@trueup/core/policy';
import { inParallel } from '@trueup/core/queue';
import { backingRefs } from '../backing/observe.ts';
import {
  canProve,
  LIVE_READ_DEADLINE_MS,
  type Source,
  type SyncedView,
} from '../backing/source.ts';
import type { TrackedRecord } from '../records/scope.ts';

/** A slow cluster gets smaller batches, so that the first read is still fresh after the last. */
const LONGEST_CHECK_MS = 5000;
const PROOF_LIFE_MS = 30_000;
/** A cache that a live read has contradicted gets this long to catch up. */
export const CATCH_UP_MS = 1000;
/** The verbs that discovery lists for a CRD that is being deleted. */
const TERMINATING_VERBS = 'delete,deletecollection,get,list,watch';

/** The backing objects of one record were each read live, and not found. */
export interface Proof {
  readonly entry: TrackedRecord;
  readonly view: SyncedView;
  readonly backing: readonly ObjectRef[];
  /** The absence that it belongs to. */
  readonly since: number;
  readonly checkedAt: number;
}

export type Check =
  | { readonly type: 'checked'; readonly proofs: Proof[]; readonly found: TrackedRecord[] }
  | { readonly type: 'failed'; readonly cause: string };

/** Its objects are going with the kind, which says nothing of what they stood for. */
class KindTerminatingError extends Failure {}

/** Never throws. */
export async function checkLive(
  { clock, signal, flags }: PolicyContext<unknown>,
  source: Source,
  view: SyncedView,
  entries: readonly TrackedRecord[],
): Promise<Check> {
  const options = { metadataOnly: true, signal, deadlineMs: LIVE_READ_DEADLINE_MS };
  const [proofs, found]: [Proof[], TrackedRecord[]] = [[], []];
  const startedAt = clock.now();
  const check = async (entry: TrackedRecord): Promise<void> => {
    const backing = backingRefs(entry.reference, view.watch);
    const proof = { entry, view, backing, since: entry.since, checkedAt: clock.now() };
    if (backing.length === 0 || proof.checkedAt - startedAt > LONGEST_CHECK_MS) return;
    for (const ref of backing)
      if (await view.reader.find(ref, options)) return void found.push(entry);
    proofs.push(proof);
  };
  try {
    await inParallel(entries, flags.concurrency, check);
    // Asked last, so that the answers cover every read above.
    await Promise.all([requireServed(view, view.watch.kind), source.confirm()]);
    return { type: 'checked', proofs, found };
  } catch (error) {
    const cause = error instanceof KindTerminatingError ? error.message : source.explain(error);
    return { type: 'failed', cause };
  }
}

/** Whether nothing has happened since the check that could make it untrue. */
export function stillHolds({ entry, view, since, checkedAt }: Proof, now: number): boolean {
  return (
    entry.assessment?.state === 'orphaned' &&
    entry.since === since &&
    entry.scope.view === view &&
    canProve(view) &&
    now - checkedAt < PROOF_LIFE_MS
  );
}

async function requireServed({ reader }: SyncedView, kind: KindRef): Promise<void> {
  if (!(await reader.discovery.serves(kind))) throw new KindNotFoundError(kind);
  const { verbs } = await reader.discovery.resolve(kind);
  if (verbs.toSorted().join() === TERMINATING_VERBS)
    throw new KindTerminatingError(`the CRD of ${kind.kind} is being deleted`);
}
