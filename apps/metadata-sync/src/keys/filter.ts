import { domainOf, protectionOf, type Protection } from './protection.ts';

/** Whether a key is copied and, if it is not, what stands in the way. */
export type Admission = 'copied' | 'not included' | 'excluded' | Exclude<Protection, 'none'>;

interface Pattern {
  readonly text: string;
  /** The text between the stars. */
  readonly pieces: readonly string[];
}

/** The `include` and `exclude` lists of labels, or of annotations. */
export class KeyFilter {
  readonly #include: readonly Pattern[];
  readonly #exclude: readonly Pattern[];

  constructor(lists: { include?: string[] | undefined; exclude?: string[] | undefined } = {}) {
    this.#include = (lists.include ?? []).map(compile);
    this.#exclude = (lists.exclude ?? []).map(compile);
  }

  admit(key: string): Admission {
    const inclusion = this.inclusionOf(key);
    const isExcluded =
      inclusion !== 'not included' && this.#exclude.some((pattern) => matches(pattern, key));
    return isExcluded ? 'excluded' : inclusion;
  }

  /** Whether the key is included by its exact name. */
  names(key: string): boolean {
    return this.#include.some(({ text }) => text === key) && this.admit(key) === 'copied';
  }

  /** What `include` alone says. */
  inclusionOf(key: string): Admission {
    const matching = this.#include.filter((pattern) => matches(pattern, key));
    if (matching.length === 0) return 'not included';
    const protection = protectionOf(key);
    if (protection === 'none') return 'copied';
    return matching.some(({ text }) => overcomes(text, protection, key)) ? 'copied' : protection;
  }
}

function overcomes(pattern: string, protection: Protection, key: string): boolean {
  if (protection === 'domain') return pattern.startsWith(`${domainOf(key)}/`);
  return protection === 'exact' && pattern === key;
}

function compile(text: string): Pattern {
  return { text, pieces: text.split('*') };
}

/** Takes each piece at its first place, which never needs to backtrack. */
function matches({ text, pieces }: Pattern, key: string): boolean {
  if (pieces.length === 1) return text === key;
  const first = pieces[0] ?? '';
  const last = pieces.at(-1) ?? '';
  if (!key.startsWith(first) || !key.endsWith(last)) return false;
  let position = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = key.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return position <= key.length - last.length;
}
