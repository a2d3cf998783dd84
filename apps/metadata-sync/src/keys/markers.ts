// The marker, version 1: an annotation that says of one key that a policy wrote it.
//
// Kubernetes copies a Deployment's annotations over those of its ReplicaSet, removes none there,
// and copies them all back in a rollback. A ledger is one annotation, so it gets overwritten. A
// marker has an annotation to itself, and so goes wherever the key that it stands for goes.
import { hash } from 'node:crypto';
import { entryOf, type StringMap } from '@trueup/core';
import { GROUP } from '@trueup/core/schema';
import { digest } from './digest.ts';
import { SECTIONS, type BySection, type Key } from './section.ts';

const MARKER_DOMAIN = `.owned.${GROUP}/`;
const MARKER_VERSION = 1;
const ID_LENGTH = 12;

/** What a marker needs to know of the object that it is on. */
export interface Marked extends BySection<StringMap> {
  readonly name: string;
}

/** Undefined if the annotation is not a marker. */
export function policyOfMarker(annotation: string): string | undefined {
  return annotation.startsWith(MARKER_DOMAIN, ID_LENGTH)
    ? annotation.slice(ID_LENGTH + MARKER_DOMAIN.length)
    : undefined;
}

/**
 * A label is never copied, so its marker holds only on the object with this name. An annotation's
 * holds on any object, but only for this value, since someone may reuse the key after we let go.
 */
export function markerFor(
  policy: string,
  objectName: string,
  { section, key }: Key,
  value: string,
): [annotation: string, text: string] {
  const isLabel = section === 'labels';
  const id = hash('sha256', isLabel ? `${objectName} ${key}` : key).slice(0, ID_LENGTH);
  const says = isLabel ? { label: key } : { annotation: key, digest: digest(value) };
  return [id + MARKER_DOMAIN + policy, JSON.stringify({ version: MARKER_VERSION, ...says })];
}

/** The keys of an object that a policy's markers there stand for. */
export function markedKeys(policy: string, object: Marked): Key[] {
  return SECTIONS.flatMap((section) =>
    Object.entries(object[section]).flatMap(([key, value]) => {
      const [annotation, text] = markerFor(policy, object.name, { section, key }, value);
      return entryOf(object.annotations, annotation) === text ? [{ section, key }] : [];
    }),
  );
}
