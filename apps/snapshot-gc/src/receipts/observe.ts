import { entryOf, refOf, toKey, type KubeObject } from '@trueup/core';
import type { AppContext, Observer } from '@trueup/core/policy';
import { inParallel } from '@trueup/core/queue';
import { RECEIPT_KIND, type Spec } from '../policy.ts';
import {
  EXPIRY_ANNOTATION,
  outcomeIn,
  PHASE_LABEL,
  readReceipt,
  type DeletionOutcome,
  type Receipt,
} from './format.ts';
import { isDueToGo, type ObservedReceipt } from './plan.ts';
import type { ReceiptWriter } from './writer.ts';

const FIELDS = [
  ['metadata', 'creationTimestamp'],
  ['metadata', 'labels', PHASE_LABEL],
  ['metadata', 'annotations', EXPIRY_ANNOTATION],
];

/** Finds the receipts that have expired, or that a crash or a lost reply has left pending. */
export function observeReceipts(
  { informers, client, clock, flags, signal }: AppContext<Spec>,
  writer: ReceiptWriter,
): Observer<ObservedReceipt> {
  const watch = informers.watch(
    { ...RECEIPT_KIND, namespace: flags.systemNamespace, fields: FIELDS },
    signal,
  );
  const isPending = ({ metadata }: KubeObject): boolean =>
    entryOf(metadata.labels, PHASE_LABEL) === 'Pending';

  /** Reads each pending record live. One that stayed keeps its evidence, as a delete may be late. */
  async function outcomesIn(receipt: Receipt): Promise<Map<string, DeletionOutcome>> {
    const outcomes = new Map<string, DeletionOutcome>();
    await inParallel(receipt.spec.records, flags.concurrency, async (item) => {
      const { uid } = item.record;
      outcomes.set(uid, outcomeIn(receipt, item));
      if (outcomes.get(uid) !== 'Pending') return;
      const live = (await client.find(item.record, { metadataOnly: true, signal }))?.metadata;
      outcomes.set(uid, live?.uid === uid && !live.deletionTimestamp ? 'NotDeleted' : 'Gone');
    });
    return outcomes;
  }

  return {
    keys: () => watch.keys(),
    subscribe(queue) {
      watch.onChange((key) => queue.enqueue(key));
      writer.closed.add((name) => queue.enqueue(toKey(flags.systemNamespace, name)));
    },
    async observe(key) {
      const object = watch.get(key);
      if (!object || writer.open.has(object.metadata.name)) return undefined;
      const seen = {
        object,
        isUnused: writer.unused.has(object.metadata.name),
        date: clock.date().getTime(),
      };
      const live =
        isPending(object) && !isDueToGo(seen) && (await client.find(refOf(object), { signal }));
      const receipt = live && isPending(live) && readReceipt(live);
      return receipt ? { ...seen, object: live, outcomes: await outcomesIn(receipt) } : seen;
    },
  };
}
