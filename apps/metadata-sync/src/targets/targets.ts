import { entryOf, isSameKind, keyOf, type KindRef, type ObjectRef } from '@trueup/core';
import type { PolicyContext, Selected } from '@trueup/core/policy';
import type { Place, Route } from '../keys/origin.ts';
import { NOTHING_WANTED, KeyRules, type Source, type Wanted } from '../keys/rules.ts';
import type { Key } from '../keys/section.ts';
import { kindId } from '../keys/workloads.ts';
import { OWN_METADATA, type Spec } from '../policy.ts';
import { splitQueueKey, toQueueKey } from './queue-key.ts';
import { TargetKind, type Link, type TargetKindOptions } from './target-kind.ts';
import type { Target } from './view.ts';

/** A target, and where it is filed. */
export interface Subject {
  readonly key: string;
  readonly kind: TargetKind;
  readonly target: Target;
}

/** A policy's targets of every kind, by queue key. */
export class Targets {
  readonly rules: KeyRules;
  /** Undefined for a deleted policy, which only prunes, and so waits for no kind that may be gone. */
  readonly sources: Selected<Source> | undefined;
  readonly #context: PolicyContext<Spec>;
  readonly #kinds = new Map<string, TargetKind>();

  constructor(context: PolicyContext<Spec>, past: Omit<TargetKindOptions, 'rules' | 'sources'>) {
    const { spec, deleting } = context.policy;
    const rules = (this.rules = new KeyRules(spec));
    const options = { at: 'spec.source', derive: rules.sourceDerivation, skipUnselected: true };
    const sources = (this.sources = deleting
      ? undefined
      : context.select<Source>(spec.source, options));
    this.#context = context;
    for (const kind of [...(sources ? spec.targets : []), ...past.pendingPrunes]) {
      if (!this.#kinds.has(kindId(kind)))
        this.#kinds.set(kindId(kind), new TargetKind(context, kind, { rules, sources, ...past }));
    }
  }

  /** Whether a watch of the sources or of the targets fails. */
  get isFailing(): boolean {
    return [this.sources, ...this.kinds].some((one) => one?.watch.state.type === 'failing');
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
  async refresh(key: string): Promise<void> {
    const [ref, watch] = [this.refOf(key), this.kindOf(key)?.watch];
    if (!ref || !watch) return;
    const live = await this.#context.client.find(ref, { metadataOnly: watch.metadataOnly });
    if (live) watch.accept(live);
  }

  refOf(key: string): ObjectRef | undefined {
    const [id, objectKey] = splitQueueKey(key);
    return this.#kinds.get(id)?.watch.refFor(objectKey);
  }

  /** Undefined if the policy keeps the keys that it has there: it does not know its source, or does not prune. */
  wantedAt(key: string, pathText: string): Wanted | undefined {
    const link = this.#linkAt(key, pathText);
    if (link?.type === 'linked') return link.object.derived;
    return link?.type === 'unlinked' && this.#context.policy.spec.prune
      ? NOTHING_WANTED
      : undefined;
  }

  /** Undefined if the policy brings nothing to this place. */
  routeTo(place: Place): Route | undefined {
    const link = this.#linkAt(place.object, OWN_METADATA);
    return link?.type === 'linked'
      ? routeFrom(this.#context.policy.name, this.rules, link.object, place)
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

/** How a policy brings a key from a source. Undefined if it copies nothing to that key. */
export function routeFrom(
  policy: string,
  rules: KeyRules,
  source: Source,
  to: Key,
): Route | undefined {
  const { derived } = source;
  const from = rules.readFor(to, derived);
  if (!from) return undefined;
  const owners = derived.ledgers.filter((ledger) => ledger[from.section].includes(from.key));
  return {
    policy,
    from: { ...from, object: toQueueKey(kindId(source), keyOf(source)) },
    isGiven: entryOf(derived[to.section], to.key) !== undefined,
    owners: owners.map((ledger) => ledger.policy),
  };
}
