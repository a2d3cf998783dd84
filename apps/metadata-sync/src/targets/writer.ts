import {
  ApiError,
  FencedError,
  fieldAt,
  isRefusal,
  pendingEdits,
  refOf,
  type Blocked,
  type Intent,
  type KubeObject,
  type PolicyContext,
  type Watch,
} from '@trueup/core';
import type { Obstacle } from '../keys/claims.ts';
import { digest } from '../keys/digest.ts';
import { describeKey, type Key } from '../keys/section.ts';
import { patchFor, type Edit } from '../plan.ts';
import { NOT_PERSISTED, type FailedWrites } from '../state/failed-writes.ts';
import { isRemoval, type DroppedRemovals } from './dropped-removals.ts';
import type { PlannedBlock } from './planner.ts';
import { refusedAmong } from './refusals.ts';
import type { Target } from './view.ts';

const PRUNED = 'pruned';
const DROPPED =
  'the API server accepted the write but did not keep it; a schema or an admission rule drops it';

/** What became of a plan. */
export interface Delivery {
  /** The target as it was planned on, with the version that it now has. */
  target: Target;
  /** The server's answer to the last write that it accepted. */
  response?: KubeObject;
  /** The server refused or dropped a key, so the rest of its block is to be planned again. */
  hasFailedKeys: boolean;
  /** The blocks that the server accepted, each with the edits that it did not keep. */
  readonly written: { readonly block: PlannedBlock; readonly dropped: readonly Edit[] }[];
  readonly blocked: Blocked[];
}

/** How the problem of a failed write starts, after its path. With no key, it is about the whole block. */
export function failurePrefix(key?: Key): string {
  return `the ${key ? describeKey(key) : 'block'} cannot be written: `;
}

/** Writes a target's blocks, and keeps each block's fights and each key's failures apart from the others'. */
export class Writer {
  readonly #context: Pick<PolicyContext<unknown>, 'client' | 'writes'>;
  readonly #failedWrites: FailedWrites;
  readonly #droppedRemovals: DroppedRemovals;

  constructor(
    context: Pick<PolicyContext<unknown>, 'client' | 'writes'>,
    failedWrites: FailedWrites,
    droppedRemovals: DroppedRemovals,
  ) {
    this.#droppedRemovals = droppedRemovals;
    this.#failedWrites = failedWrites;
    this.#context = context;
  }

  async deliver(
    watch: Watch<Target>,
    target: Target,
    blocks: readonly PlannedBlock[],
  ): Promise<Delivery> {
    const { writes } = this.#context;
    const delivery: Delivery = { target, hasFailedKeys: false, written: [], blocked: [] };
    const due: PlannedBlock[] = [];
    for (const block of blocks) {
      const hasEdits = block.edits.length > 0;
      const blocked = hasEdits
        ? ((await writes.check(refusalIntent(target, block, block.edits))) ??
          (await writes.check(fightIntent(target, block))))
        : writes.atRest({ object: refOf(target), part: fightPart(block) });
      if (blocked) delivery.blocked.push(blocked);
      else if (hasEdits) due.push(block);
    }
    if (due.length > 0) await this.#send(watch, due, delivery);
    return delivery;
  }

  async #send(watch: Watch<Target>, blocks: PlannedBlock[], delivery: Delivery): Promise<void> {
    const edits = blocks.flatMap((block) => block.edits);
    let response: KubeObject;
    try {
      if (await this.#wouldDropRemoval(watch, blocks, delivery)) return;
      response = await this.#patch(watch, delivery.target, edits);
    } catch (error) {
      if (!isRefusal(error)) {
        if (mayHaveLanded(error)) {
          for (const block of blocks) this.#noteUnanswered(block);
          await this.#droppedRemovals.putBack(watch, delivery.target, blocks);
        }
        throw error;
      }
      // A refusal need not say which block it is about, so each is tried alone.
      for (const block of blocks)
        await (blocks.length > 1
          ? this.#send(watch, [block], delivery)
          : this.#noteRefused(watch, block, error, delivery));
      return;
    }
    watch.accept(response);
    for (const block of blocks) this.#noteAccepted(block, response, delivery);
    const latest = await this.#droppedRemovals.putBack(watch, delivery.target, blocks, response);
    if (latest && latest !== response) watch.accept(latest);
    delivery.response = latest;
    // What has changed since the answer was not planned on, so no other block may be written over it.
    const { resourceVersion } = response.metadata;
    delivery.target = {
      ...delivery.target,
      metadata: { ...delivery.target.metadata, resourceVersion },
    };
  }

  /** A ledger cannot be put back in a template that rolls, so a removal there gets a dry run first. */
  async #wouldDropRemoval(
    watch: Watch<Target>,
    blocks: readonly PlannedBlock[],
    delivery: Delivery,
  ): Promise<boolean> {
    const rolling = blocks.filter(
      ({ effect, edits }) => effect === 'rolls' && edits.some(isRemoval),
    );
    if (rolling.length === 0) return false;
    const all = blocks.flatMap((block) => block.edits);
    const answer = await this.#patch(watch, delivery.target, all, true);
    const dropped = rolling.flatMap(({ at, edits }) =>
      pendingEdits(answer, edits.filter(isRemoval)).flatMap(({ decision }) =>
        decision ? { at, decision } : [],
      ),
    );
    for (const { at, decision } of dropped)
      this.#failedWrites.note(at, decision, obstacleTo(decision, NOT_PERSISTED, DROPPED));
    delivery.hasFailedKeys ||= dropped.length > 0;
    return dropped.length > 0;
  }

