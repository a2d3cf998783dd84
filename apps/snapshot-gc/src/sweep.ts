// From proofs to deletions: read each record whole, write the receipt, delete, settle the receipt.
import {
  ApiError,
  counted,
  describeRef,
  FencedError,
  inParallel,
  isRefusal,
  isSameContent,
  isStale,
  matchesSelector,
  NAMESPACE_KIND,
  refOf,
  timestamp,
  type KubeObject,
  type Logger,
} from '@trueup/core';
import type { Entry } from './entry.ts';
import { QUIET_MS } from './plan.ts';
import { stillHolds, type Proof } from './proof.ts';
import { CATCH_UP_MS } from './prover.ts';
import {
  LARGEST_ITEM_BYTES,
  packed,
  sizeOf,
  toItem,
  type Fate,
  type ReceiptItem,
} from './receipts/format.ts';
import { remove } from './removal.ts';
import type { Scope } from './scope.ts';
import type { Tools } from './tools.ts';

/** A refused deletion is tried again after as long as it has been refused, within these bounds. */
const REFUSAL_PAUSE_MS = { shortest: 1000, longest: 600_000 };

interface Candidate {
  readonly proof: Proof;
  readonly resourceVersion: string;
  readonly item: ReceiptItem;
  readonly bytes: number;
}

export interface SweepOptions {
  readonly scope: Scope;
  readonly log: Logger;
  /** The records that the brake, asked now, does not hold. */
  readonly free: () => ReadonlySet<Entry>;
  readonly isApproved: (entry: Entry) => boolean;
}

/** One batch of deletions. */
export class Sweep {
  readonly #tools: Tools;
  readonly #options: SweepOptions;
  readonly #closing: Promise<void>[] = [];
  /** The brake's last answer. */
  #free: { readonly entries: ReadonlySet<Entry>; readonly askedAt: number } | undefined;

  constructor(tools: Tools, options: SweepOptions) {
    this.#tools = tools;
    this.#options = options;
  }

  /** Ends with the last delete. `settled` must follow, whether it throws or not. */
  async run(proofs: readonly Proof[]): Promise<void> {
    if (!(await this.#isNamespaceSelected())) {
      for (const { entry } of proofs) this.#postpone(entry, CATCH_UP_MS);
      return;
    }
    const candidates: Candidate[] = [];
    const gates = new Map<string, Promise<boolean>>();
    await inParallel(proofs, this.#tools.width, async (proof) => {
      const record =
        (await this.#isGateOpen(proof.entry, gates)) && (await this.#read(proof.entry));
      if (record) candidates.push(...this.#nominate(proof, record));
      else this.#postpone(proof.entry, CATCH_UP_MS);
    });
    for (const batch of packed(candidates)) await this.#deleteAll(batch);
  }

  /** Resolves once the receipts say what happened. */
  async settled(): Promise<void> {
    await Promise.all(this.#closing);
  }

  /** By a list, since a selection has no right to `get` Namespaces. */
  async #isNamespaceSelected(): Promise<boolean> {
    const { client, policy, signal } = this.#tools.context;
    const { namespaceSelector } = policy.spec.records;
    const { namespace } = this.#options.scope.place;
    if (!namespaceSelector || namespace === '') return true;
    const fieldSelector = `metadata.name=${namespace}`;
    const live = await client.list(NAMESPACE_KIND, { fieldSelector, metadataOnly: true, signal });
    return live.some(({ metadata }) => matchesSelector(namespaceSelector, metadata.labels));
  }

  #isGateOpen({ gateKeys: [key] }: Entry, asked: Map<string, Promise<boolean>>): Promise<boolean> {
    const { census, context } = this.#tools;
    if (!census.gates || key === undefined) return Promise.resolve(!census.gates);
    const answer = asked.get(key) ?? census.gates.isOpenLive(key, context.client, context.signal);
    asked.set(key, answer);
    return answer;
  }

  /**
   * The whole record, if it still says all that it was judged on. The server's cache may answer,
   * since the delete names the version that is read here and fails on any other.
   */
  async #read(entry: Entry): Promise<KubeObject | undefined> {
    const { census, context } = this.#tools;
    const live = await context.client.find(refOf(entry.record), {
      notOlderThan: entry.record.metadata.resourceVersion,
      signal: context.signal,
    });
    if (live?.metadata.uid !== entry.record.metadata.uid) census.markDeleted(entry);
    else if (isSameContent(census.records.watch.project(live), entry.record)) return live;
    return undefined;
  }

