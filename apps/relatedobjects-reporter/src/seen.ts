// What the caches show of one parent: the input of the plan.
import type { KindRef, KubeObject, ObjectRef, ObjectReference, Resource } from '@trueup/core';
import type { Spec } from './policy.ts';
import type { History } from './report/format.ts';
import type { Stored } from './report/stored.ts';

/** How an object stands to a parent. An `unrelated` one exists, and is not its member. */
export type Presence = 'member' | 'unrelated' | 'absent' | 'unknown';

export interface Member {
  readonly reference: ObjectReference;
  /** Undefined if every version counts as applied. */
  readonly history: History | undefined;
  /** Versions before this one are known to be older than the last applied one. */
  readonly staleBelow: string | undefined;
  /** Field managers outside `appliedBy` that hold fields. Undefined if that cannot be read. */
  readonly strangers: readonly string[] | undefined;
  /** False if this is only what was last known, which is no ground for a new finding. */
  readonly isLive: boolean;
}

/** A kind that the policy lists. */
export interface ListedKind extends KindRef {
  /** Undefined until the kind has been found. */
  readonly resource:
    | Pick<Resource, 'group' | 'plural' | 'singular' | 'shortNames' | 'namespaced'>
    | undefined;
  readonly isLive: boolean;
}

export interface Seen {
  readonly policy: string;
  readonly spec: Spec;
  readonly parent: KubeObject;
  readonly isParentLive: boolean;
  readonly hasStatusSubresource: boolean;
  /** The report of this very parent, if there is one. */
  readonly stored: Stored | undefined;
  readonly kinds: readonly ListedKind[];
  /** By identity, in order. */
  readonly members: ReadonlyMap<string, Member>;
  readonly presenceOf: (ref: ObjectRef, version: string | undefined) => Presence;
}
