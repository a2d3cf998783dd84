import type { Manifest } from '@trueup/manifests';
import type { Fields } from './fields.ts';
import type { PodInputs } from './pod.ts';
import type { JobReference } from './waits/reference.ts';

/** What is kept of any object that bears on a Job. */
export interface Resource {
  readonly kind: string;
  /** Its `generateName`, when it has no name. */
  readonly name: string;
  readonly named: boolean;
  readonly namespace: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: ReadonlyMap<string, string>;
  readonly origin: Pick<Manifest, 'file' | 'line' | 'document' | 'path'>;
}

/** An object that is a Job, or waits for one, or both. */
export interface Workload extends Resource {
  readonly waitsFor: readonly JobReference[];
}

export interface Job extends Workload, PodInputs {
  /** In seconds. Zero if it is set to something that is not a number. */
  readonly ttl: number | undefined;
  /** Whether its name ends in the hash of its immutable fields. */
  readonly hashed: boolean;
  readonly seemsMigration: boolean;
  readonly images: readonly string[];
  /** The whole manifest, where the inventory was asked to keep it. */
  readonly object: Fields;
}

const LONGEST_OBJECT_NAME = 253;
const NAMES_SHOWN = 5;

export function placeOf({ origin }: Resource): string {
  return `${origin.file}:${origin.line}`;
}

export function titleOf({ kind, namespace, name }: Resource): string {
  return `${clipped(kind)} ${namespace === undefined ? '' : `${clipped(namespace)}/`}${clipped(name)}`;
}

/** A waiter is named in the finding of each of its Jobs, so its length counts many times over. */
export function clipped(name: string): string {
  return name.length > LONGEST_OBJECT_NAME ? `${name.slice(0, LONGEST_OBJECT_NAME)}...` : name;
}

/** Names the first few items, and counts the rest. */
export function some<Item>(items: readonly Item[], nameOf: (item: Item) => string): string {
  const shown = items.slice(0, NAMES_SHOWN).map(nameOf).join(', ');
  return items.length > NAMES_SHOWN ? `${shown} and ${items.length - NAMES_SHOWN} more` : shown;
}
