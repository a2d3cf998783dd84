import { isDeepStrictEqual } from 'node:util';
import { entryOf, isMap, setEntry } from '#manifests';
import type { KubeObject } from './object.ts';

/** The way to a field, one map key a step. The empty path is the whole object. */
export type FieldPath = readonly string[];

export { entryOf, isMap, setEntry };

/** The value at a path, or undefined if any step is missing or is not a map. */
export function fieldAt(root: unknown, path: FieldPath): unknown {
  let value = root;
  for (const step of path) value = isMap(value) ? entryOf(value, step) : undefined;
  return value;
}

/** Whether two versions of an object differ in nothing but their resourceVersion. */
export function isSameContent(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  if (!a || !b) return a === b;
  const { resourceVersion } = b.metadata;
  return isDeepStrictEqual({ ...a, metadata: { ...a.metadata, resourceVersion } }, b);
}

/** JSON with sorted keys: equal values give equal text, in whatever order the server sent them. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, inner: unknown) =>
    isMap(inner)
      ? Object.fromEntries(Object.entries(inner).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
