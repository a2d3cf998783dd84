import { isMap } from './maps.ts';
import { resolvePlain } from './scalars.ts';

const SAFE_UNQUOTED = /^[A-Za-z][\w.,=/-]*$/;
/** JSON leaves these bare, but YAML refuses them or reads them as line breaks. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;
const INDENT = '  ';

/** A value on one line, as text that is both JSON and YAML. */
export function renderFlow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(renderFlow).join(', ')}]`;
  if (isMap(value)) return `{${Object.entries(value).map(renderFlowEntry).join(', ')}}`;
  return JSON.stringify(value).replaceAll(
    UNSAFE_IN_YAML,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function renderFlowEntry([name, value]: readonly [string, unknown]): string {
  return `${renderFlow(name)}: ${renderFlow(value)}`;
}

/** A value for a block map: unquoted where every reader takes it as the same text. */
export function renderBlockValue(value: unknown): string {
  const bare =
    typeof value === 'string' && SAFE_UNQUOTED.test(value) && resolvePlain(value) === value;
  return bare ? value : renderFlow(value);
}

/** The lines of a block map's entries. */
export function renderBlock(entries: readonly (readonly [string, unknown])[]): string[] {
  return entries.flatMap(([name, value]) => {
    const key = renderBlockValue(name);
    const children = isMap(value) ? Object.entries(value) : [];
    if (children.length === 0) return [`${key}: ${renderBlockValue(value)}`];
    return [`${key}:`, ...indented(renderBlock(children))];
  });
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => INDENT + line);
}
