import { isSameKind, type Client, type KindRef, type ObjectRef } from '@trueup/core';
import type { Place, Route } from '../keys/origin.ts';
import { NOTHING_WANTED, type KeyRules, type Wanted } from '../keys/rules.ts';
import { OWN_METADATA } from '../policy.ts';
import type { Subject } from './planner.ts';
import { splitQueueKey } from './queue-key.ts';
import { routeFrom } from './routes.ts';
import { TargetKind, type Link, type TargetKindOptions } from './target-kind.ts';
import { kindId } from './workloads.ts';

/** A policy's targets of every kind, by queue key. */
export class Targets {
  readonly #kinds = new Map<string, TargetKind>();
  readonly #policy: string;
  readonly #rules: KeyRules;
  readonly #prunes: boolean;

  constructor(options: TargetKindOptions) {
    this.#policy = options.context.policy.name;
    this.#rules = options.rules;
    this.#prunes = options.context.policy.spec.prune;
    const listed = options.sources ? options.context.policy.spec.targets : [];
    for (const kind of [...listed, ...options.leftovers]) {
      const id = kindId(kind);
      if (!this.#kinds.has(id)) this.#kinds.set(id, new TargetKind(kind, options));
    }
  }

  get kinds(): TargetKind[] {
    return [...this.#kinds.values()].filter((kind) => kind.isActive);
  }

  ofKind(wanted: KindRef): TargetKind | undefined {
    return this.kinds.find(({ watch }) => isSameKind(watch.kind, wanted));
  }

  *keys(): Generator<string> {
    for (const kind of this.kinds) for (const key of kind.watch.keys()) yield kind.queueKey(key);
  }

  /** Undefined if the object has gone, or is terminating and so is left alone. */
  find(key: string): Subject | undefined {
    const [id, objectKey] = splitQueueKey(key);
    const kind = this.#kinds.get(id);
    const target = kind?.isActive ? kind.watch.get(objectKey) : undefined;
    if (!kind || !target || target.metadata.deletionTimestamp !== undefined) return undefined;
    return { key, kind, target };
  }

  kindOf(key: string): TargetKind | undefined {
    return this.#kinds.get(splitQueueKey(key)[0]);
  }

  /** Reads a target live, into its cache. */
  async refresh(key: string, client: Client): Promise<void> {
    const [ref, watch] = [this.refOf(key), this.kindOf(key)?.watch];
    if (!ref || !watch) return;
    const live = await client.find(ref, { metadataOnly: watch.metadataOnly });
    if (live) watch.accept(live);
  }

  refOf(key: string): ObjectRef | undefined {
    const [id, objectKey] = splitQueueKey(key);
    return this.#kinds.get(id)?.watch.refFor(objectKey);
  }

  /** Undefined where the policy stands by what is there: it does not know, or does not prune. */
  wantedAt(key: string, pathText: string): Wanted | undefined {
    const link = this.#linkAt(key, pathText);
    if (link?.type === 'linked') return link.object.derived;
    return link?.type === 'unlinked' && this.#prunes ? NOTHING_WANTED : undefined;
  }

  /** Undefined if the policy brings nothing to this place. */
  routeTo(place: Place): Route | undefined {
    const link = this.#linkAt(place.object, OWN_METADATA);
    return link?.type === 'linked'
      ? routeFrom(this.#policy, this.#rules, link.object, place)
      : undefined;
  }

  #linkAt(key: string, pathText: string): Link | undefined {
    const subject = this.find(key);
    const path = subject?.kind.paths.find(({ text }) => text === pathText);
    if (!subject || !path) return undefined;
    const { kind, target } = subject;
    return kind.assign(target, path, kind.linksOf(target))?.link;
  }
}
