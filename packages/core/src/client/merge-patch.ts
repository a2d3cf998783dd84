// JSON merge patches, as RFC 7386 has them.
import { entryOf, isMap } from '../objects/fields.ts';

/** A patch that makes a value `wanted`, also by removing the keys that only `before` has. */
export function replacing(before: unknown, wanted: unknown): unknown {
  if (!isMap(before) || !isMap(wanted)) return wanted;
  const keys = new Set([...Object.keys(before), ...Object.keys(wanted)]);
  return Object.fromEntries(
    keys
      .values()
      .map((key) => [key, replacing(entryOf(before, key), entryOf(wanted, key)) ?? null]),
  );
}

/** What the API server would make of `target` with this patch. */
export function merged(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const entries = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) entries.delete(key);
    else if (value !== undefined) entries.set(key, merged(entries.get(key), value));
  }
  return Object.fromEntries(entries);
}
