// A key and its ledger entry leave in one patch, of which admission may keep only the ledger's part.
import { Failure, fieldAt, type KubeObject, type UidRef } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { PolicyContext } from '@trueup/core/policy';
import { formatLedger, ledgerKey, NO_KEYS, readLedger } from '../keys/ledger.ts';
import { markerFor } from '../keys/markers.ts';
import { patchFor, type BlockPlan, type Edit } from '../keys/plan-block.ts';
import type { Key, Section } from '../keys/section.ts';
import type { Target } from './view.ts';

const MOST_TRIES = 3;

export function isRemoval({ decision }: Edit): boolean {
  return decision?.step === 'remove';
}

/**
 * Puts keys whose removal did not last back in their ledgers. Call it after the patch for `blocks`,
 * with the server's answer if there was one. A failure is left to the target's next plan.
 */
export async function putBack(
  { finishingClient: client, policy }: PolicyContext<unknown>,
  watch: Watch<Target>,
  ref: UidRef,
  blocks: readonly BlockPlan[],
  answer?: KubeObject,
): Promise<void> {
  const removing = blocks.filter(
    ({ effect, edits }) => effect !== 'rolls' && edits.some(isRemoval),
  );
  const { metadataOnly } = watch;
  for (let tries = 1; removing.length > 0 && tries <= MOST_TRIES; tries++) {
    try {
      const live = (tries === 1 && answer) || (await client.find(ref, { metadataOnly }));
      if (live?.metadata.uid !== ref.uid) return;
      const edits = removing.flatMap((block) => recordsToRestore(policy.name, live, block));
      if (edits.length === 0) return watch.accept(live);
      const { resourceVersion } = live.metadata;
      return watch.accept(
        await client.patch(ref, patchFor(edits), { resourceVersion, metadataOnly }),
      );
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  }
}

/** The edits to a block's ledger and markers for the keys that were to go and that `live` still has. */
function recordsToRestore(policy: string, live: KubeObject, { edits }: BlockPlan): Edit[] {
  const valueOf = ({ map, key }: Edit): string | undefined => {
    const value = fieldAt(live, [...map, key]);
    return typeof value === 'string' ? value : undefined;
  };
  const stayed = edits
    .filter((edit) => isRemoval(edit) && valueOf(edit) === edit.before)
    .flatMap(({ decision }) => decision ?? []);
  if (stayed.length === 0) return [];
  const markers = stayed.map((one) => markerFor(policy, live.metadata.name, one, '')[0]);
  return edits.flatMap((edit) => {
    const isLedger = edit.key === ledgerKey(policy);
    if (!isLedger && !markers.includes(edit.key)) return [];
    const before = valueOf(edit);
    const value = isLedger ? ledgerWith(policy, before, stayed) : edit.before;
    return value === undefined || value === before ? [] : { ...edit, before, value };
  });
}

function ledgerWith(
  policy: string,
  text: string | undefined,
  keys: readonly Key[],
): string | undefined {
  const listed = (text === undefined ? undefined : readLedger(ledgerKey(policy), text)) ?? NO_KEYS;
  const keysIn = (section: Section): string[] => [
    ...listed[section],
    ...keys.filter((one) => one.section === section).map(({ key }) => key),
  ];
  return formatLedger({ labels: keysIn('labels'), annotations: keysIn('annotations') });
}
