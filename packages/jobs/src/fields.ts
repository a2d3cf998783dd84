import { fieldAt, isMap } from '@trueup/core';

export type Fields = Readonly<Record<string, unknown>>;

export const NO_FIELDS: Fields = Object.freeze({});

/** The map at `path`, or an empty one: manifests may hold anything anywhere. */
export function fieldsAt(value: unknown, ...path: readonly string[]): Fields {
  const found = fieldAt(value, path);
  return isMap(found) ? found : NO_FIELDS;
}

export function itemsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isMap) : [];
}

/** An unquoted number or boolean counts as the text that its author meant. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
}

export function textsOf(fields: Fields): Map<string, string> {
  return new Map(Object.entries(fields).map(([name, value]) => [name, textOf(value) ?? '']));
}

export function commaSeparated(text: string | undefined): string[] {
  if (text === undefined) return [];
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

/** Argo CD and Helm both pass over a wave or weight that is not a whole number. */
export function integerOf(text: string | undefined): number | undefined {
  return text !== undefined && /^[-+]?\d{1,15}$/.test(text) ? Number(text) : undefined;
}
