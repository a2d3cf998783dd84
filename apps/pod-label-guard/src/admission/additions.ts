// Pure: an admission object as it is, and as the app would make it -> that, with what others added.
import {
  canonicalJson,
  entryOf,
  fieldAt,
  isMap,
  isSameKind,
  type KubeObject,
  type NewObject,
  type ObjectMeta,
} from '@trueup/core';
import { ownerOf } from './ownership.ts';
import { bodyOf } from './objects.ts';
import { RULE_ANNOTATION, type Rule } from './rule.ts';

/** Additions here would make the guard intercept other requests, call elsewhere or fail closed. */
const NO_ADDITIONS = new Set([
  'webhooks.clientConfig',
  'webhooks.rules',
  'spec.matchConstraints.resourceRules',
  'spec.paramKind',
  'spec.paramRef',
]);

interface Versions<T = unknown> {
  readonly wanted: T;
  readonly live: T;
  /** What the app last wrote. Whatever else `live` holds was added by another. */
  readonly written: T;
}

/** The rule on the object tells what the app last wrote. With none, nothing counts as added. */
export function withAdditions(
  wanted: NewObject,
  live: KubeObject & { readonly derived: Rule | undefined },
): NewObject {
  const written = live.derived ? bodyOf(wanted, { rule: live.derived }) : live;
  const field = 'webhooks' in wanted ? 'webhooks' : 'spec';
  const body = merge(field, descend({ wanted, live, written }, field));
  const ownerReferences = mergeOwners(
    wanted.metadata.ownerReferences,
    live.metadata.ownerReferences,
  );
  return { ...wanted, metadata: { ...wanted.metadata, ownerReferences }, [field]: body };
}

/** The parts of an admission object that decide what it does, and whose it is. */
export function essenceOf(object: NewObject): unknown {
  const { metadata, spec, webhooks } = object;
  return {
    spec,
    webhooks,
    owner: ownerOf(object),
    ownerReferences: metadata.ownerReferences,
    rule: entryOf(metadata.annotations, RULE_ANNOTATION),
  };
}

export function isSameInEssence(a: NewObject, b: NewObject): boolean {
  return isEqual(essenceOf(a), essenceOf(b));
}

type Owners = NonNullable<ObjectMeta['ownerReferences']>;

function mergeOwners(wanted: Owners = [], live: Owners = []): Owners {
  const written = live.filter((owner) => wanted.some((own) => isSameKind(own, owner)));
  return mergeItems({ wanted, live, written });
}

function merge(path: string, versions: Versions): unknown {
  const { wanted, live, written } = versions;
  if (NO_ADDITIONS.has(path)) return wanted;
  if (wanted === undefined && written === undefined) return live;
  if (!Array.isArray(live) && !isMap(live)) return wanted;
  const merged = Array.isArray(live) ? mergeList(path, versions) : mergeMap(path, versions);
  // The server leaves out what is empty.
  return Object.keys(merged).length > 0 ? merged : wanted;
}

function mergeMap(path: string, versions: Versions): object {
  const keys = [versions.wanted, versions.live].flatMap((map) => Object.keys(map ?? {}));
  return Object.fromEntries(
    [...new Set(keys)]
      .map((key) => [key, merge(`${path}.${key}`, descend(versions, key))] as const)
      .filter(([, value]) => value !== undefined),
  );
}

/** Items keep their places, so that an object which needs no change comes out as it went in. */
function mergeList(path: string, versions: Versions): unknown[] {
  const lists = each(versions, (list): unknown[] => (Array.isArray(list) ? list : []));
  const names = [...lists.live, ...lists.wanted].map(nameOf);
  if (names.includes(undefined)) return mergeItems(lists);
  return [...new Set(names)]
    .map((name) => each(lists, (list) => list.find((item) => nameOf(item) === name)))
    .map((item) => merge(path, item))
    .filter((item) => item !== undefined);
}

/** If an item that the app wrote is missing, any other may be that item edited, so none is kept. */
function mergeItems<T>({ wanted, live, written }: Versions<readonly T[]>): T[] {
  const holds = (list: readonly T[], item: T): boolean => list.some((one) => isEqual(one, item));
  if (!written.every((item) => holds(live, item))) return [...wanted];
  return [
    ...live.filter((item) => holds(wanted, item) || !holds(written, item)),
    ...wanted.filter((item) => !holds(live, item)),
  ];
}

/** Webhooks, match conditions and variables are told apart by name. */
export function nameOf(item: unknown): string | undefined {
  const name = fieldAt(item, ['name']);
  return typeof name === 'string' ? name : undefined;
}

function descend(versions: Versions, key: string): Versions {
  return each(versions, (map) => fieldAt(map, [key]));
}

function each<T, U>({ wanted, live, written }: Versions<T>, pick: (one: T) => U): Versions<U> {
  return { wanted: pick(wanted), live: pick(live), written: pick(written) };
}

function isEqual(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}
