import type { AppContext } from '../policy/app.ts';
import type { PolicyContext } from '../policy/contract.ts';
import type { KnownPolicy } from '../policy/policy.ts';

/**
 * What this process remembers of each policy over its edits. It goes with the policy, and after a
 * restore of etcd, since it was learnt from a cluster that no longer is.
 */
export class PolicyMemory<Spec, T> {
  readonly #byUid = new Map<string, T>();
  readonly #create: () => T;

  /** A generation for which `isKept` is false also ends it. Default: none does. */
  constructor(
    { policies, informers, signal }: AppContext<Spec>,
    create: () => T,
    isKept: (policy: KnownPolicy<Spec>) => boolean = () => true,
  ) {
    this.#create = create;
    informers.onRestore(() => this.#byUid.clear(), signal);
    policies.onChange(() => {
      const kept = new Set(policies.all().flatMap((one) => (isKept(one) ? one.uid : [])));
      for (const uid of this.#byUid.keys()) if (!kept.has(uid)) this.#byUid.delete(uid);
    }, signal);
  }

  of({ policy: { uid }, signal }: PolicyContext<Spec>): T {
    const value = this.#byUid.get(uid) ?? this.#create();
    if (uid !== '' && !signal.aborted) this.#byUid.set(uid, value);
    return value;
  }
}
