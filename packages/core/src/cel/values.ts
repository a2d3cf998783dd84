// Inside an evaluation every map is a Map, so that no key can be mistaken for a JavaScript property.
import { Optional } from '@marcbachmann/cel-js';
import type { FieldPath } from '../objects/fields.ts';
import { MAX_VALUE_DEPTH } from './limits.ts';

const INT64_BOUND = 2 ** 63;

/** Thrown for a field or key that is not there. Made once, as this is no rare outcome. */
export const MISSING: Error = Object.freeze(new Error('no such key'));

/** Makes a function that converts these paths of a JSON value to CEL, and nothing else of it. */
export function readerOf(paths: readonly FieldPath[]): (json: unknown) => unknown {
  if (paths.some((path) => path.length === 0)) return (json) => fromJson(json, 0);
  const branches = [...Map.groupBy(paths, (path) => path[0] ?? '')].map(([key, group]) => ({
    key,
    read: readerOf(group.map((path) => path.slice(1))),
  }));
  return (json) => {
    // Any field read on a list fails, whatever the list holds.
    if (Array.isArray(json)) return [];
    if (!isRecord(json)) return fromJson(json, 0);
    const map = new Map<string, unknown>();
    for (const { key, read } of branches) {
      if (Object.hasOwn(json, key) && json[key] !== undefined) map.set(key, read(json[key]));
    }
    return map;
  };
}

function fromJson(json: unknown, depth: number): unknown {
  if (typeof json === 'number') {
    return Number.isInteger(json) && Math.abs(json) < INT64_BOUND ? BigInt(json) : json;
  }
  if (!isRecord(json)) return json ?? null;
  if (depth >= MAX_VALUE_DEPTH) throw new Error(`a value is nested over ${MAX_VALUE_DEPTH} deep`);
  if (Array.isArray(json)) return json.map((item) => fromJson(item, depth + 1));
  const map = new Map<string, unknown>();
  for (const key of Object.keys(json)) {
    if (json[key] !== undefined) map.set(key, fromJson(json[key], depth + 1));
  }
  return map;
}

/** Turns a result back into plain data. An int too large for a number stays a bigint. */
export function toJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (Array.isArray(value)) return value.map(toJson);
  if (!(value instanceof Map)) return value;
  const entries = [...(value as Map<unknown, unknown>)];
  return Object.fromEntries(entries.map(([key, item]) => [String(key), toJson(item)]));
}

/** `operand.key` and `operand[key]`. */
export function select(operand: unknown, key: unknown): unknown {
  if (operand instanceof Optional) return selectOptional(operand, key);
  const value = lookUp(operand, key);
  if (value !== undefined) return value;
  if (!Array.isArray(operand)) throw MISSING;
  throw new Error(`index ${String(key)} is outside a list of ${operand.length}`);
}

/** `operand.?key` and `operand[?key]`. A null field counts as absent, as in Kubernetes' own CEL. */
export function selectOptional(operand: unknown, key: unknown): Optional {
  if (operand instanceof Optional && !operand.hasValue()) return operand;
  const value = lookUp(operand instanceof Optional ? operand.value() : operand, key);
  return value == null ? Optional.none() : Optional.of(value);
}

function lookUp(operand: unknown, key: unknown): unknown {
  if (operand instanceof Map) return operand.get(key);
  if (operand === null) throw MISSING;
  if (Array.isArray(operand) && typeof key === 'bigint') return operand[Number(key)];
  // The library's own constants, such as google.protobuf.Timestamp, live in plain objects.
  if (isRecord(operand) && operand.constructor === Object && typeof key === 'string') {
    return Object.hasOwn(operand, key) ? operand[key] : undefined;
  }
  const what = typeof key === 'string' ? `field '${key}'` : `an index of type ${typeName(key)}`;
  throw new Error(`cannot read ${what} of type ${typeName(operand)}`);
}

/** The CEL name of a value's type, for messages. */
export function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Map) return 'map';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Date) return 'timestamp';
  if (typeof value === 'object') return value.constructor.name.toLowerCase();
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'double';
  return typeof value === 'boolean' ? 'bool' : typeof value;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
