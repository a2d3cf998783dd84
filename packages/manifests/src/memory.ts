import { getHeapStatistics } from 'node:v8';

const MIB = 1024 * 1024;
/** The heap of a command that has read nothing, with room for the collector to work in. */
const RESERVED_BYTES = 32 * MIB;
const USABLE_SHARE = 0.9;
const HEAP_FLAG = /--max[-_]old[-_]space[-_]size=([1-9]\d*)/g;

/** Bytes of heap, rounded up from the dearest input of each kind. */
export const HEAP_COST = {
  /** What a command may keep until it ends, its findings and its output included. */
  kept: { object: 4096, separator: 80, character: 2, aliasByte: 32, nonAsciiFileByte: 4 },
  /** What parsing or editing one document takes for a while. */
  passing: { separator: 900, textBreak: 128, character: 2 },
} as const;

/**
 * Reckons what the input will take of the heap, before it is taken: a full heap ends Node with no
 * error to catch. It counts and does not measure, so that one input always gets one answer.
 */
export class HeapAllowance {
  readonly #limit: number;
  #kept = RESERVED_BYTES;
  #passing = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Whether the input still fits. Only the largest `passing` need counts. */
  admits(kept: number, passing = 0): boolean {
    this.#kept += kept;
    this.#passing = Math.max(this.#passing, passing);
    return this.#kept + this.#passing <= this.#limit * USABLE_SHARE;
  }

  get refusal(): string {
    const limit = `${Math.round(this.#limit / MIB)} MiB`;
    return `the input may not fit in Node's heap limit of ${limit}; split it, or raise --max-old-space-size in NODE_OPTIONS`;
  }
}

/** V8's own figure adds the young generation, which can be most of it under a small cap. */
export function heapLimit(): number {
  const options = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const mebibytes = [...options.matchAll(HEAP_FLAG)].at(-1)?.[1];
  return mebibytes ? Number(mebibytes) * MIB : getHeapStatistics().heap_size_limit;
}
