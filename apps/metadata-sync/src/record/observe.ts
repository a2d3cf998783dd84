import { keyOf } from '@trueup/core';
import { KindNotFoundError } from '@trueup/core/client';
import type { Observer, PolicyContext, Queue } from '@trueup/core/policy';
import { ledgerIn } from '../keys/block.ts';
import type { Ledger } from '../keys/ledger.ts';
import type { Spec } from '../policy.ts';
import type { TargetKind } from '../targets/target-kind.ts';
import type { Targets } from '../targets/targets.ts';
import type { Target } from '../targets/view.ts';
import type { PendingPrunes } from './plan.ts';
import type { PolicyRecord } from './policy-record.ts';

/** Changes to the record within this time share a write. */
export const RECORD_DEBOUNCE = { quietMs: 250 };

/** How far the pruning of paths that the policy no longer lists has got. */
export function observeRecord(
  { policy, client, flags, signal }: PolicyContext<Spec>,
  record: PolicyRecord,
  targets: Targets,
  targetQueue: Pick<Queue, 'isSettled'>,
): Observer<readonly PendingPrunes[]> {
  const holdsLedger = (kind: TargetKind, { metadata, derived }: Target): boolean =>
    metadata.deletionTimestamp === undefined &&
    derived.blocks.some(
      (block, index) =>
        isToBePruned(ledgerIn(block, policy.name)) &&
        kind.pendingPrunes.some(({ path }) => path === kind.paths[index]?.text),
    );

  async function progressOf(kind: TargetKind): Promise<PendingPrunes['progress']> {
    const { state } = kind.watch;
    if (state.type === 'syncing') return 'unknown';
    if (state.type === 'failing')
      return state.error instanceof KindNotFoundError ? 'kind absent' : { error: state.error };
    const isPruned = !kind.watch.values().some((target) => holdsLedger(kind, target));
    if (!isPruned && !policy.deleting) return 'ledgers left';
    // A deleted policy is let go once every target has had its turn, even if a problem keeps a ledger.
    if ((!isPruned && !targetQueue.isSettled) || (await isCacheBehind(kind))) return 'unknown';
    return isPruned ? 'pruned' : 'ledgers left';
  }

  /** There is no second chance to prune, so the server has the last word. */
  async function isCacheBehind(kind: TargetKind): Promise<boolean> {
    const { watch } = kind;
    const options = { metadataOnly: watch.metadataOnly, signal };
    let isBehind = false;
    for (const namespace of (watch.resource?.namespaced && flags.namespaces) || [undefined]) {
      for await (const { items } of client.pages(watch.kind, { ...options, namespace })) {
        for (const item of items.filter((one) => holdsLedger(kind, watch.project(one)))) {
          const cached = watch.get(keyOf(item));
          if (cached && holdsLedger(kind, cached)) continue;
          await targets.refresh(kind.queueKey(keyOf(item)));
          isBehind = true;
        }
      }
    }
    return isBehind;
  }

  return {
    subscribe(queue) {
      record.changes.add(() => queue.enqueue());
      for (const kind of targets.kinds)
        kind.watch.onChange(() => kind.pendingPrunes.length > 0 && queue.enqueue());
    },
    async observe() {
      await record.load();
      const kinds = targets.kinds.filter((kind) => kind.pendingPrunes.length > 0);
      return Promise.all(kinds.map(async (kind) => ({ kind, progress: await progressOf(kind) })));
    },
  };
}

/** A copy that owns nothing stays on a ReplicaSet for as long as its Deployment has the original. */
function isToBePruned(ledger: Ledger | undefined): boolean {
  return !!ledger && (!ledger.isCopy || ledger.labels.length + ledger.annotations.length > 0);
}
