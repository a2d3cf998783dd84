import { canonicalJson, entryOf, setEntry, type KubeObject, type StringMap } from '@trueup/core';
import type { Derivation } from '@trueup/core/cache';
import { isLabelValue } from '@trueup/core/schema';
import type { KeyRef, Spec } from '../policy.ts';
import { digest } from './digest.ts';
import { KeyFilter, type Admission } from './filter.ts';
import { readLedgers, type Ledger } from './ledger.ts';
import { protectionOf } from './protection.ts';
import { isSameKey, SECTIONS, type BySection, type Key, type Section } from './section.ts';

/** What one source gives its targets. */
export interface Wanted extends BySection<StringMap> {
  /** Labels whose mapped value no label can have. Targets keep what they hold for these. */
  readonly invalid: readonly Mapping[];
  /** The mappings that found a value. */
  readonly mapped: readonly Mapping[];
  /** Equal for sources that give the same. */
  readonly goal: string;
}

/** What a policy wants of a block that it prunes, as its peers see it. */
export const NOTHING_WANTED: Wanted = {
  labels: {},
  annotations: {},
  invalid: [],
  mapped: [],
  goal: '',
};

/** A cached source. */
export interface Source extends KubeObject {
  readonly derived: Wanted & {
    /** The source's own, which say what it has from other policies. */
    readonly ledgers: readonly Ledger[];
  };
}

interface Mapping {
  readonly from: Key;
  readonly to: Key;
}

type KeySpec = Pick<Spec, 'labels' | 'annotations' | 'mappings'>;

/** Which keys a policy copies, and under what names. */
export class KeyRules {
  readonly #spec: KeySpec;
  readonly #filters: BySection<KeyFilter>;
  readonly #mappings: readonly Mapping[];

  constructor({ labels, annotations, mappings }: KeySpec) {
    this.#spec = { labels, annotations, mappings };
    this.#filters = { labels: new KeyFilter(labels), annotations: new KeyFilter(annotations) };
    this.#mappings = (mappings ?? []).map(({ from, to }) => ({ from: toKey(from), to: toKey(to) }));
  }

  /** Caches of a source only what it gives, so that no other change to it wakes its targets. */
  get sourceDerivation(): Derivation {
    return {
      id: `wanted ${canonicalJson(this.#spec)}`,
      needsBody: false,
      otherwise: { ...NOTHING_WANTED, ledgers: [] } satisfies Source['derived'],
      compute: ({ metadata }): Source['derived'] => ({
        ...this.wantedFrom(metadata),
        ledgers: readLedgers(Object.entries(metadata.annotations ?? {})),
      }),
    };
  }

  /** Equal for rules that may write the same annotations. */
  get annotationsId(): string {
    const mapped = this.#mappings.map(({ to }) => to).filter((to) => to.section === 'annotations');
    return canonicalJson([this.#spec.annotations, mapped]);
  }

  wantedFrom(source: Partial<BySection<StringMap>>): Wanted {
    const given = { labels: {}, annotations: {} } as BySection<Record<string, string>>;
    for (const section of SECTIONS) {
      for (const [key, value] of Object.entries(source[section] ?? {}))
        if (this.admit({ section, key }) === 'copied') setEntry(given[section], key, value);
    }
    const invalid: Mapping[] = [];
    const mapped: Mapping[] = [];
    for (const mapping of this.#mappings) {
      const { from, to } = mapping;
      const value = entryOf(source[from.section], from.key);
      if (value === undefined) continue;
      mapped.push(mapping);
      if (to.section === 'annotations' || isLabelValue(value)) {
        setEntry(given[to.section], to.key, value);
      } else {
        delete given.labels[to.key];
        invalid.push(mapping);
      }
    }
    return { ...given, invalid, mapped, goal: digest(given) };
  }

  admit({ section, key }: Key): Admission {
    return this.#filters[section].admit(key);
  }

  /** The key of a source that `to` is copied from, or would be if the source had it. */
  readFor(to: Key, { mapped }: Wanted): Key | undefined {
    const writes = (mapping: Mapping): boolean => isSameKey(mapping.to, to);
    const included = this.admit(to) === 'copied' ? { section: to.section, key: to.key } : undefined;
    return mapped.find(writes)?.from ?? included ?? this.#mappings.find(writes)?.from;
  }

  /** Whether the author chose this very key, by its exact name or in a mapping. */
  names(one: Key): boolean {
    return this.#filters[one.section].names(one.key) || this.#isMappedTo(one);
  }

  /** Whether some source could make the policy write this key. */
  mayWrite(key: Key): boolean {
    return this.admit(key) === 'copied' || this.#isMappedTo(key);
  }

  /** Anyone who can edit a target can edit its ledger, so a protected key must also be named here. */
  mayRemove(one: Key): boolean {
    return (
      protectionOf(one.key) === 'none' ||
      this.#filters[one.section].inclusionOf(one.key) === 'copied' ||
      this.#isMappedTo(one)
    );
  }

  #isMappedTo(one: Key): boolean {
    return this.#mappings.some(({ to }) => isSameKey(to, one));
  }
}

function toKey({ label, annotation = '' }: KeyRef): Key {
  const section: Section = label === undefined ? 'annotations' : 'labels';
  return { section, key: label ?? annotation };
}
