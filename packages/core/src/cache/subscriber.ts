import { canonicalJson, fieldAt, type FieldPath } from '../objects/fields.ts';
import type { KubeObject, StringMap } from '../objects/object.ts';
import { matchesSelector, selectorKeys } from '../schema/selector.ts';
import { Listeners } from '../signals.ts';
import { project, type Derivation, type Projection } from './projection.ts';
import type { ChangeListener } from './store.ts';
import type { Match, View } from './view.ts';

const LABELS: FieldPath = ['metadata', 'labels'];

/** One view's place in the cache of its kind. */
export class Subscriber {
  readonly changes = new Listeners<Parameters<ChangeListener>>();
  /** The view's own, and the keys that its selectors read. */
  readonly fields: readonly FieldPath[];
  readonly derive: Derivation | undefined;
  /** Undefined if it takes every object. */
  readonly match: readonly (Match & { readonly at: FieldPath })[] | undefined;
  readonly projection: Projection;
  /** The generation of the cache's projection that first kept what it needs. Infinite until then. */
  generation = Infinity;
  /** Whether every cached object has been projected for it. */
  isComplete = false;
  readonly #matchId: string;

  constructor(view: View) {
    this.match = view.match?.map(({ at = LABELS, selector }) => ({ at, selector }));
    const tested = this.match?.flatMap(({ at, selector }) =>
      selectorKeys(selector).map((key) => [...at, key]),
    );
    this.fields = [...(view.fields ?? []), ...(tested ?? [])];
    this.derive = view.derive;
    this.projection = project(view, this.fields, view.derive);
    this.#matchId = canonicalJson(this.match);
  }

  matches(object: KubeObject): boolean {
    return (
      this.match?.some(({ at, selector }) =>
        matchesSelector(selector, fieldAt(object, at) as StringMap | undefined),
      ) ?? true
    );
  }

  /** Whether what is derived for this view includes all that `other` would derive. */
  derivesFor(other: Subscriber): boolean {
    return (
      this.derive?.id === other.derive?.id && (!this.match || this.#matchId === other.#matchId)
    );
  }
}
