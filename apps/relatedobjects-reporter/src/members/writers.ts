// Pure: an object's managedFields -> who holds how much of it.
import { compareText, fieldAt, isMap, type KubeObject } from '@trueup/core';
import type { Writer } from '../reports/format.ts';

/** The server's name for fields that were there before anyone kept track. */
const NOBODY = 'before-first-apply';
/** In a set of fields, the map or list item itself. */
const ITSELF = '.';
/** A kind without a status subresource has its status among the other fields. */
const STATUS = 'f:status';

/** Who holds fields outside the status. A manager may have several entries, which are summed. */
export function writersOf({ metadata: { managedFields = [] } }: KubeObject): Writer[] {
  const sets = managedFields.map((entry) => entry.fieldsV1);
  const writers = new Map<string, Writer>();
  for (const { manager = '', subresource, time = '', fieldsV1 } of managedFields) {
    if (subresource === 'status' || manager === NOBODY) continue;
    const known = writers.get(manager);
    writers.set(manager, {
      manager,
      time: known && known.time > time ? known.time : time,
      size: (known?.size ?? 0) + countFields(withoutStatus(fieldsV1), sets),
    });
  }
  return [...writers.values()]
    .filter(({ size }) => size > 0)
    .toSorted((a, b) => compareText(a.manager, b.manager));
}

/**
 * Whoever adds an object's first label holds the map itself, even after that label has gone. Such a
 * map looks like a value, except that one of `sets`, which are everyone's, has fields inside it.
 */
function countFields(set: unknown, sets: readonly unknown[]): number {
  return stepsOf(set).reduce((sum, step) => {
    const inner = sets.map((other) => fieldAt(other, [step]));
    const isValue = inner.every((other) => stepsOf(other).length === 0);
    return sum + (isValue ? 1 : countFields(fieldAt(set, [step]), inner));
  }, 0);
}

function withoutStatus(set: unknown): unknown {
  if (!isMap(set)) return set;
  const { [STATUS]: _status, ...rest } = set;
  return rest;
}

function stepsOf(set: unknown): string[] {
  return isMap(set) ? Object.keys(set).filter((step) => step !== ITSELF) : [];
}
