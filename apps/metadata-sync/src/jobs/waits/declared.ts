import { isMap } from '@trueup/core';
import { commaSeparated, fieldsAt, itemsOf, textOf, textsOf } from './fields.ts';
import type { Fields } from './fields.ts';

export const WAITS_FOR_JOBS = 'trueup.dev/waits-for-jobs';
const LIST_VARIABLE = 'DEPENDENCY_JOBS';
const JSON_VARIABLE = 'DEPENDENCY_JOBS_JSON';

/** How a waiter names Jobs. Without a namespace it means its own. */
export type JobReference = { readonly namespace: string | undefined } & (
  | { readonly name: string }
  | { readonly labels: ReadonlyMap<string, string> }
);

export interface Waits {
  readonly references: readonly JobReference[];
  /** Why some of what the object waits for is not known. */
  readonly unreadable: readonly string[];
}

/** What an object of any kind waits for, itself or through its Job and pod templates. */
export function waitsOf(object: Fields): Waits {
  const jobTemplate = fieldsAt(object, 'spec', 'jobTemplate');
  const levels = [
    object,
    fieldsAt(object, 'spec', 'template'),
    jobTemplate,
    fieldsAt(jobTemplate, 'spec', 'template'),
  ];
  const found = levels.flatMap((level) => [
    listed(textOf(fieldsAt(level, 'metadata', 'annotations')[WAITS_FOR_JOBS])),
    ...variablesOf(fieldsAt(level, 'spec')).map(waitsOfVariable),
  ]);
  return {
    references: found.flatMap((each) => (typeof each === 'string' ? [] : each)),
    unreadable: found.filter((each) => typeof each === 'string'),
  };
}

function variablesOf(podSpec: Fields): Fields[] {
  return [...itemsOf(podSpec.initContainers), ...itemsOf(podSpec.containers)].flatMap(({ env }) =>
    itemsOf(env).filter(({ name }) => name === LIST_VARIABLE || name === JSON_VARIABLE),
  );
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
  return isMap(entry.labels) ? [{ namespace, labels: textsOf(entry.labels) }] : [];
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
