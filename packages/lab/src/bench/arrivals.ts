import { settlesWithin, systemClock, type KubeObject } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import { PATIENCE } from './work.ts';

/** Tells the moment at which awaited changes have all been seen, with no polling. */
export class Arrivals {
  #listener: ((after: KubeObject | undefined) => void) | undefined;
  readonly #crash: Promise<never>;

  /** `crash` ends a wait early. */
  constructor(watch: Watch, crash: Promise<never>) {
    this.#crash = crash;
    watch.onChange((_key, _before, after) => this.#listener?.(after));
  }

  /** Runs `cause`, and waits until `count` changes have come for which `holds` is true. A delete gives it undefined. */
  async after(
    cause: () => Promise<unknown>,
    count: number,
    holds: (object: KubeObject | undefined) => boolean,
  ): Promise<void> {
    const all = Promise.withResolvers<void>();
    let left = count;
    this.#listener = (object) => (holds(object) && --left === 0 ? all.resolve() : undefined);
    const outcome = Promise.race([Promise.all([cause(), all.promise]), this.#crash]);
    if (!(await settlesWithin(systemClock, PATIENCE.timeoutMs, outcome)))
      throw new Error(`${left} of ${count} changes never came`);
  }
}
