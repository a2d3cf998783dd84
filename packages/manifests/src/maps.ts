// Maps of parsed data, whose keys may be anything.

export function isMap(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key as data: `constructor` is absent unless the map really holds it. */
export function entryOf<V>(
  map: Readonly<Record<string, V>> | null | undefined,
  key: string,
): V | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key as data, even `__proto__`. */
export function setEntry<V>(map: Record<string, V>, key: string, value: V): void {
  if (key !== '__proto__') map[key] = value;
  else
    Object.defineProperty(map, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
}
