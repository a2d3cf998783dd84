import { isMap } from '@trueup/core';
import { commaSeparated, fieldsAt, itemsOf, textOf, textsOf, type Fields } from '../fields.ts';
import { containersOf } from '../pod.ts';
import type { JobReference } from './reference.ts';

export const WAITS_FOR_JOBS = 'trueup.dev/waits-for-jobs';
const LIST_VARIABLE = 'DEPENDENCY_JOBS';
const JSON_VARIABLE = 'DEPENDENCY_JOBS_JSON';

/**
 * What an object or template lists in our annotation and in kubernetes-entrypoint's variables.
 * A text in the result says why a list cannot be read.
 */
export function declaredWaits(template: Fields): (JobReference | string)[] {
  const variables = containersOf(fieldsAt(template, 'spec')).flatMap(({ env }) =>
    itemsOf(env).filter(({ name }) => name === LIST_VARIABLE || name === JSON_VARIABLE),
  );
  return [
    ...listed(annotationOf(template)),
    ...variables.flatMap<JobReference | string>(waitsOfVariable),
  ];
}

export function annotationOf(template: Fields): string | undefined {
  return textOf(fieldsAt(template, 'metadata', 'annotations')[WAITS_FOR_JOBS]);
}

function waitsOfVariable({ name, value, valueFrom }: Fields): JobReference[] | string {
  if (isMap(valueFrom)) return `${textOf(name)} comes from valueFrom, which is not followed`;
  const text = textOf(value) ?? '';
  if (name === LIST_VARIABLE || text === '') return listed(text);
  const entries = jsonOf(text);
  if (entries === null) return [];
  if (Array.isArray(entries) && entries.every(isMap)) return entries.flatMap(referenceOf);
  return `${JSON_VARIABLE} is not a JSON list of objects, so kubernetes-entrypoint ignores it`;
}

function listed(text: string | undefined): JobReference[] {
  return commaSeparated(text).map((item) => {
    const colon = item.indexOf(':');
    return { namespace: colon > 0 ? item.slice(0, colon) : undefined, name: item.slice(colon + 1) };
  });
}

function referenceOf(entry: Fields): JobReference[] {
  const namespace = textOf(entry.namespace) || undefined;
  const name = textOf(entry.name);
  if (name) return [{ namespace, name }];
  if (!isMap(entry.labels)) return [];
  const selector = { matchLabels: Object.fromEntries(textsOf(entry.labels)) };
  return [{ namespace, selector, existingOnly: false }];
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
