import type { KubeObject } from '@trueup/core';
import { valueOn, type Pin } from '../pods/pins.ts';

/** A mutator that stamps a value cannot be seen on a pod that has it already, but on any other. */
const VALUES_OF_A_KEY = 2;

/**
 * The pods that probes have stood for. Others' mutators and additions may apply in some namespaces
 * alone, so it takes a pod of each namespace, and two different values of each pinned key.
 */
export class Coverage {
  readonly #pins: readonly Pin[];
  #namespaces = new Set<string | undefined>();
  #values: readonly Set<string | undefined>[];

  constructor(pins: readonly Pin[]) {
    this.#pins = pins;
    this.#values = pins.map(() => new Set());
  }

  lacks({ metadata }: KubeObject): boolean {
    const isNew = (pin: Pin, index: number): boolean => {
      const seen = this.#values[index] ?? new Set();
      return seen.size < VALUES_OF_A_KEY && !seen.has(valueOn(metadata, pin));
    };
    return !this.#namespaces.has(metadata.namespace) || this.#pins.some(isNew);
  }

  add({ metadata }: KubeObject): void {
    this.#namespaces.add(metadata.namespace);
    for (const [index, pin] of this.#pins.entries()) {
      const seen = this.#values[index];
      if (seen && seen.size < VALUES_OF_A_KEY) seen.add(valueOn(metadata, pin));
    }
  }

  /** Of all guarded pods, a few that would leave nothing lacking. It forgets emptied namespaces. */
  missingFrom(pods: Iterable<KubeObject>): KubeObject[] {
    const planned = new Coverage(this.#pins);
    planned.#namespaces = new Set(this.#namespaces);
    planned.#values = this.#values.map((seen) => new Set(seen));
    const inUse = new Set<string | undefined>();
    const chosen: KubeObject[] = [];
    for (const pod of pods) {
      inUse.add(pod.metadata.namespace);
      if (!planned.lacks(pod)) continue;
      planned.add(pod);
      chosen.push(pod);
    }
    this.#namespaces = this.#namespaces.intersection(inUse);
    return chosen;
  }
}
