// A key and its ledger entry leave in one patch, of which admission may keep only the ledger's part.
import { Failure, fieldAt, refOf, type Client, type KubeObject, type Watch } from '@trueup/core';
import { formatLedger, ledgerKey, NO_KEYS, readLedger } from '../keys/ledger.ts';
import { markerFor } from '../keys/markers.ts';
import type { Key, Section } from '../keys/section.ts';
import { patchFor, type BlockPlan, type Edit } from '../plan.ts';
import type { Target } from './view.ts';

const MOST_TRIES = 3;

export function isRemoval({ decision }: Edit): boolean {
  return decision?.step === 'remove';
}

/** Puts keys whose removal did not last back in their ledgers. */
export class DroppedRemovals {
  readonly #client: Client;
  readonly #policy: string;

  /** This finishes a write that has begun, so `client` must go on when the policy changes or goes. */
  constructor(client: Client, policy: string) {
    this.#client = client;
    this.#policy = policy;
  }

  /**
   * Call after the patch for `blocks`, with the server's answer if there was one. Gives the target
   * as it was last seen. A failure is left to the target's next plan, which knows of these keys too.
   */
  async putBack(
    watch: Watch<Target>,
    target: Target,
    blocks: readonly BlockPlan[],
    answer?: KubeObject,
  ): Promise<KubeObject | undefined> {
    const removing = blocks.filter(
      ({ effect, edits }) => effect !== 'rolls' && edits.some(isRemoval),
    );
    if (removing.length === 0) return answer;
    const [ref, { metadataOnly }] = [refOf(target), watch];
    let known = answer;
    for (let tries = 1; tries <= MOST_TRIES; tries++) {
      try {
        const live = known ?? (await this.#client.find(ref, { metadataOnly }));
        if (live?.metadata.uid !== ref.uid) break;
        const edits = removing.flatMap((block) => recordsToRestore(this.#policy, live, block));
        if (edits.length === 0) return live;
        const { resourceVersion } = live.metadata;
        return await this.#client.patch(ref, patchFor(edits), { resourceVersion, metadataOnly });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        known = undefined;
      }
    }
    return answer;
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
