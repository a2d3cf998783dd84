// What is kept of a member in place of its body.
import {
  fieldAt,
  groupOf,
  isMap,
  type KindRef,
  type KubeObject,
  type StringMap,
} from '@trueup/core';
import type { Derivation } from '@trueup/core/cache';
import type { Spec } from '../policy.ts';
import type { Writer } from '../reports/format.ts';
import { digestOf } from './digest.ts';
import { writersOf } from './writers.ts';

export interface Marks {
  /** Left out where every version counts. */
  readonly digest?: string | undefined;
  /** Only under `appliedBy`. */
  readonly writers?: readonly Writer[] | undefined;
}

export type Marked = KubeObject & { readonly derived?: Marks };

/** What a digest leaves out: the status, or only the versions that lists in the status state. */
export type IgnoredFields = 'status' | 'listedVersions';

/** An audit judges by the applied version under either `track`. */
export function ignoredFieldsOf({ track, parentStatus }: Spec): IgnoredFields | undefined {
  if (track === 'Applied' || parentStatus?.mode === 'Audit') return 'status';
  return parentStatus ? 'listedVersions' : undefined;
}

/** Marks that were made on another basis cannot be compared. */
export function basisOf(spec: Spec): string {
  return [ignoredFieldsOf(spec) ?? 'none', ...(spec.appliedBy ?? []).toSorted()].join();
}

/** Undefined if the version alone tells all. */
export function derivationFor(
  spec: Spec,
  kind: KindRef,
  hasStatus: boolean,
): Derivation | undefined {
  const wanted = hasStatus ? ignoredFieldsOf(spec) : undefined;
  // A group without a dot is built in, and no built-in status has room for a list.
  const isMoot = wanted === 'listedVersions' && !groupOf(kind.apiVersion).includes('.');
  const ignored = isMoot ? undefined : wanted;
  const needsWriters = spec.appliedBy !== undefined;
  if (!ignored && !needsWriters) return undefined;
  return {
    id: `marks ${ignored} ${needsWriters}`,
    needsBody: ignored !== undefined,
    compute: (object): Marks => ({
      digest: ignored && digestWithout(ignored, object),
      writers: needsWriters ? writersOf(object) : undefined,
    }),
  };
}

/** The server sends an object's fields in one order, in lists as in events, except for the first two. */
export function digestWithout(ignored: IgnoredFields, object: KubeObject): string {
  const { apiVersion: _apiVersion, kind: _kind, metadata, status, ...body } = object;
  const {
    resourceVersion: _version,
    managedFields: _fields,
    labels,
    annotations,
    ...rest
  } = metadata;
  if (ignored === 'listedVersions')
    return digestOf([rest, labels, annotations, body, withoutVersions(status)]);
  return digestOf([rest, appliedKeys(object, 'labels'), appliedKeys(object, 'annotations'), body]);
}

/** A status write may set keys too, as it does a Deployment's revision. They count as status. */
function appliedKeys({ metadata }: KubeObject, map: 'labels' | 'annotations'): StringMap {
  const setWithStatus = (metadata.managedFields ?? [])
    .filter((entry) => entry.subresource === 'status')
    .map((entry) => fieldAt(entry.fieldsV1, ['f:metadata', `f:${map}`]))
    .filter(isMap);
  const all = metadata[map] ?? {};
  if (setWithStatus.length === 0) return all;
  return Object.fromEntries(
    Object.entries(all).filter(([key]) => !setWithStatus.some((set) => `f:${key}` in set)),
  );
}

function withoutVersions(status: unknown): string {
  return JSON.stringify(status ?? null, function (this: object, key, value: unknown) {
    return key === 'resourceVersion' && 'name' in this ? undefined : value;
  });
}
