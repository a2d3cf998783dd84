// The ledger, version 1: which keys of a block a policy owns, in an annotation of that block.
import { compareText, isMap } from '@trueup/core';
import { GROUP } from '@trueup/core/schema';
import type { BySection } from './section.ts';

const LEDGER_PREFIX = `sync.${GROUP}/`;

export type OwnedKeys = BySection<readonly string[]>;

export interface Ledger extends OwnedKeys {
  readonly policy: string;
  /** Undefined if the block has no such annotation, and the keys are known in another way. */
  readonly text: string | undefined;
  /** A damaged ledger lists no keys. */
  readonly isDamaged: boolean;
  /** Kubernetes may have brought it here from another object. */
  readonly isCopy?: boolean;
}

export const NO_KEYS: OwnedKeys = { labels: [], annotations: [] };

export function ledgerKey(policy: string): string {
  return LEDGER_PREFIX + policy;
}

export function isLedgerKey(key: string): boolean {
  return key.startsWith(LEDGER_PREFIX);
}

/** Undefined if the annotation is not a ledger. */
export function readLedger(key: string, text: string): Ledger | undefined {
  if (!isLedgerKey(key)) return undefined;
  const owned = parseKeys(text);
  return {
    policy: key.slice(LEDGER_PREFIX.length),
    text,
    isDamaged: !owned,
    ...(owned ?? NO_KEYS),
  };
}

export function readLedgers(annotations: readonly [string, string][]): readonly Ledger[] {
  return annotations.flatMap(([key, text]) => readLedger(key, text) ?? []);
}

/** Undefined for a ledger that would be empty, since that one is removed. */
export function formatLedger({ labels, annotations }: OwnedKeys): string | undefined {
  if (labels.length + annotations.length === 0) return undefined;
  return JSON.stringify({ labels: sorted(labels), annotations: sorted(annotations) });
}

/** Any other field may be a later version's, whose meaning is not known here. */
function parseKeys(text: string): OwnedKeys | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isMap(parsed)) return undefined;
  const { labels = [], annotations = [], ...rest } = parsed;
  const isValid = isKeyList(labels) && isKeyList(annotations) && Object.keys(rest).length === 0;
  return isValid ? { labels: sorted(labels), annotations: sorted(annotations) } : undefined;
}

function isKeyList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((key) => typeof key === 'string');
}

function sorted(keys: readonly string[]): string[] {
  return [...new Set(keys)].toSorted(compareText);
}
