import { isDeepStrictEqual } from 'node:util';
import {
  canonicalJson,
  refOf,
  toKey,
  type Client,
  type KubeObject,
  type View,
  type Watch,
} from '@trueup/core';
import { without, type Discount } from '../brake.ts';
import { STATE_KIND } from '../policy.ts';
import {
  BLANK,
  encode,
  readState,
  stateName,
  toStateObject,
  type Memory,
  type Place,
  type Recalled,
} from './format.ts';

export function stateView(namespace: string): View {
  return { ...STATE_KIND, namespace, fields: [['spec'], ['state']] };
}

/** A memory, and the stored object that a write must replace. It is replaced, never edited. */
export interface Version {
  readonly recalled: Recalled;
  readonly object: KubeObject | undefined;
}

/** The time for which a record counted, by the wall clock. */
export interface Tenure {
  readonly since: number;
  readonly until: number;
}

export interface StoreOptions {
  readonly client: Client;
  readonly watch: Watch;
  /** The system namespace. */
  readonly namespace: string;
  readonly policy: string;
  /** Changes are then remembered by this process alone. */
  readonly dryRun: boolean;
}

/** The durable memory of one place. If its object is deleted under it, it writes it again. */
export class StateStore {
  readonly #options: StoreOptions;
  readonly #place: Place;
  readonly #name: string;
  #version: Version = { recalled: { type: 'sound', memory: BLANK }, object: undefined };
  /** What the stored memory has yet to take in. */
  readonly #discounts: Discount[] = [];
  /** How many of those are in a write whose result the cache has not shown. */
  #written = 0;
  /** When this process last counted the records. A standby never has. */
  #countedAt: number | undefined;

  constructor(options: StoreOptions, place: Place) {
    this.#options = options;
    this.#place = place;
    this.#name = stateName(options.policy, place);
  }

  read(): Version {
    const { watch, namespace } = this.#options;
    const object = watch.get(toKey(namespace, this.#name));
    if (object !== this.#version.object) {
      const recalled = object ? readState(object, this.#place) : this.#version.recalled;
      this.#version = { recalled, object };
      if (object) this.#discounts.splice(0, this.#written);
      this.#written = 0;
    }
    return this.#version;
  }

  /** What to decide on: the stored memory, less the records that have been discounted since. */
  recall(): Recalled {
    const { recalled } = this.read();
    if (recalled.type === 'damaged') return recalled;
    return { type: 'sound', memory: without(recalled.memory, this.#discounts) };
  }

  /** Takes records that are not lost out of the count and the peaks, if they were ever in them. */
  discount(count: number, { since, until }: Tenure): void {
    if (this.#countedAt !== undefined && since <= this.#countedAt)
      this.#discounts.push({ count, since, until, isCounted: until >= this.#countedAt });
  }

  /**
   * Whether the server holds what `read` gives. A cache that lags could hide a hold. Versions are
   * not compared, since a restore of etcd gives them out again.
   */
  async isCurrent(signal: AbortSignal): Promise<boolean> {
    const { client, namespace } = this.#options;
    const live = await client.find({ ...STATE_KIND, namespace, name: this.#name }, { signal });
    return live !== undefined && isDeepStrictEqual(live.state, this.read().object?.state);
  }

  /**
   * Stores a memory that was made from `recall` just now. Writes only a change, and a peak that has
   * merely expired is none. Fails if the cache was behind.
   */
  async save(memory: Memory, date: number): Promise<void> {
    const { client, watch, dryRun } = this.#options;
    const base = this.read();
    const isSame = says(base.recalled, memory, date);
    this.#countedAt = date;
    if (dryRun || (base.object && isSame)) {
      if (!isSame) this.#version = { ...base, recalled: { type: 'sound', memory } };
      this.#discounts.length = this.#written = 0;
      return;
    }
    this.#written = this.#discounts.length;
    const next = toStateObject(this.#options, this.#place, memory);
    const written = base.object
      ? await client.update({ ...next, metadata: { ...base.object.metadata, ...next.metadata } })
      : await client.create(next);
    watch.accept(written);
    this.read();
  }

  async remove({ object }: Version): Promise<void> {
    const { client, dryRun } = this.#options;
    if (object && !dryRun)
      await client.delete(refOf(object), { resourceVersion: object.metadata.resourceVersion });
    this.#version = { recalled: { type: 'sound', memory: BLANK }, object };
  }
}

function says(recalled: Recalled, memory: Memory, date: number): boolean {
  if (recalled.type === 'damaged') return false;
  const peaks = recalled.memory.peaks.filter((peak) => peak.until > date);
  return canonicalJson(encode({ ...recalled.memory, peaks })) === canonicalJson(encode(memory));
}
