/** Only a broken run takes this long. */
export const PATIENCE = { timeoutMs: 15 * 60_000 };

/** One figure, with a sample for each round. */
export interface Measure {
  readonly title: string;
  readonly unit: 's' | 'ms' | 'MiB' | 'writes' | 'watches' | 'conflicts' | 'policies';
  readonly ours: readonly number[];
  /** What it is compared with, in the same rounds. The target is then a ratio. */
  readonly against?: { readonly name: string; readonly samples: readonly number[] };
  /** The most that is allowed. A figure with no target is only reported. */
  readonly atMost?: number;
}

export interface Run {
  readonly rounds: number;
  /** A count of the full benchmark, divided by `--shrink`. */
  size(full: number): number;
  progress(line: string): void;
}

/** A piece of the benchmark, with a control plane of its own. It throws if an end state is wrong. */
export interface Work {
  readonly name: string;
  measure(run: Run): Promise<Measure[]>;
}

/** Gives each contender a turn in each round. Who goes first rotates, so that drift favours nobody. */
export async function inTurns<Name extends string, Sample>(
  run: Run,
  contenders: Record<Name, (round: number) => Promise<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<
    Name,
    Sample[]
  >;
  for (let round = 0; round < run.rounds; round++) {
    for (const name of rotated(names, round)) {
      run.progress(`round ${round + 1} of ${run.rounds}: ${name}`);
      samples[name].push(await contenders[name](round));
    }
  }
  return samples;
}

export function rotated<T>(items: readonly T[], steps: number): T[] {
  const first = steps % items.length;
  return [...items.slice(first), ...items.slice(0, first)];
}

export const range = (count: number): number[] =>
  Array.from({ length: count }, (_, index) => index);

export const column = <Sample, Key extends keyof Sample>(
  samples: readonly Sample[],
  key: Key,
): Sample[Key][] => samples.map((sample) => sample[key]);