  #nominate(proof: Proof, record: KubeObject): Candidate[] {
    const { clock } = this.#tools.context;
    const dateOf = (time: number): string =>
      timestamp(new Date(clock.date().getTime() - (clock.now() - time)));
    const item = toItem(record, {
      backing: proof.backing,
      absentSince: dateOf(proof.since),
      notFoundAt: dateOf(proof.checkedAt),
      approved: this.#options.isApproved(proof.entry),
    });
    const bytes = sizeOf(item);
    const { resourceVersion } = record.metadata;
    if (bytes <= LARGEST_ITEM_BYTES) return [{ proof, resourceVersion, item, bytes }];
    this.#refuse(
      proof.entry,
      'Refused',
      'the record is too large for a receipt; delete it yourself',
    );
    return [];
  }

  async #deleteAll(all: readonly Candidate[]): Promise<void> {
    const { context, receipts, width } = this.#tools;
    const { scope } = this.#options;
    const batch = this.#stillDue(all);
    if (batch.length === 0) return;
    const receipt = await receipts.open(context, {
      place: scope.place,
      identity: scope.feed?.source.identity,
      items: batch.map(({ item }) => item),
    });
    const fates = new Map<string, Fate>(batch.map(({ item }) => [item.record.uid, 'NotDeleted']));
    try {
      await inParallel(this.#stillDue(batch), width, (one) =>
        this.#delete(one, fates, receipt.name),
      );
    } finally {
      const entries = batch.map(({ proof }) => proof.entry);
      this.#closing.push(receipts.close(receipt, fates, entries));
      const count = [...fates.values()].filter((fate) => fate === 'Deleted').length;
      const message = `Deleted ${counted(count, 'record')}; see DeletionReceipt ${receipt.name}`;
      if (count > 0) context.event({ type: 'Normal', reason: 'Deleted', message });
    }
  }

  #stillDue(batch: readonly Candidate[]): Candidate[] {
    this.#free = undefined;
    return batch.filter(({ proof }) => this.#isDue(proof));
  }

  /** A delete may wait long for its turn. The brake looks at every orphan, so its answer is reused briefly. */
  #isDue(proof: Proof): boolean {
    const now = this.#tools.context.clock.now();
    if (!this.#free || now - this.#free.askedAt >= QUIET_MS)
      this.#free = { entries: this.#options.free(), askedAt: now };
    return this.#free.entries.has(proof.entry) && stillHolds(proof, now);
  }

  async #delete(candidate: Candidate, fates: Map<string, Fate>, receipt: string): Promise<void> {
    const { context, census, ownDeletions, onDeleted } = this.#tools;
    const { proof, resourceVersion, item } = candidate;
    const { entry } = proof;
    const withdraw = ownDeletions.add(item.record.uid);
    const removal = await remove(context.client, item.record, resourceVersion, () =>
      this.#isDue(proof),
    );
    fates.set(item.record.uid, removal.fate);
    if (removal.fate === 'NotDeleted') withdraw();
    if ('error' in removal) return this.#recover(entry, removal.error);
    census.markDeleted(entry);
    if (removal.fate === 'Gone') return;
    onDeleted();
    const backing = proof.backing.map(describeRef);
    this.#options.log.info({ object: describeRef(item.record), backing, receipt }, 'deleted');
  }

  /** Throws unless the failure may be this record's alone, as an admission webhook's 500 may. */
  #recover(entry: Entry, error: unknown): void {
    if (isRefusal(error)) this.#refuse(entry, 'Refused', error.message);
    else if (isStale(error) || error instanceof FencedError) this.#postpone(entry, CATCH_UP_MS);
    else if (error instanceof ApiError && error.code === 500)
      this.#refuse(entry, 'Failing', error.message);
    else throw error;
  }

  #refuse(entry: Entry, reason: string, message: string): void {
    const now = this.#tools.context.clock.now();
    const { shortest, longest } = REFUSAL_PAUSE_MS;
    entry.refusal = { reason, message, since: entry.refusal?.since ?? now };
    this.#postpone(entry, Math.min(Math.max(now - entry.refusal.since, shortest), longest));
  }

  #postpone(entry: Entry, ms: number): void {
    entry.notBefore = this.#tools.context.clock.now() + ms;
  }
}
