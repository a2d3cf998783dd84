// For operator authors: a `status.relatedObjects` list that states the version last applied.
import { isDeepStrictEqual } from 'node:util';
import type { Resource } from '../../client/discovery.ts';
import {
  compareText,
  compareVersions,
  groupOf,
  type KubeObject,
  type ObjectRef,
  type UidRef,
} from '../../objects/object.ts';

/** One version of one life of an object. */
export interface ObjectReference extends UidRef {
  readonly resourceVersion: string;
}

/** An entry as OpenShift's ClusterOperators have it. */
export interface OpenShiftReference {
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string | undefined;
  readonly name: string;
}

/** A cluster-scoped object's reference has no `namespace` key. */
export function toObjectReference({ apiVersion, kind, metadata }: KubeObject): ObjectReference {
  const { namespace, name, uid, resourceVersion } = metadata;
  return namespace
    ? { apiVersion, kind, namespace, name, uid, resourceVersion }
    : { apiVersion, kind, name, uid, resourceVersion };
}

export function toOpenShiftReference(
  { group, plural: resource }: Pick<Resource, 'group' | 'plural'>,
  { namespace, name }: Pick<ObjectRef, 'namespace' | 'name'>,
): OpenShiftReference {
  return namespace ? { group, resource, namespace, name } : { group, resource, name };
}

/**
 * Equal for references to one object, in whatever API version. As text, identities sort by group,
 * kind, namespace and name, since a space comes before all that the first three can hold.
 */
export function identityOf(ref: ObjectRef | OpenShiftReference): string {
  const type =
    'kind' in ref ? `${groupOf(ref.apiVersion)} ${ref.kind}` : `${ref.group} ${ref.resource}`;
  return `${type} ${ref.namespace ?? ''} ${ref.name}`;
}

/** The values of a map from identities, in the order of a list. */
export function sortedByIdentity<T>(byIdentity: Iterable<readonly [string, T]>): T[] {
  return [...byIdentity].toSorted(([a], [b]) => compareText(a, b)).map(([, value]) => value);
}

/**
 * Keeps the list from write responses, which alone tell the exact version that was applied.
 * Make one in each reconcile, from the list that the parent has.
 */
export class RelatedObjects {
  readonly #stored: readonly ObjectReference[];
  readonly #entries = new Map<string, ObjectReference>();

  constructor(stored: readonly ObjectReference[] = []) {
    this.#stored = stored;
    for (const entry of stored) this.#put(entry);
  }

  /** Sorted, with one entry an object. */
  get list(): ObjectReference[] {
    return sortedByIdentity(this.#entries);
  }

  /** Whether the parent's status needs a write. */
  get hasChanged(): boolean {
    return !isDeepStrictEqual(this.list, this.#stored);
  }

  get(ref: ObjectRef): ObjectReference | undefined {
    return this.#entries.get(identityOf(ref));
  }

  /** Takes the response of a create, update, patch or apply. A late, older response is ignored. */
  record(response: KubeObject): void {
    this.#put(toObjectReference(response));
  }

  /** Drops a deleted object. Given a UID, it leaves a namesake that was recorded since. */
  forget(ref: ObjectRef & { readonly uid?: string }): void {
    if (ref.uid === undefined || this.get(ref)?.uid === ref.uid)
      this.#entries.delete(identityOf(ref));
  }

  #put(entry: ObjectReference): void {
    const known = this.get(entry);
    // Across UIDs, versions prove nothing: the list may come from a backup of another cluster.
    const isLate =
      known?.uid === entry.uid &&
      (compareVersions(entry.resourceVersion, known.resourceVersion) ?? 0) < 0;
    if (!isLate) this.#entries.set(identityOf(entry), entry);
  }
}
