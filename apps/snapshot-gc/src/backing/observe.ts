// Pure: a reference and a view of its cluster -> present, absent or unknown.
import type { KindRef, ObjectRef } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { Reference } from './reference.ts';
import type { BackingView } from './source.ts';

export type Observation =
  | { readonly type: 'present' }
  | { readonly type: 'absent' }
  /** Without a cause of its own, the whole cluster cannot be seen. */
  | { readonly type: 'unknown'; readonly cause?: string };

const PRESENT: Observation = { type: 'present' };
const ABSENT: Observation = { type: 'absent' };
const UNSEEN: Observation = { type: 'unknown' };

export function observe(reference: Reference, view: BackingView | undefined): Observation {
  const { cluster, namespace, names, nameFlaw } = reference;
  if (typeof cluster !== 'string') return { type: 'unknown', cause: cluster.flaw };
  const flawed: Observation | undefined =
    nameFlaw === undefined ? undefined : { type: 'unknown', cause: nameFlaw };
  if (view?.type !== 'synced' || names.length === 0) return flawed ?? UNSEEN;
  const { watch } = view;
  if (watch.resource?.namespaced && typeof namespace !== 'string')
    return { type: 'unknown', cause: namespace.flaw };
  const found = backingKeys(reference, watch).map((key) => watch.lookup(key));
  if (found.some(({ type }) => type === 'present')) return PRESENT;
  return flawed ?? found.find(({ type }) => type === 'unknown') ?? ABSENT;
}

/** The cache keys of the backing objects. */
export function backingKeys({ namespace, names }: Reference, watch: Watch): readonly string[] {
  if (!watch.resource?.namespaced) return names;
  return typeof namespace === 'string' ? names.map((name) => watch.keyFor(namespace, name)) : [];
}

export function backingRefs(reference: Reference, watch: Watch): ObjectRef[] {
  return backingKeys(reference, watch).map((key) => watch.refFor(key));
}

/** As far as they are known while the cluster cannot be seen. */
export function namedRefs({ apiVersion, kind }: KindRef, { names }: Reference): ObjectRef[] {
  return names.map((name) => ({ apiVersion, kind, name }));
}
