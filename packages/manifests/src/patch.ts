import { isMap, setEntry } from './maps.ts';

/** New text for some fields, nested as they are. Null removes a field. */
export type Patch = Map<string | number, Patch | string | null>;

/** `text` takes the place of what lies from `start` to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The value that a patch should leave. Nothing is changed in place. */
export function patched(value: unknown, patch: Patch | string | null): unknown {
  if (!(patch instanceof Map)) return patch;
  if (Array.isArray(value)) {
    return value.map((item: unknown, index) => {
      const inner = patch.get(index);
      return inner === undefined ? item : patched(item, inner);
    });
  }
  const fields: Record<string, unknown> = isMap(value) ? { ...value } : {};
  for (const [step, inner] of patch) {
    const name = String(step);
    setEntry(fields, name, patched(Object.hasOwn(fields, name) ? fields[name] : null, inner));
  }
  return fields;
}

/** `splices` are in the order of the text. */
export function spliced(text: string, splices: readonly Splice[]): string {
  let result = '';
  let done = 0;
  for (const splice of splices) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}
