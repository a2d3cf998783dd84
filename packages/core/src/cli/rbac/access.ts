import type { KindRef } from '../../objects/object.ts';
import { NAMESPACE_KIND } from '../../policy/selected.ts';
import type { Link, Selection } from '../../schema/selection.ts';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

export const WATCH: readonly Verb[] = ['list', 'watch'];

/** A resource by name, which needs no discovery. */
export interface NamedResource {
  readonly group: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** One right that an app needs. */
export interface Access {
  readonly on: KindRef | NamedResource;
  readonly verbs: readonly Verb[];
  readonly subresource?: 'status' | undefined;
  /** Only objects with these names. It cannot narrow `create`. Default: any. */
  readonly names?: readonly string[] | undefined;
  /** Only here. Default: wherever the app watches. */
  readonly namespace?: string | undefined;
  /** Only if the kind turns out to be namespaced, or turns out not to be. Default: either way. */
  readonly when?: { readonly kind: KindRef; readonly namespaced: boolean } | undefined;
}

export const SECRETS: NamedResource = { group: '', plural: 'secrets', namespaced: true };
export const EVENTS: NamedResource = { group: '', plural: 'events', namespaced: true };

/**
 * The rights to watch a selection and use `verbs` on it, with the Namespaces and the kinds between
 * that it implies. `viaVerbs` are for those kinds: `liveParentOf` needs `get` there.
 */
export function accessToSelection(
  selection: Selection & { readonly link?: Link },
  verbs: readonly Verb[] = [],
  viaVerbs: readonly Verb[] = [],
): Access[] {
  return [
    { on: { apiVersion: selection.apiVersion, kind: selection.kind }, verbs: [...WATCH, ...verbs] },
    ...(selection.namespaceSelector ? [{ on: NAMESPACE_KIND, verbs: WATCH }] : []),
    ...(selection.link?.owner?.via ?? []).map((on) => ({ on, verbs: [...WATCH, ...viaVerbs] })),
  ];
}

/** The right to record Events on objects of a kind. A cluster-scoped object's go to `default`. */
export function accessToEvents(kind: KindRef): Access {
  return { on: EVENTS, verbs: ['create', 'patch'], when: { kind, namespaced: true } };
}
