// Pure: the edits that keep a block's ledger and markers true to a set of decisions.
import { entryOf } from '@trueup/core';
import { ledgerIn, type Block, type Copies } from './block.ts';
import { staysOwned, type Decision } from './decide.ts';
import { formatLedger, ledgerKey } from './ledger.ts';
import { markerFor, policyOfMarker } from './markers.ts';
import type { Section } from './section.ts';

/** A change to one annotation. Null removes it. */
export interface LedgerEdit {
  readonly key: string;
  readonly before: string | undefined;
  readonly value: string | null;
}

export function ledgerEdits(
  policy: string,
  block: Block,
  decisions: readonly Decision[],
): LedgerEdit[] {
  const listed = decisions.filter((one) => staysOwned(one) || one.wasDropped);
  const { copies } = block;
  const edits = ledgerEdit(policy, block, listed);
  if (!copies) return edits;
  const markers = markerEdits(policy, copies, listed);
  if (!copies.isReplicaSet) return [...edits, ...markers];
  // The Deployment's controller would put back what it has copied here, so that is left to it.
  const isCopied = ({ key }: LedgerEdit): boolean => copies.foreignAnnotations.includes(key);
  return [
    ...edits.filter((edit) => !isCopied(edit)),
    ...markers.filter((edit) => edit.value !== null || !isCopied(edit)),
  ];
}

function ledgerEdit(policy: string, block: Block, listed: readonly Decision[]): LedgerEdit[] {
  const ledger = ledgerIn(block, policy);
  const keysIn = (section: Section): string[] =>
    listed.filter((one) => one.section === section).map(({ key }) => key);
  const text = formatLedger({ labels: keysIn('labels'), annotations: keysIn('annotations') });
  // A damaged ledger is evidence, so it stays until there is something to put in its place.
  if (text === ledger?.text || (text === undefined && ledger?.isDamaged)) return [];
  return [{ key: ledgerKey(policy), before: ledger?.text, value: text ?? null }];
}

/** A Deployment's labels get no markers, since a rollback would take those away with the ledger. */
function markerEdits(policy: string, copies: Copies, listed: readonly Decision[]): LedgerEdit[] {
  const wanted = new Map(
    listed.flatMap((one) => {
      const value = one.step === 'hold' ? one.current : (one.wanted ?? one.current);
      const isMarked =
        value !== undefined && (copies.isReplicaSet || one.section === 'annotations');
      return isMarked ? [markerFor(policy, copies.name, one, value)] : [];
    }),
  );
  const stored = Object.keys(copies.markers).filter((key) => policyOfMarker(key) === policy);
  return [...new Set([...stored, ...wanted.keys()])]
    .map((key) => ({ key, before: entryOf(copies.markers, key), value: wanted.get(key) ?? null }))
    .filter(({ before, value }) => before !== value);
}
