import { parseEvents, YAMLException, type Event } from 'js-yaml';
import { maskCharacters, maskComment, maskTabs } from './leniency.ts';
import { MANIFEST_LIMITS, nestedTooDeep, SyntaxFault } from './limits.ts';
import { endOfLine, startOfLine } from './lines.ts';

/** How much text may be parsed again for what one document holds that YAML forbids. */
const REPARSE_BYTES = 64 * 1024 * 1024;
const UNDER_INDENTED = 'deficient indentation';
const OFFSET_FIELD = /^start$|(?:Start|End)$/;
/** What copying from a web page leaves behind, and the parser's own words do not point to. */
const COMMON_SLIPS = [
  [/\p{Cc}(?<![\t-\r])/u, 'is the file UTF-32 or binary?'],
  [/^```/m, 'remove the Markdown fence'],
  [/^ *\/\//m, 'JSON has no // comments'],
  [/:\u00a0|^ *\u00a0/m, 'a no-break space stands where a space should'],
] as const;

/** Parses one document into events whose offsets point into `text`. */
export function eventsOf(text: string): Event[] {
  const outcome = attempt(text);
  return Array.isArray(outcome) ? outcome : lenientEvents(text);
}

/**
 * Kubernetes lets the lines inside brackets or quotes start in any column, and charts rely on it
 * for a closing `]`. YAML does not. Leading spaces mean nothing there, so such lines get more of
 * them until the parser is content, and the offsets are moved back afterwards. Whatever else only
 * Kubernetes allows is masked.
 */
function lenientEvents(text: string): Event[] {
  const padding = ' '.repeat(deepestIndent(text) + 1);
  const paddedAt: number[] = [];
  const original = (offset: number) =>
    offset - padding.length * paddedAt.filter((at) => at < offset).length;
  let padded = maskCharacters(text);
  let outcome = attempt(padded);
  for (let reparsed = 0; outcome instanceof SyntaxFault; reparsed += padded.length) {
    const exhausted = reparsed > REPARSE_BYTES;
    const mask = outcome.message === UNDER_INDENTED ? maskTabs : maskComment;
    const masked = exhausted ? undefined : mask(padded, outcome.offset);
    if (masked !== undefined) {
      padded = masked;
      outcome = attempt(padded);
      continue;
    }
    const line = startOfLine(padded, outcome.offset);
    const stuck = line === paddedAt.at(-1) || outcome.offset >= padded.length;
    if (outcome.message !== UNDER_INDENTED || stuck || exhausted) {
      throw explain(text, original(outcome.offset), outcome.message, paddedAt.map(original));
    }
    paddedAt.push(line);
    padded = padded.slice(0, line) + padding + padded.slice(line);
    outcome = attempt(padded);
  }
  for (const event of outcome) {
    for (const [field, offset] of Object.entries(event)) {
      if (typeof offset !== 'number' || offset < 0 || !OFFSET_FIELD.test(field)) continue;
      Object.assign(event, { [field]: original(offset) });
    }
  }
  return outcome;
}

function attempt(text: string): Event[] | SyntaxFault {
  try {
    // The parser counts the document's scalars as a level; the tree holds the exact limit.
    return parseEvents(text, { maxDepth: MANIFEST_LIMITS.depth + 2 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return new SyntaxFault(error.mark?.position ?? 0, error.reason);
  }
}

/** A fault at the end of a run of padded lines has its cause on the line before that run. */
function explain(text: string, offset: number, reason: string, padded: number[]): SyntaxFault {
  if (reason.includes('maxDepth')) return new SyntaxFault(offset, nestedTooDeep());
  const last = Math.min(offset, text.trimEnd().length);
  let line = startOfLine(text, last);
  if (!padded.includes(line) && reason !== UNDER_INDENTED) {
    const slip = COMMON_SLIPS.find(([pattern]) =>
      pattern.test(text.slice(0, endOfLine(text, last))),
    );
    return new SyntaxFault(last, `not valid YAML or JSON: ${reason}${slip ? ` (${slip[1]})` : ''}`);
  }
  const lines = new Set(padded);
  const unfinished = reason === UNDER_INDENTED && offset < text.length;
  const doubt = unfinished ? ', or holds too many lines that are not indented' : '';
  while (line > 0 && lines.has(line)) line = startOfLine(text, line - 2);
  return new SyntaxFault(line, `not valid YAML or JSON: a quote or bracket is not closed${doubt}`);
}

function deepestIndent(text: string): number {
  let deepest = 0;
  for (const [indent] of text.matchAll(/^[ -]+/gm)) deepest = Math.max(deepest, indent.length);
  return deepest;
}
