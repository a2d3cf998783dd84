import type { MergePatch } from './client.ts';
import { entryOf, fieldAt, isMap, setEntry, type FieldPath } from '../objects/fields.ts';

/** Sets one key of a string map, such as a label, or removes it with null. */
export interface KeyEdit {
  /** The path of the map, such as `['spec', 'template', 'metadata', 'labels']`. */
  readonly map: FieldPath;
  readonly key: string;
  readonly value: string | null;
}

/** The edits that `object` does not show. After a write, those that the server dropped. */
export function pendingEdits<E extends KeyEdit>(object: unknown, edits: readonly E[]): E[] {
  return edits.filter(({ map, key, value }) => (fieldAt(object, [...map, key]) ?? null) !== value);
}

/**
 * A merge patch that touches only the edited keys, or undefined if `object` already shows them.
 * It works on absent and null maps, and any key is plain text in it.
 */
export function keyPatch(object: unknown, edits: readonly KeyEdit[]): MergePatch | undefined {
  const pending = pendingEdits(object, edits);
  if (pending.length === 0) return undefined;
  const patch: Record<string, unknown> = {};
  for (const { map, key, value } of pending) setEntry(map.reduce(descend, patch), key, value);
  return patch;
}

/** A path as JSON patch spells it, with `/` and `~` escaped. */
export function jsonPointer(path: FieldPath): string {
  return path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

function descend(parent: Record<string, unknown>, step: string): Record<string, unknown> {
  const existing = entryOf(parent, step);
  if (isMap(existing)) return existing;
  const created = {};
  setEntry(parent, step, created);
  return created;
}
