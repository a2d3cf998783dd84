import { compareText } from '@trueup/core';
import type { GuardedPods } from './guarded-pods.ts';
import { valueOn, type Pin } from './pins.ts';

/** For one key, the counts for `absent` and `other` included. */
const MOST_VALUES = 20;

export interface ValueCounts {
  readonly pin: Pin;
  /** The commonest values first, with how many pods have each. */
  readonly values: readonly (readonly [value: string, pods: number])[];
  readonly absent: number;
  /** Pods whose value is not listed. */
  readonly other: number;
}

/** Counts the guarded pods by the value of each pinned key. */
export function countValues(
  { pins, watch }: GuardedPods,
  guarded: ReadonlyMap<string, boolean>,
): ValueCounts[] {
  return pins.map((pin) => {
    const counts = new Map<string, number>();
    let absent = 0;
    for (const [key, isGuarded] of guarded) {
      const pod = isGuarded ? watch.get(key) : undefined;
      const value = pod && valueOn(pod.metadata, pin);
      if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
      else if (pod) absent++;
    }
    const values = [...counts].toSorted((a, b) => b[1] - a[1] || compareText(a[0], b[0]));
    const room = MOST_VALUES - Number(absent > 0);
    const rest = values.length > room ? values.splice(room - 1) : [];
    return { pin, values, absent, other: rest.reduce((sum, [, count]) => sum + count, 0) };
  });
}
