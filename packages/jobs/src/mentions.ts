import { isMap } from '@trueup/core';
import { fieldsAt, textOf, type Fields } from './fields.ts';
import type { Job, Resource } from './resource.ts';

/** The texts of one object in which it may name a Job. */
export interface Mentions {
  readonly resource: Resource;
  readonly texts: readonly string[];
  /** Names that it waits for and that hold a variable, such as `$RELEASE-migrate`. */
  readonly partialNames: readonly string[];
}

const WORD = /[a-z\d][a-z\d.-]*/g;
const VARIABLE = /\$(?:\(\w*\)|\{[^{}]*\}|\w*)/;
const ABOUT_JOBS = /job/i;
const JOB_NAME_LABEL = /(?:^|\/)job-name$/;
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
  const tried = new Set<string>();
  for (const { resource, texts, partialNames } of all) {
    for (const partial of partialNames) {
      if (tried.has(partial)) continue;
      tried.add(partial);
      for (const name of namesLike(partial, unclaimed.keys())) claim(name, resource);
    }
    for (const text of texts) {
      for (const [word] of text.matchAll(WORD))
        claim(word.endsWith('.') ? word.slice(0, -1) : word, resource);
    }
  }
  return referrers;
}

/** A name that is all variables could be any, and so points at none. */
function namesLike(partial: string, names: Iterable<string>): string[] {
  const parts = partial.split(VARIABLE);
  const [start = '', end = ''] = [parts[0], parts.at(-1)];
  if (start === '' && end === '') return [];
  return [...names].filter((name) => name.startsWith(start) && name.endsWith(end));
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
