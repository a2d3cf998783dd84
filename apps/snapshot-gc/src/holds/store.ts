import { isDeepStrictEqual } from 'node:util';
import { canonicalJson, type KubeObject, type ObjectRef } from '@trueup/core';
import type { PolicyContext } from '@trueup/core/policy';
import type { StateStore } from '@trueup/core/state';
import { STATE_KIND } from '../policy.ts';
import { without, type CountedPeriod, type Discount } from './brake.ts';
import {
  BLANK,
  encode,
  readState,
  stateName,
  toStateObject,
  type BrakeState,
  type Place,
  type StoredState,
} from './format.ts';

/** A state, and the object that it was read from. It is replaced, never edited. */
export interface Version {
  readonly stored: StoredState;
  readonly object: KubeObject | undefined;
}

/** The state of one brake. If its object is deleted under it, it writes it again. */
export class BrakeStore {
  readonly #context: PolicyContext<unknown>;
  readonly #states: StateStore;
  readonly #place: Place;
  readonly #ref: ObjectRef;
  #version: Version = { stored: { type: 'sound', state: BLANK }, object: undefined };
  /** What the stored state has yet to take in. */
  readonly #discounts: Discount[] = [];
  /** How many of those are in a write whose result the cache has not shown. */
  #written = 0;
  /** When this process last counted the records. A standby never has. */
  #countedAt: number | undefined;

  constructor(context: PolicyContext<unknown>, states: StateStore, place: Place) {
    const { policy, flags } = context;
    this.#context = context;
    this.#states = states;
    this.#place = place;
    this.#ref = {
      ...STATE_KIND,
      namespace: flags.systemNamespace,
      name: stateName(policy.name, place),
    };
  }

  read(): Version {
    const object = this.#states.get(this.#ref);
    if (object !== this.#version.object) {
      const stored = object ? readState(object, this.#place) : this.#version.stored;
      this.#version = { stored, object };
      if (object) this.#discounts.splice(0, this.#written);
      this.#written = 0;
    }
    return this.#version;
  }

  /** What to decide on: the stored state, less the records that have been discounted since. */
  recall(): StoredState {
    const { stored } = this.read();
    return stored.type === 'damaged'
      ? stored
      : { ...stored, state: without(stored.state, this.#discounts) };
  }

  /** Takes records that are not lost out of the count and the peaks, if they were ever in them. */
  discount(count: number, { since, until }: CountedPeriod): void {
    if (this.#countedAt !== undefined && since <= this.#countedAt)
      this.#discounts.push({ count, since, until, isCounted: until >= this.#countedAt });
  }

  /** Whether the server holds what `read` gives. A restore of etcd reuses versions, so content is compared. */
  async isCurrent(): Promise<boolean> {
    const { client, signal } = this.#context;
    const live = await client.find(this.#ref, { signal });
    return live !== undefined && isDeepStrictEqual(live.state, this.read().object?.state);
  }

  /** Takes a state that was made from `recall` just now, in this process alone. */
  assume(state: BrakeState, date: number): void {
    const base = this.read();
    if (!says(base.stored, state, date))
      this.#version = { ...base, stored: { type: 'sound', state } };
    this.#countedAt = date;
    this.#discounts.length = this.#written = 0;
  }

  /** The same in the cluster. A peak that has merely expired is no reason to write. Fails if the cache was behind. */
  async save(state: BrakeState, date: number): Promise<void> {
    const { stored, object } = this.read();
    if (object && says(stored, state, date)) return this.assume(state, date);
    this.#countedAt = date;
    this.#written = this.#discounts.length;
    const { policy, flags } = this.#context;
    const home = { namespace: flags.systemNamespace, policy: policy.name };
    await this.#states.save(toStateObject(home, this.#place, state), object);
    this.read();
  }

  async remove(): Promise<void> {
    const { object } = this.read();
    if (object) await this.#states.delete(object);
    this.#version = { stored: { type: 'sound', state: BLANK }, object };
  }
}

function says(stored: StoredState, state: BrakeState, date: number): boolean {
  if (stored.type === 'damaged') return false;
  const peaks = stored.state.peaks.filter((peak) => peak.until > date);
  return canonicalJson(encode({ ...stored.state, peaks })) === canonicalJson(encode(state));
}
