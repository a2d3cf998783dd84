import type { AppContext, KubeObject, UidRef, View, Watch } from '@trueup/core';
import { OWNER_FIELDS, ownerOf } from '../ownership.ts';
import { keepsState, type Spec } from '../policy.ts';
import { Book } from './book.ts';
import { decodeShard, SHARD, type ShardContent } from './format.ts';

export interface Shard extends KubeObject {
  readonly derived: ShardContent;
}

/** The baselines of all policies. A book outlives edits of its policy, with what is unsaved in it. */
export class Library {
  readonly view: View;
  readonly watch: Watch<Shard>;
  readonly #books = new Map<string, Book>();

  constructor({ informers, flags, policies, signal }: AppContext<Spec>) {
    this.view = {
      ...SHARD,
      namespace: flags.systemNamespace,
      fields: OWNER_FIELDS,
      derive: { id: 'baselines', needsBody: true, compute: decodeShard },
    };
    this.watch = informers.watch<Shard>(this.view, signal);
    this.watch.onChange((_key, before, after) => {
      const [was, is] = [before, after].map((shard) => shard && ownerOf(shard)?.uid);
      if (before && was !== is) this.#books.get(was ?? '')?.read(before.metadata.name, undefined);
      if (after) readInto(this.#books.get(is ?? ''), after);
    });
    policies.onChange(() => {
      const kept = new Set(policies.all().flatMap((one) => (keepsState(one) ? [one.uid] : [])));
      for (const uid of this.#books.keys()) if (!kept.has(uid)) this.#books.delete(uid);
    }, signal);
    // What is unsaved was learnt from pods as they no longer are. The shards are listed again.
    informers.onRestore(() => {
      for (const book of this.#books.values()) book.dropUnsaved();
    }, signal);
  }

  bookOf(policy: UidRef): Book {
    const known = this.#books.get(policy.uid);
    if (known) return known;
    const book = new Book();
    for (const shard of this.shardsOf(policy)) readInto(book, shard);
    this.#books.set(policy.uid, book);
    return book;
  }

  shardsOf(policy: UidRef): Shard[] {
    return [...this.watch.values()].filter((shard) => ownerOf(shard)?.uid === policy.uid);
  }
}

/** A deleted shard that another's finalizer holds counts as gone, or it would be deleted for ever. */
function readInto(book: Book | undefined, { metadata, derived }: Shard): void {
  const counts = derived.type === 'sound' && metadata.deletionTimestamp === undefined;
  book?.read(metadata.name, counts ? derived.baselines : undefined);
}
