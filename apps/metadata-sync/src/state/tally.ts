import type { Problem } from '@trueup/core';

/** How a policy's targets stand, kept so that reading the counts costs nothing. */
export class Tally {
  readonly #inSync = new Set<string>();
  readonly #outOfSync = new Set<string>();
  readonly #problems = new Map<string, readonly Problem[]>();

  get inSync(): number {
    return this.#inSync.size;
  }

  get outOfSync(): number {
    return this.#outOfSync.size;
  }

  has(key: string): boolean {
    return this.#inSync.has(key) || this.#outOfSync.has(key);
  }

  set(
    key: string,
    state: 'in sync' | 'out of sync' | 'no target',
    problems: readonly Problem[],
  ): void {
    if (state === 'in sync') this.#inSync.add(key);
    else this.#inSync.delete(key);
    if (state === 'out of sync') this.#outOfSync.add(key);
    else this.#outOfSync.delete(key);
    if (problems.length > 0) this.#problems.set(key, problems);
    else this.#problems.delete(key);
  }

  /** A source's problem is found through each of its targets, and counts once. */
  problemsByReason(): [reason: string, count: number][] {
    const all = [...this.#problems.values()].flat();
    return [...Map.groupBy(all, ({ reason }) => reason)].map(([reason, same]) => [
      reason,
      new Set(same.map((problem) => JSON.stringify(problem))).size,
    ]);
  }
}