  /** Ownership was judged on this version, so the patch must not land on another. */
  #patch(
    watch: Watch<Target>,
    target: Target,
    edits: readonly Edit[],
    dryRun = false,
  ): Promise<KubeObject> {
    return this.#context.client.patch(refOf(target), patchFor(edits), {
      resourceVersion: target.metadata.resourceVersion,
      metadataOnly: watch.metadataOnly,
      dryRun,
    });
  }

  /** The patch may have landed with its removals dropped, which would take them out of the ledger. */
  #noteUnanswered({ at, decisions }: PlannedBlock): void {
    for (const decision of decisions)
      if (decision.step === 'remove') this.#failedWrites.note(at, decision, undefined);
  }

  async #noteRefused(
    watch: Watch<Target>,
    block: PlannedBlock,
    refusal: ApiError,
    delivery: Delivery,
  ): Promise<void> {
    const { target } = delivery;
    const records = block.edits.filter(({ decision }) => !decision);
    const tryOut = (edits: readonly Edit[]): Promise<ApiError | undefined> =>
      this.#patch(watch, target, [...edits, ...records], true).then(
        () => undefined,
        (error: unknown) => (isRefusal(error) ? error : Promise.reject(error)),
      );
    const refused = await refusedAmong(
      block.edits.filter(({ decision }) => decision),
      refusal,
      tryOut,
    );
    for (const [{ decision }, error] of refused) {
      if (!decision) continue;
      this.#failedWrites.note(
        block.at,
        decision,
        obstacleTo(decision, reasonFor(error), error.message),
      );
      delivery.hasFailedKeys = true;
    }
    if (refused.size === 0)
      this.#block(block, block.edits, reasonFor(refusal), refusal.message, delivery);
  }

  #noteAccepted(block: PlannedBlock, response: KubeObject, delivery: Delivery): void {
    const dropped = pendingEdits(response, block.edits);
    delivery.written.push({ block, dropped });
    for (const { map, key, decision } of dropped) {
      if (!decision) continue;
      const left = fieldAt(response, [...map, key]);
      const after = { ...decision, current: typeof left === 'string' ? left : undefined };
      // A key that admission gave a value of its own is still one that this policy put there.
      after.isOwned ||= after.current !== decision.current;
      this.#failedWrites.note(block.at, after, obstacleTo(decision, NOT_PERSISTED, DROPPED));
      delivery.hasFailedKeys = true;
    }
    if (dropped.length > 0 && dropped.every(({ decision }) => !decision))
      this.#block(block, dropped, NOT_PERSISTED, DROPPED, delivery);
    if (dropped.length === block.edits.length) return;
    const result = this.#context.writes.wrote(fightIntent(delivery.target, block));
    if (result.type === 'written' && result.contested) delivery.blocked.push(result.contested);
  }

  #block(
    block: PlannedBlock,
    edits: readonly Edit[],
    reason: string,
    cause: string,
    delivery: Delivery,
  ): void {
    const intent = refusalIntent(delivery.target, block, edits);
    const message = `${block.path.text}: ${failurePrefix()}${cause}`;
    delivery.blocked.push(this.#context.writes.block(intent, reason, message));
  }
}

function mayHaveLanded(error: unknown): boolean {
  return error instanceof ApiError ? error.code >= 500 : !(error instanceof FencedError);
}

function obstacleTo(key: Key, reason: string, cause: string): Obstacle {
  return { reason, message: failurePrefix(key) + cause };
}

/** Having to write twice for what one source gives is a fight, whatever became of the ledger. */
function fightIntent(target: Target, block: PlannedBlock): Intent {
  return {
    object: refOf(target),
    part: fightPart(block),
    goal: block.source?.derived.goal ?? PRUNED,
    paths: block.edits.map(({ map, key }) => [...map, key]),
  };
}

/** Each source has its own history, so a key that flips its target's own link is caught too. */
function fightPart({ path, source }: PlannedBlock): string {
  return `${path.text} ${source?.metadata.name ?? ''}`;
}

/** A refusal holds only for the very same edits, so that it delays no other repair. */
function refusalIntent(target: Target, block: PlannedBlock, edits: readonly Edit[]): Intent {
  return {
    object: refOf(target),
    part: block.path.text,
    // Read only for a block that has been refused, so most writes compute no digest.
    get goal() {
      return digest(edits.map(({ map, key, value }) => [map.at(-1), key, value]));
    },
  };
}

function reasonFor({ code, causes, message }: ApiError): string {
  if (code === 413 || causes.some(({ reason }) => reason === 'FieldValueTooLong'))
    return 'TooLarge';
  return code === 422 && /\bimmutable\b/i.test(message) ? 'Immutable' : 'Refused';
}
