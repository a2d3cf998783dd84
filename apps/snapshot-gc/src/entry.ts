import type { KubeObject } from '@trueup/core';
import type { Reference } from './backing/reference.ts';
import type { Orphan } from './plan.ts';
import type { Scope } from './scope.ts';
import { markOf } from './state/format.ts';

export const STATES = ['present', 'orphaned', 'unknown', 'gated', 'exempt', 'terminating'] as const;
export type State = (typeof STATES)[number];

/** A record's state, with the cause if it lies with this record and not with its whole cluster. */
export interface Finding {
  readonly state: State;
  readonly cause?: string | undefined;
}

const NO_KEYS: readonly string[] = [];

/** One life of one selected record with one reference. A change to either makes a new entry. */
export class Entry implements Orphan {
  readonly key: string;
  readonly reference: Reference;
  readonly scope: Scope;
  record: KubeObject;
  /** Why it is not certain that the record is selected. */
  unsure: { readonly reason: string; readonly message: string } | undefined;
  /** Undefined once the entry has been dropped. Only the scope sets it. */
  finding: Finding | undefined;
  since = 0;
  notBefore = 0;
  /** The server has deleted it, whatever the cache still says. */
  isDeleted = false;
  /** When it began to count for the brake, by the wall clock. Undefined unless it counts now. */
  countedSince: number | undefined;
  /** Why the last try to delete it failed. */
  refusal:
    | { readonly reason: string; readonly message: string; readonly since: number }
    | undefined;
  /** The keys under which it is indexed. */
  backingKeys = NO_KEYS;
  gateKeys = NO_KEYS;
  #mark: string | undefined;

  constructor(key: string, record: KubeObject, reference: Reference, scope: Scope) {
    this.key = key;
    this.record = record;
    this.reference = reference;
    this.scope = scope;
  }

  get mark(): string {
    this.#mark ??= markOf(this.record.metadata.uid);
    return this.#mark;
  }
}
