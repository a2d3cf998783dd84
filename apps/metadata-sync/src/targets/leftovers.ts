import { keyOf, KindNotFoundError, type PolicyContext } from '@trueup/core';
import { ledgerIn } from '../keys/block.ts';
import type { Ledger } from '../keys/ledger.ts';
import type { Spec } from '../policy.ts';
import type { PolicyRecord } from '../state/record.ts';
import type { TargetKind } from './target-kind.ts';
import type { Target } from './view.ts';

/** Follows the pruning of paths that the policy no longer lists, to its end. */
export class Leftovers {
  readonly #context: PolicyContext<Spec>;
  readonly #record: PolicyRecord;
  readonly #namespaces: readonly string[] | undefined;
  /** Targets that have had their turn and may still hold a ledger, because of a problem. */
  readonly #tried = new Set<string>();

  constructor(
    context: PolicyContext<Spec>,
    record: PolicyRecord,
    namespaces: readonly string[] | undefined,
  ) {
    this.#context = context;
    this.#namespaces = namespaces;
    this.#record = record;
  }

  noteTried(queueKey: string): void {
    this.#tried.add(queueKey);
  }

  /** Throws if a kind that is to be pruned exists and cannot be listed. */
  requireReadable({ leftovers, watch: { state } }: TargetKind): void {
    if (leftovers.length === 0 || state.type !== 'failing') return;
    if (!(state.error instanceof KindNotFoundError)) throw state.error;
  }

  /** Forgets a kind's leftovers once they are clean. Gives false while some target is yet to be tried. */
  async settle(kind: TargetKind): Promise<boolean> {
    const { state } = kind.watch;
    if (kind.leftovers.length === 0) return true;
    this.requireReadable(kind);
    // A kind that is gone may come back, so it stays on record, but nothing waits for it.
    if (state.type !== 'synced') return state.type === 'failing';
    let isClean = true;
    for (const [key, target] of kind.watch.entries()) {
      if (!this.#holdsLedger(kind, target)) continue;
      if (!this.#tried.has(kind.queueKey(key))) return false;
      isClean = false;
    }
    if (!isClean && !this.#context.policy.deleting) return true;
    if (await this.#cacheMissesLedger(kind)) return false;
    if (isClean) {
      this.#record.forget(kind.leftovers);
      kind.forgetLeftovers();
    }
    return true;
  }

  /** There is no second chance, so the server has the last word. */
  async #cacheMissesLedger(kind: TargetKind): Promise<boolean> {
    const { client, signal } = this.#context;
    const { watch } = kind;
    const { metadataOnly } = watch;
    let isMissing = false;
    const namespaces = watch.resource?.namespaced ? this.#namespaces : undefined;
    for (const namespace of namespaces ?? [undefined]) {
      for await (const { items } of client.pages(watch.kind, { namespace, metadataOnly, signal })) {
        for (const item of items) {
          if (!this.#holdsLedger(kind, watch.project(item))) continue;
          const cached = watch.get(keyOf(item));
          if (cached && this.#holdsLedger(kind, cached)) continue;
          this.#tried.delete(kind.queueKey(keyOf(item)));
          watch.accept(item);
          isMissing = true;
        }
      }
    }
    return isMissing;
  }

  #holdsLedger(kind: TargetKind, { metadata, derived }: Target): boolean {
    if (metadata.deletionTimestamp !== undefined) return false;
    return derived.blocks.some(
      (block, index) =>
        isToBePruned(ledgerIn(block, this.#context.policy.name)) &&
        kind.leftovers.some(({ path }) => path === kind.paths[index]?.text),
    );
  }
}

/** A copy that owns nothing stays on a ReplicaSet for as long as its Deployment has the original. */
function isToBePruned(ledger: Ledger | undefined): boolean {
  return (
    ledger !== undefined && (!ledger.isCopy || ledger.labels.length + ledger.annotations.length > 0)
  );
}
