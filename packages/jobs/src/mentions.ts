import { isMap } from '@trueup/core';
import { fieldsAt, textOf, type Fields } from './fields.ts';
import { JOB_NAME_LABEL } from './pod.ts';
import type { Job, Resource } from './resource.ts';

/** The texts of one object in which it may name a Job. */
export interface Mentions {
  readonly resource: Resource;
  readonly texts: readonly string[];
  /** The Jobs that its commands name. A name may hold a variable, as `$RELEASE-migrate` does. */
  readonly names: readonly string[];
}

const WORD = /[a-z\d][a-z\d.-]*/g;
const ANY_VARIABLE = /\$(?:\([^()]*\)|\{[^{}]*\}|\w*)/;
const WORD_OR_VARIABLES = new RegExp(`(?:[a-z\\d.-]|${ANY_VARIABLE.source})+`, 'g');
const ABOUT_JOBS = /job/i;
/** Fields that hold no name of a Job, whatever their value. */
const OTHER_FIELD =
  /^(?:apiVersion|kind|namespace|generateName|image|hostname|subdomain|container|containerName|mountPath|subPath|serviceAccount|(?:serviceAccount|service|secret|claim|volume|priorityClass|storageClass)Name|port|targetPort|verbs|apiGroups?|managedFields|(?:meta\.)?helm\.sh\/.*|(?:argocd\.argoproj|kubectl\.kubernetes|kustomize\.toolkit\.fluxcd)\.io\/.*)$/;
/** Fields whose `name` is that of something else. */
const OTHER_PARENT = /metadata|container|volume|secret|configMap|service|port|^env$/i;
const LABELS = /labels$|selector$/i;

/** Leaves out names that are plainly those of other things, such as a ServiceAccount or a label. */
export function textsIn(object: Fields): string[] {
  const texts: string[] = [];
  if (object.kind === 'CustomResourceDefinition') return texts;
  collect(object, '', texts);
  if (object.kind !== 'Secret') return texts;
  const encoded = Object.values(fieldsAt(object, 'data'));
  return [...texts, ...encoded.map((text) => Buffer.from(textOf(text) ?? '', 'base64').toString())];
}

/** The API server wants this label of a Job's pods to match the Job's name. */
export function labelsItsOwnName(object: Fields): boolean {
  const labels = fieldsAt(object, 'spec', 'template', 'metadata', 'labels');
  return Object.keys(labels).some((key) => JOB_NAME_LABEL.test(key));
}

/** For each Job that another object may refer to by name, one such object. */
export function referrersOf(jobs: readonly Job[], all: readonly Mentions[]): Map<Job, Resource> {
  const unclaimed = Map.groupBy(jobs, ({ name }) => name);
  const referrers = new Map<Job, Resource>();
  const claim = (name: string, resource: Resource) => {
    const named = unclaimed.get(name);
    if (!named) return;
    const isSelf = (job: Job) => job.origin === resource.origin;
    for (const job of named) if (!isSelf(job)) referrers.set(job, resource);
    unclaimed.set(name, named.filter(isSelf));
  };
  // The first to use a partial name may be the Job itself, so a second is tried too.
  const tries = new Map<string, number>();
  for (const { resource, texts, names } of all) {
    for (const written of new Set([...names, ...texts.flatMap(partialNamesIn)])) {
      const count = tries.get(written) ?? 0;
      tries.set(written, count + 1);
      if (!written.includes('$')) claim(written, resource);
      else if (count < 2)
        for (const name of namesLike(written, unclaimed.keys())) claim(name, resource);
    }
    for (const text of texts) {
      for (const [word] of text.matchAll(WORD))
        claim(word.endsWith('.') ? word.slice(0, -1) : word, resource);
    }
  }
  return referrers;
}

/** The words with a variable and a part of a name, in the lines of a text that speak of Jobs. */
function partialNamesIn(text: string): string[] {
  if (!text.includes('$') || !ABOUT_JOBS.test(text)) return [];
  return text
    .split(/(?<!\\)\n/)
    .filter((line) => ABOUT_JOBS.test(line))
    .flatMap((line) => line.match(WORD_OR_VARIABLES) ?? [])
    .filter((word) => word.includes('$') && /[a-z]/.test(word.split(ANY_VARIABLE).join('')));
}

/** A name that is all variables could be any, and so points at none. */
function namesLike(partial: string, names: Iterable<string>): string[] {
  const [start = '', ...middle] = partial.split(ANY_VARIABLE);
  const end = middle.pop() ?? '';
  if (!/[a-z\d]/.test([start, ...middle, end].join(''))) return [];
  return [...names].filter(
    (name) =>
      name.startsWith(start) && name.endsWith(end) && middle.every((part) => name.includes(part)),
  );
}

function collect(value: unknown, field: string, texts: string[]): void {
  if (typeof value === 'string') texts.push(value);
  else if (Array.isArray(value)) for (const item of value) collect(item, field, texts);
  else if (isMap(value)) {
    for (const key in value) if (mayNameJob(value, field, key)) collect(value[key], key, texts);
  }
}

function mayNameJob(fields: Fields, parent: string, key: string): boolean {
  if (parent === 'data' || parent === 'stringData') return true;
  if (OTHER_FIELD.test(key)) return false;
  if (key === 'name') {
    const kind = textOf(fields.kind);
    return kind === undefined ? !OTHER_PARENT.test(parent) : ABOUT_JOBS.test(kind);
  }
  if (parent === 'rules' && key === 'resources') return false;
  if (key === 'resourceNames') return /job|\*/.test(JSON.stringify(fields.resources ?? null));
  if (parent === 'matchExpressions') return ABOUT_JOBS.test(textOf(fields.key) ?? '');
  return !(LABELS.test(parent) && typeof fields[key] === 'string') || ABOUT_JOBS.test(key);
}
