import { Listeners, onAbort, type KindRef, type NewObject } from '@trueup/core';
import type { View } from '@trueup/core/cache';
import { KindNotFoundError } from '@trueup/core/client';
import type { PolicyContext } from '@trueup/core/policy';
import { StateStore } from '@trueup/core/state';
import type { Mechanism, Spec } from '../policy.ts';
import { admissionName, WEBHOOK_NAME, type Served } from './kinds.ts';
import type { ServedMechanisms } from './mechanisms.ts';
import { otherMutators, type MutatingObject, type Mutator } from './mutators.ts';
import { webhooksOn } from './objects.ts';
import { OWNER_FIELDS, ownerOf, POLICY_LABEL } from './ownership.ts';
import { RULE_ANNOTATION, ruleOn, type Rule } from './rule.ts';

export interface AdmissionObject extends MutatingObject {
  readonly derived: Rule | undefined;
}

/** The objects of a kind that carry the app's label. */
export function ownAdmissionView(kind: KindRef): View {
  const metadata = [['ownerReferences'], ['annotations', RULE_ANNOTATION]];
  return {
    ...kind,
    fields: [
      ['spec'],
      ['webhooks'],
      ...OWNER_FIELDS,
      ...metadata.map((path) => ['metadata', ...path]),
    ],
    derive: { id: RULE_ANNOTATION, needsBody: false, compute: ruleOn },
    match: [{ selector: { matchExpressions: [{ key: POLICY_LABEL, operator: 'Exists' }] } }],
  };
}

/** What one policy sees of admission: the objects with its name, and others' mutators. */
export class AdmissionObjects {
  readonly changes = new Listeners();
  readonly #name: string;
  readonly #mechanisms: ServedMechanisms;
  readonly #stores = new Map<string, StateStore<AdmissionObject>>();
  #mutators: readonly Mutator[] | undefined;

  constructor(context: PolicyContext<Spec>, mechanisms: ServedMechanisms) {
    this.#name = admissionName(context.policy.name);
    this.#mechanisms = mechanisms;
    mechanisms.follow((kind, signal) => {
      const view = { ...ownAdmissionView(kind), match: undefined };
      const watch = context.watchWithoutWaiting<AdmissionObject>(view, signal);
      this.#stores.set(kind.kind, new StateStore(context.client, watch));
      onAbort(signal, () => this.#stores.delete(kind.kind));
      watch.onChange((name, before, after) => {
        const concerns = name === this.#name || [before, after].some(mayMutateForAnother);
        if (concerns && !watch.isSame(before, after)) this.#changed();
      });
      this.#changed();
    }, context.signal);
  }

  /** Resolves once every served kind has been listed. Throws why one cannot be. */
  async synced(): Promise<Served> {
    const served = await this.#mechanisms.served();
    for (const { watch } of this.#stores.values()) {
      const state = watch.hasSynced ? undefined : await watch.settled();
      if (state?.type === 'failing') throw state.error;
    }
    return served;
  }

  /** Complete once `synced` has resolved. */
  get mutators(): readonly Mutator[] {
    this.#mutators ??= otherMutators(
      [...this.#stores.values()].flatMap(({ watch }) => [...watch.values()]),
    );
    return this.#mutators;
  }

  /** Whatever has the name of the policy's object of this kind. */
  named({ kind }: KindRef): AdmissionObject | undefined {
    return this.#stores.get(kind)?.watch.get(this.#name);
  }

  /** The policy's objects of one mechanism. */
  of(mechanism: Mechanism): AdmissionObject[] {
    const kinds = this.#mechanisms.current?.[mechanism] ?? [];
    return kinds.flatMap((kind) => this.named(kind) ?? []).filter(ownerOf);
  }

  /** Gives the object as it is now cached. */
  async save(wanted: NewObject, live: AdmissionObject | undefined): Promise<AdmissionObject> {
    const store = this.#stores.get(wanted.kind);
    if (!store) throw new KindNotFoundError(wanted);
    return store.watch.project(await store.save(wanted, live));
  }

  #changed(): void {
    this.#mutators = undefined;
    this.changes.emit();
  }
}

/** Others may have added their webhook to one of the app's configurations. */
function mayMutateForAnother(object: AdmissionObject | undefined): boolean {
  if (!object?.kind.startsWith('Mutating')) return false;
  return !ownerOf(object) || webhooksOn(object).some(({ name }) => name !== WEBHOOK_NAME);
}
