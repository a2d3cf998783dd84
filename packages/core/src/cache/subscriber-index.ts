import { fieldAt, isMap, type FieldPath } from '../objects/fields.ts';
import type { KubeObject } from '../objects/object.ts';
import type { LabelSelector } from '../schema/selector.ts';
import type { Subscriber } from './subscriber.ts';

/** The subscribers that select on one string map, by `key` or `key=value`. */
interface MapIndex {
  readonly at: FieldPath;
  readonly byTerm: Map<string, Subscriber[]>;
}

/** Finds the views that match an object, at a cost that does not grow with those that do not. */
export class SubscriberIndex {
  /** Those with no selector, or with one that an object without labels can satisfy. */
  readonly #unindexed: Subscriber[] = [];
  readonly #maps: readonly MapIndex[];

  constructor(subscribers: Iterable<Subscriber>) {
    const maps = new Map<string, MapIndex>();
    for (const subscriber of subscribers) {
      const { match } = subscriber;
      if (!match?.every(({ selector }) => requiredTerms(selector))) {
        this.#unindexed.push(subscriber);
        continue;
      }
      for (const { at, selector } of match) {
        const index: MapIndex = maps.get(JSON.stringify(at)) ?? { at, byTerm: new Map() };
        maps.set(JSON.stringify(at), index);
        for (const term of requiredTerms(selector) ?? [])
          index.byTerm.set(term, [...(index.byTerm.get(term) ?? []), subscriber]);
      }
    }
    this.#maps = [...maps.values()];
  }

  /** Adds the subscribers that match `object` to `found`. */
  matching(object: KubeObject | undefined, found = new Set<Subscriber>()): Set<Subscriber> {
    if (!object) return found;
    const take = (candidates: readonly Subscriber[] = []): void => {
      for (const one of candidates) if (!found.has(one) && one.matches(object)) found.add(one);
    };
    take(this.#unindexed);
    for (const { at, byTerm } of this.#maps) {
      const map = fieldAt(object, at);
      for (const [key, value] of Object.entries(isMap(map) ? map : {})) {
        take(byTerm.get(key));
        if (typeof value === 'string') take(byTerm.get(`${key}=${value}`));
      }
    }
    return found;
  }
}

/** Terms of which every match has one. Undefined if the selector only rules labels out. */
function requiredTerms({ matchLabels = {}, matchExpressions = [] }: LabelSelector) {
  const [equality] = Object.entries(matchLabels);
  if (equality) return [equality.join('=')];
  const among = matchExpressions.find(({ operator }) => operator === 'In');
  if (among) return among.values?.map((value) => `${among.key}=${value}`);
  const exists = matchExpressions.find(({ operator }) => operator === 'Exists');
  return exists && [exists.key];
}
