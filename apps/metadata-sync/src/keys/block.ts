// Reads a metadata block of any object into the little that planning needs.
import { entryOf, fieldAt, isMap, setEntry, type FieldPath, type StringMap } from '@trueup/core';
import { labelSelectorSchema, type LabelSelector } from '@trueup/core/schema';
import { NO_KEYS, readLedgers, type Ledger, type OwnedKeys } from './ledger.ts';
import { SECTIONS, type Key, type Section } from './section.ts';

export interface Block {
  readonly labels: StringMap;
  /** Only those that were asked for or that a ledger lists, and not the ledgers themselves. */
  readonly annotations: StringMap;
  readonly ledgers: readonly Ledger[];
  /** The size of all annotations, as the API server counts it. */
  readonly annotationBytes: number;
  /** For a template, the selector beside it. */
  readonly selector?: LabelSelector | undefined;
  /** The path runs into a list or a scalar, which a patch would replace. */
  readonly isObstructed: boolean;
  /** It is a template, and stands beside a `spec` with `containers`. */
  readonly isPodTemplate: boolean;
  readonly copies?: Copies;
}

/** What more is known of a Deployment or its ReplicaSet, between which annotations are copied. */
export interface Copies {
  readonly name: string;
  readonly isReplicaSet: boolean;
  readonly markers: StringMap;
  /** The annotations, ledgers and markers included, that someone other than the app wrote last. */
  readonly foreignAnnotations: readonly string[];
  /** Labels that the app wrote and that no ledger lists any more. */
  readonly hiddenLabels: readonly string[];
}

export function readBlock(
  object: unknown,
  path: FieldPath,
  keepsAnnotation: (key: string) => boolean,
  share = (ledgers: readonly Ledger[]) => ledgers,
): Block {
  const block = fieldAt(object, path);
  const all = entriesOf(fieldAt(block, ['annotations']));
  const ledgers = share(readLedgers(all));
  const listed = new Set(ledgers.flatMap((ledger) => ledger.annotations));
  const isKept = (key: string): boolean => listed.has(key) || keepsAnnotation(key);
  return {
    labels: toMap(entriesOf(fieldAt(block, ['labels']))),
    annotations: toMap(all.filter(([key]) => isKept(key))),
    ledgers,
    annotationBytes: all.reduce((sum, [key, value]) => sum + annotationSize(key, value), 0),
    selector:
      path.length > 2
        ? readSelector(fieldAt(object, [...path.slice(0, -2), 'selector']))
        : undefined,
    isObstructed: SECTIONS.some((section) => isObstructed(object, [...path, section])),
    isPodTemplate:
      path.length > 1 &&
      Array.isArray(fieldAt(object, [...path.slice(0, -1), 'spec', 'containers'])),
  };
}

export function ledgerIn(block: Block, policy: string): Ledger | undefined {
  return block.ledgers.find((ledger) => ledger.policy === policy);
}

/** The block as if a policy's ledger listed a key, or did not. The ledger's text stays as it is stored. */
export function withOwnership(
  block: Block,
  policy: string,
  { section, key }: Key,
  isOwned: boolean,
): Block {
  const ledger = ledgerIn(block, policy) ?? {
    ...NO_KEYS,
    policy,
    text: undefined,
    isDamaged: false,
  };
  const others = ledger[section].filter((one) => one !== key);
  const changed = { ...ledger, [section]: isOwned ? [...others, key] : others };
  return { ...block, ledgers: [...block.ledgers.filter((one) => one !== ledger), changed] };
}

/** The keys of a block that none of its ledgers lists. */
export function unlistedKeys(block: Block): OwnedKeys {
  const keysIn = (section: Section): string[] => {
    const listed = new Set(block.ledgers.flatMap((ledger) => ledger[section]));
    return Object.keys(block[section]).filter((key) => !listed.has(key));
  };
  return { labels: keysIn('labels'), annotations: keysIn('annotations') };
}

export function annotationSize(key: string, value: string | undefined): number {
  return value === undefined ? 0 : Buffer.byteLength(key) + Buffer.byteLength(value);
}

/** Reads a LabelSelector, or the plain map that a ReplicationController has. */
export function readSelector(value: unknown): LabelSelector | undefined {
  if (!isMap(value)) return undefined;
  if (Object.values(value).every((one) => typeof one === 'string'))
    return { matchLabels: value as StringMap };
  const terms = Array.isArray(value.matchExpressions) ? value.matchExpressions : [];
  return {
    matchLabels: toMap(entriesOf(value.matchLabels)),
    matchExpressions: terms.filter(isMap).flatMap(readTerm),
  };
}

type Term = NonNullable<LabelSelector['matchExpressions']>[number];

/** A term that cannot be understood becomes one that no value meets, so its key is left alone. */
function readTerm({ key, operator, values }: Readonly<Record<string, unknown>>): Term[] {
  if (typeof key !== 'string') return [];
  const parsed = labelSelectorSchema.safeParse({
    matchExpressions: [{ key, operator, values: values ?? undefined }],
  });
  return parsed.data?.matchExpressions ?? [{ key, operator: 'In', values: [] }];
}

function isObstructed(object: unknown, path: FieldPath): boolean {
  let value = object;
  for (const step of path) {
    value = isMap(value) ? entryOf(value, step) : undefined;
    if (value !== undefined && value !== null && !isMap(value)) return true;
  }
  return false;
}

/** A template without a schema may hold values that are not strings. They are still someone's. */
function entriesOf(map: unknown): [string, string][] {
  return Object.entries(isMap(map) ? map : {})
    .filter(([, value]) => value !== null)
    .map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]);
}

function toMap(entries: readonly [string, string][]): StringMap {
  const map: Record<string, string> = {};
  for (const [key, value] of entries) setEntry(map, key, value);
  return map;
}
