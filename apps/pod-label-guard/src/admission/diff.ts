// Pure: two versions of an admission object -> the lines of a diff.
import { canonicalJson, isMap, type FieldChange, type NewObject } from '@trueup/core';
import { digestOf } from '../digest.ts';
import { nameOf } from './additions.ts';

/** Stands for a certificate that `run` has yet to make. */
export const NEW_CA_BUNDLE = '(a new certificate)';

type Field = [path: string, text: string];

/** Each field that the app may write, by path. */
export function fieldsOf({ metadata, spec, webhooks }: NewObject): Map<string, string> {
  const { labels = {}, annotations = {}, ownerReferences } = metadata;
  const keys = Object.entries({ labels, annotations }).flatMap(([map, entries]) =>
    Object.entries(entries).map(([key, value]): Field => [`metadata.${map}[${key}]`, value]),
  );
  return new Map([
    ...keys,
    ['metadata.ownerReferences', canonicalJson(ownerReferences ?? [])],
    ...flatten('spec', spec),
    ...flatten('webhooks', webhooks),
  ]);
}

export function changesBetween(
  before: ReadonlyMap<string, string>,
  after: ReadonlyMap<string, string>,
): FieldChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((field) => ({ field, before: before.get(field), after: after.get(field) }))
    .filter((change) => change.before !== change.after);
}

function flatten(path: string, value: unknown): Field[] {
  if (value === undefined) return [];
  if (typeof value === 'string') {
    const isBundle = path.endsWith('.clientConfig.caBundle') && value !== NEW_CA_BUNDLE;
    return [[path, isBundle ? `(certificates with the digest ${digestOf(value)})` : value]];
  }
  if (Array.isArray(value) && value.every(nameOf))
    return value.flatMap((item: unknown) => flatten(`${path}[${nameOf(item)}]`, item));
  if (!isMap(value) || path.endsWith('Selector')) return [[path, canonicalJson(value)]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(`${path}.${key}`, inner));
}
