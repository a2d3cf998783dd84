import { hash } from 'node:crypto';
import { isMap } from '@trueup/core';
import { fieldsAt, type Fields } from './fields.ts';
import { IMMUTABLE_FIELDS } from './immutable.ts';

/** A Job's name becomes a label's value. */
const LONGEST_NAME = 63;
const HASH_LENGTH = 8;

interface NamedJob {
  readonly name: string;
  readonly object: Fields;
}

/**
 * The Job's name, with a suffix that changes whenever an immutable field does. A change to this
 * function would rename, and so run again, every Job that users have released with it.
 */
export function hashedName(job: NamedJob): string {
  const suffix = suffixOf(job);
  if (job.name.length + suffix.length <= LONGEST_NAME) return job.name + suffix;
  // What is cut off is hashed too, or two long names could become one.
  const tail = `-${digest(job.name)}${suffix}`;
  return job.name.slice(0, LONGEST_NAME - tail.length).replace(/[.-]+$/, '') + tail;
}

export function hasHashedName(job: NamedJob): boolean {
  return job.name.at(-HASH_LENGTH - 1) === '-' && job.name.endsWith(suffixOf(job));
}

function suffixOf(job: NamedJob): string {
  const spec = fieldsAt(job.object, 'spec');
  return `-${digest(canonical(Object.fromEntries(IMMUTABLE_FIELDS.map((f) => [f, spec[f]]))))}`;
}

/** JSON with sorted keys and no null fields, so that the way it was written does not count. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const entries = Object.keys(value)
    .filter((name) => value[name] != null)
    .toSorted()
    .map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`);
  return `{${entries.join(',')}}`;
}

function digest(text: string): string {
  return hash('sha256', text).slice(0, HASH_LENGTH);
}
