import {
  isRefusal,
  keyPatch,
  pendingEdits,
  refOf,
  type ApiError,
  type Blocked,
  type Intent,
  type MergePatch,
  type PolicyContext,
  type Watch,
} from '@trueup/core';
import { digest } from '../keys/digest.ts';
import type { Edit } from '../plan.ts';
import type { PlannedBlock } from './planner.ts';
import type { Target } from './view.ts';

const PRUNED = 'pruned';

/** What became of a plan. */
export interface Delivery {
  /** The target as it now is. */
  target: Target;
  /** The blocks that the server accepted, each with the edits that it did not keep. */
  readonly written: { readonly block: PlannedBlock; readonly dropped: readonly Edit[] }[];
  readonly blocked: Blocked[];
}

/** The one merge patch that makes all edits. */
export function patchFor(blocks: readonly PlannedBlock[]): MergePatch {
  const edits = blocks.flatMap((block) => block.edits);
  // The cache does not keep objects in their own shape, so what is there is rebuilt from the edits.
  const before = keyPatch(
    undefined,
    edits.map(({ map, key, before: value = null }) => ({ map, key, value })),
  );
  return keyPatch(before, edits) ?? {};
}

/** Writes a target's blocks, and keeps each block's fights and refusals apart from the others'. */
export class Writer {
  readonly #context: Pick<PolicyContext<unknown>, 'client' | 'writes'>;

  constructor(context: Pick<PolicyContext<unknown>, 'client' | 'writes'>) {
    this.#context = context;
  }

  async deliver(
    watch: Watch<Target>,
    target: Target,
    blocks: readonly PlannedBlock[],
  ): Promise<Delivery> {
    const { writes } = this.#context;
    const delivery: Delivery = { target, written: [], blocked: [] };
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
    const { client, writes } = this.#context;
    const { target } = delivery;
    try {
      // Ownership was judged on this version, so the patch must not land on another.
      const response = await client.patch(refOf(target), patchFor(blocks), {
        resourceVersion: target.metadata.resourceVersion,
        metadataOnly: watch.metadataOnly,
      });
      watch.accept(response);
      const { resourceVersion } = response.metadata;
      delivery.target = { ...target, metadata: { ...target.metadata, resourceVersion } };
      for (const block of blocks)
        this.#record(block, pendingEdits(response, block.edits), delivery);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      for (const block of blocks) {
        // A refusal need not say which block it is about, so each is tried alone.
        if (blocks.length > 1) await this.#send(watch, [block], delivery);
        else {
          const intent = refusalIntent(target, block, block.edits);
          const message = `${block.path.text}: ${error.message}`;
          delivery.blocked.push(writes.block(intent, reasonFor(error), message));
        }
      }
    }
  }

  #record(block: PlannedBlock, dropped: readonly Edit[], delivery: Delivery): void {
    const { writes } = this.#context;
    const { target, written, blocked } = delivery;
    written.push({ block, dropped });
    if (dropped.length > 0)
      blocked.push(writes.dropped(refusalIntent(target, block, dropped), block.path.text));
    if (dropped.length === block.edits.length) return;
    const result = writes.wrote(fightIntent(target, block));
    if (result.type === 'written' && result.contested) blocked.push(result.contested);
  }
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
