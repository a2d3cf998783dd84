// Kubernetes reads some text that YAML 1.2 forbids, and the parser has no option to allow it.
// The parser gets a copy in which such text is masked. Offsets stay, and values come from the original.
import { getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml';
import { endOfLine, startOfLine } from './lines.ts';

/** A backslash before a backslash or `'`, or a dash that ends an item in brackets. */
const MASKED = /\\[\\']|-[,\]}]/g;
const MASK = 'x';

/** Masks `"\'"` and `[-]`. Anywhere else, the mask means no more to the parser than what it hides. */
export function maskCharacters(text: string): string {
  return text.replaceAll(MASKED, (pair) => (pair === '\\\\' ? pair : MASK + pair.slice(1)));
}

/** Masks a comment with no space before it, if that is what stopped the parser at `offset`. */
export function maskComment(text: string, offset: number): string | undefined {
  if (text[offset] !== '#' || !/["'[\]{},|>+\-\d:]/.test(text[offset - 1] ?? '')) return undefined;
  const end = endOfLine(text, offset);
  return text.slice(0, offset) + ' '.repeat(end - offset) + text.slice(end);
}

/** Masks the tabs of a line inside brackets, which the parser takes for indentation. */
export function maskTabs(text: string, offset: number): string | undefined {
  const [start, end] = [startOfLine(text, offset), endOfLine(text, offset)];
  const line = text.slice(start, end);
  if (!line.includes('\t')) return undefined;
  return text.slice(0, start) + line.replaceAll('\t', ' ') + text.slice(end);
}

/** The text of a scalar, where `\'` between double quotes stands for `'`. */
export function scalarText(text: string, event: ScalarEvent): string {
  const quoted = event.style === SCALAR_STYLE.DOUBLE_QUOTED;
  const written = quoted ? text.slice(event.valueStart, event.valueEnd) : '';
  if (!written.includes("\\'")) return getScalarValue(text, event);
  const body = written.replaceAll(/\\[\\']/g, (pair) => (pair === "\\'" ? "'" : pair));
  return getScalarValue(body, { ...event, valueStart: 0, valueEnd: body.length, fast: false });
}
