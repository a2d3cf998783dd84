// Pure: which keys a policy pins, and what counts as changing one.
import { entryOf, type FieldPath, type ObjectMeta } from '@trueup/core';
import type { KeyEdit } from '@trueup/core/client';
import { selectorKeys } from '@trueup/core/schema';
import type { Spec } from '../policy.ts';

export const POD = { apiVersion: 'v1', kind: 'Pod' } as const;

export const KEY_MAPS = ['labels', 'annotations'] as const;
export type KeyMap = (typeof KEY_MAPS)[number];

export type PodKeys = Pick<ObjectMeta, KeyMap>;

/** One label or annotation. */
export interface Key {
  readonly in: KeyMap;
  readonly key: string;
}

export interface Pin extends Key {
  /** It may be set on a pod that lacks it. */
  readonly late: boolean;
}

/** With no `value`, the key is absent. */
export interface KeyValue extends Key {
  readonly value?: string | undefined;
}

/** A key that the selector reads is never set late, since that could take a pod out of it. */
export function pinsOf(spec: Spec): Pin[] {
  const selecting = selectorKeys(spec.pods.selector);
  return KEY_MAPS.flatMap((map) =>
    [...new Set(spec[map])].toSorted().map((key) => ({
      in: map,
      key,
      late: spec.allowLateSet && !(map === 'labels' && selecting.includes(key)),
    })),
  );
}

export function isSameKey(a: Key, b: Key): boolean {
  return a.key === b.key && a.in === b.in;
}

export function valueOn(pod: PodKeys, key: Key): string | undefined {
  return entryOf(pod[key.in], key.key);
}

export function readKey(pod: PodKeys, key: Key): KeyValue {
  return { in: key.in, key: key.key, value: valueOn(pod, key) };
}

/** Whether any change to the key is a violation, while it has this value. */
export function isHeld(pin: Pin, value: string | undefined): boolean {
  return value !== undefined || !pin.late;
}

/** The old values of the pinned keys that a write would change. */
export function violations(pins: readonly Pin[], before: PodKeys, after: PodKeys): KeyValue[] {
  return pins
    .filter((pin) => isHeld(pin, valueOn(before, pin)))
    .map((pin) => readKey(before, pin))
    .filter((old) => old.value !== valueOn(after, old));
}

export function pathOf(key: Key): FieldPath {
  return ['metadata', key.in, key.key];
}

export function toEdit(wanted: KeyValue): KeyEdit {
  return { map: ['metadata', wanted.in], key: wanted.key, value: wanted.value ?? null };
}

export function nounOf(map: KeyMap): string {
  return map === 'labels' ? 'label' : 'annotation';
}

/** `label app`, as messages name a key. */
export function describeKey(key: Key): string {
  return `${nounOf(key.in)} ${key.key}`;
}

const LONGEST_SHOWN_VALUE = 100;

export function describeValue(value: string | undefined): string {
  if (value === undefined) return 'absent';
  const rest = value.length > LONGEST_SHOWN_VALUE ? '...' : '';
  return JSON.stringify(value.slice(0, LONGEST_SHOWN_VALUE)) + rest;
}

export function describeChange(wanted: KeyValue, before: string | undefined): string {
  return `${describeKey(wanted)} from ${describeValue(before)} to ${describeValue(wanted.value)}`;
}
