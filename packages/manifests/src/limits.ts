import { HeapAllowance } from './memory.ts';

const MIB = 1024 * 1024;

/** What one run reads at most. A small heap lowers that further: see `HeapAllowance`. */
export const MANIFEST_LIMITS = {
  /** Of all files together, with what their aliases stand for. */
  inputBytes: 320 * MIB,
  /** Keys and values of all files together. */
  inputNodes: 30_000_000,
  /** Of one document. A `List` is one document. */
  documentBytes: 64 * MIB,
  /** Punctuation in one document: a ceiling on its values, known before parsing. */
  documentSeparators: 1_000_000,
  /** What the aliases of one document stand for. */
  aliasBytes: 4 * MIB,
  /** Maps and lists inside each other, through aliases too. */
  depth: 100,
} as const;

/** What is left of the limits that span files. */
export interface Budget {
  bytes: number;
  nodes: number;
  readonly heap: HeapAllowance;
}

export function fullBudget(heap: HeapAllowance): Budget {
  return { bytes: MANIFEST_LIMITS.inputBytes, nodes: MANIFEST_LIMITS.inputNodes, heap };
}

/** For text that has been within the limits once, and is parsed again. */
export function endlessBudget(): Budget {
  return { bytes: Infinity, nodes: Infinity, heap: new HeapAllowance(Infinity) };
}

export function inMebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

export function inputTooLarge(): string {
  return `the input is larger than the limit of ${inMebibytes(MANIFEST_LIMITS.inputBytes)}`;
}

export function nestedTooDeep(): string {
  return `maps and lists are nested deeper than the limit of ${MANIFEST_LIMITS.depth} levels`;
}

/** Something wrong at an offset of a document's text. The reader adds the file and the line. */
export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(offset: number, cause: string) {
    super(cause);
    this.offset = offset;
  }
}
