import type { FieldPath } from '../objects/fields.ts';
import type { KindRef } from '../objects/object.ts';
import type { LabelSelector } from '../schema/selector.ts';
import type { Derivation } from './projection.ts';

/** A selector on one string map of an object. */
export interface Match {
  /** Default: `metadata.labels`. */
  readonly at?: FieldPath | undefined;
  readonly selector: LabelSelector;
}

/** What to watch, and what to keep of it. */
export interface View extends KindRef {
  /**
   * Kept beside name, namespace, uid, resourceVersion and deletionTimestamp. Default: no more.
   * An object may also have the fields that other views of its kind keep.
   */
  readonly fields?: readonly FieldPath[] | undefined;
  readonly derive?: Derivation | undefined;
  /**
   * Only the objects that satisfy one of these are derived, iterated and indexed, and only a change
   * with such an object on one side is heard. `get` and `lookup` still find the others. Default: all.
   */
  readonly match?: readonly Match[] | undefined;
  /** Watch only this namespace. Default: `namespaces`. */
  readonly namespace?: string | undefined;
  /** Watch only these namespaces. Default: those of the Informers. */
  readonly namespaces?: readonly string[] | undefined;
  /** Applied by the server, so it takes a watch of its own. An object that stops matching looks deleted. */
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
}
