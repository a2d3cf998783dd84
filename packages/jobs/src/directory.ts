import { matchesSelector, type LabelSelector } from '@trueup/core/schema';
import { append, cached } from './maps.ts';
import type { Job, Resource } from './resource.ts';
import { ANY_NAMESPACE, type JobReference } from './waits/reference.ts';
import { equalitiesOf } from './waits/selector.ts';

interface Bucket<Item> {
  readonly all: Item[];
  readonly byNamespace: Map<string | undefined, Item[]>;
}

const NONE: readonly never[] = [];
const EVERY_JOB = '';

/**
 * Finds objects by a key and a namespace. Equal questions get the very same list, so that many
 * waiters of many Jobs cost their sum and not their product.
 */
export class Index<Item extends Pick<Resource, 'namespace'>> {
  readonly #buckets = new Map<string, Bucket<Item>>();

  constructor(items: readonly Item[], keysOf: (item: Item) => Iterable<string>) {
    for (const item of items) {
      for (const key of keysOf(item)) {
        const bucket: Bucket<Item> = this.#buckets.get(key) ?? { all: [], byNamespace: new Map() };
        bucket.all.push(item);
        append(bucket.byNamespace, item.namespace, item);
        this.#buckets.set(key, bucket);
      }
    }
  }

  /** A namespace that a manifest leaves out is chosen at install time, and could be any. */
  get(key: string, namespace: string | undefined): readonly Item[] {
    const bucket = this.#buckets.get(key);
    if (!bucket) return NONE;
    if (namespace === ANY_NAMESPACE) return bucket.all;
    const exact = bucket.byNamespace.get(namespace);
    return (
      exact ?? (namespace === undefined ? bucket.all : bucket.byNamespace.get(undefined)) ?? NONE
    );
  }
}

/** Finds Jobs by name or labels. As in an `Index`, equal questions get the very same list. */
export class JobDirectory {
  readonly #jobs: readonly Job[];
  readonly #names: Index<Job>;
  readonly #selections = new Map<string, readonly Job[]>();
  #labels: Index<Job> | undefined;

  constructor(jobs: readonly Job[]) {
    this.#jobs = jobs;
    this.#names = new Index(jobs, (job) => (job.named ? [job.name] : []));
  }

  named(namespace: string | undefined, name: string): readonly Job[] {
    return this.#names.get(name, namespace);
  }

  find(reference: JobReference, ownNamespace: string | undefined): readonly Job[] {
    const namespace = reference.namespace ?? ownNamespace;
    if ('name' in reference) return this.named(namespace, reference.name);
    const question = JSON.stringify([namespace, reference.selector]);
    return cached(this.#selections, question, () => this.#select(namespace, reference.selector));
  }

  #select(namespace: string | undefined, selector: LabelSelector): readonly Job[] {
    const keysOf = (labels: [string, string][]) => [
      EVERY_JOB,
      ...labels.map((label) => label.join('=')),
    ];
    const index = (this.#labels ??= new Index(this.#jobs, ({ labels }) =>
      keysOf(Object.entries(labels)),
    ));
    return keysOf(equalitiesOf(selector))
      .map((key) => index.get(key, namespace))
      .reduce((fewest, jobs) => (jobs.length < fewest.length ? jobs : fewest))
      .filter((job) => matchesSelector(selector, job.labels));
  }
}
