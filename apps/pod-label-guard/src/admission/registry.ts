import {
  childController,
  Listeners,
  messageOf,
  sleep,
  type AppContext,
  type KindRef,
  type KubeObject,
  type Watch,
} from '@trueup/core';
import { digestOf } from '../digest.ts';
import { OWNER_FIELDS, ownerOf, POLICY_LABEL } from '../ownership.ts';
import type { Mechanism, Spec } from '../policy.ts';
import { admissionName, discoverMechanisms, WEBHOOK_CONFIGURATION, type Served } from './kinds.ts';
import { otherMutators, type MutatingObject, type Mutator } from './mutators.ts';
import { RULE_ANNOTATION, ruleOn, type Rule } from './rule.ts';

const REDISCOVER_MS = 10_000;

export interface AdmissionObject extends KubeObject {
  readonly derived: Rule | undefined;
}

interface Open {
  readonly watch: Watch<AdmissionObject>;
  /** Everyone's objects, if the kind is a mutating one. */
  readonly mutating: Watch<MutatingObject> | undefined;
  readonly stop: AbortController;
}

/** Which mechanisms the cluster serves, the app's admission objects in each, and others' mutators. */
export class Registry {
  /** Hears the name of a policy whose objects changed, or undefined if any may have. */
  readonly changes = new Listeners<[policy: string | undefined]>();
  readonly webhooks: Watch<AdmissionObject>;
  readonly #app: AppContext<Spec>;
  readonly #open = new Map<string, Open>();
  #served: Served | undefined;
  #mutators: readonly Mutator[] = [];

  constructor(app: AppContext<Spec>) {
    this.#app = app;
    this.webhooks = this.watchOf(WEBHOOK_CONFIGURATION);
    if (app.mode === 'run') void this.#followDiscovery();
  }

  async served(): Promise<Served> {
    return this.#served ?? this.#discover();
  }

  /** Resolves once every served kind has been listed. Throws why one cannot be. */
  async synced(): Promise<Served> {
    const served = await this.served();
    const watches = [...this.#open.values()].flatMap(({ watch, mutating }) =>
      mutating ? [watch, mutating] : [watch],
    );
    for (const watch of watches) {
      const state = watch.hasSynced ? undefined : await watch.settled();
      if (state?.type === 'failing') throw state.error;
    }
    return served;
  }

  /** Complete once `synced` has resolved. */
  get mutators(): readonly Mutator[] {
    return this.#mutators;
  }

  all(): AdmissionObject[] {
    return [...this.#open.values()].flatMap(({ watch }) => [...watch.values()]);
  }

  objectsOf(policy: string, mechanism: Mechanism): AdmissionObject[] {
    const kinds = this.#served?.[mechanism] ?? [];
    return kinds.flatMap((kind) => this.watchOf(kind).get(admissionName(policy)) ?? []);
  }

  watchOf(kind: KindRef): Watch<AdmissionObject> {
    const known = this.#open.get(idOf(kind));
    if (known) return known.watch;
    const stop = childController(this.#app.signal);
    const metadata = [['labels'], ['ownerReferences'], ['annotations'], ['finalizers']];
    const watch = this.#app.informers.watch<AdmissionObject>(
      {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        labelSelector: POLICY_LABEL,
        fields: [['spec'], ['webhooks'], ...metadata.map((path) => ['metadata', ...path])],
        derive: { id: RULE_ANNOTATION, needsBody: false, compute: ruleOn },
      },
      stop.signal,
    );
    watch.onChange((_name, before, after) => {
      const object = after ?? before;
      this.changes.emit(object && ownerOf(object)?.name);
    });
    const mutating = kind.kind.startsWith('Mutating')
      ? this.#watchMutating(watch.kind, stop.signal)
      : undefined;
    this.#open.set(idOf(kind), { watch, mutating, stop });
    return watch;
  }

  #watchMutating(kind: KindRef, signal: AbortSignal): Watch<MutatingObject> {
    const fields = [['spec'], ['webhooks'], ...OWNER_FIELDS];
    const watch = this.#app.informers.watch<MutatingObject>({ ...kind, fields }, signal);
    watch.onChange(() => this.#findMutators());
    return watch;
  }

  #findMutators(): void {
    const objects = [...this.#open.values()].flatMap(({ mutating }) => [
      ...(mutating?.values() ?? []),
    ]);
    const found = otherMutators(objects);
    if (digestOf(found) === digestOf(this.#mutators)) return;
    this.#mutators = found;
    this.changes.emit(undefined);
  }

  async #discover(): Promise<Served> {
    const served = await discoverMechanisms(this.#app.client.discovery);
    if (JSON.stringify(served) === JSON.stringify(this.#served)) return served;
    this.#served = served;
    const kinds = Object.values(served).flat();
    for (const [id, { stop }] of this.#open) {
      if (kinds.some((kind) => idOf(kind) === id)) continue;
      stop.abort();
      this.#open.delete(id);
    }
    for (const kind of kinds) this.watchOf(kind);
    this.#findMutators();
    this.changes.emit(undefined);
    return served;
  }

  /** An upgrade of the cluster sends no event. */
  async #followDiscovery(): Promise<void> {
    const { clock, signal, log } = this.#app;
    while (!signal.aborted) {
      await this.#discover().catch((error: unknown) =>
        log.debug({ cause: messageOf(error) }, 'cannot discover the admission mechanisms'),
      );
      await sleep(clock, REDISCOVER_MS, signal);
    }
  }
}

function idOf({ apiVersion, kind }: KindRef): string {
  return `${apiVersion} ${kind}`;
}
