/** What one key adds to its policy's counts, by name. */
export type Counted = Readonly<Record<string, number | undefined>>;

/** The sums of what every key of a policy last counted. */
export interface Counts {
  get(name: string): number;
}

export class CountSums implements Counts {
  readonly #sums = new Map<string, number>();

  get(name: string): number {
    return this.#sums.get(name) ?? 0;
  }

  replace(before: Counted | undefined, after: Counted | undefined): void {
    if (before === after) return;
    for (const name in before) this.#sums.set(name, this.get(name) - (before[name] ?? 0));
    for (const name in after) this.#sums.set(name, this.get(name) + (after[name] ?? 0));
  }
}
