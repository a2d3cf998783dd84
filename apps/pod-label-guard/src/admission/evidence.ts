import { compareText, describeRef, type Problem, type Verdict } from '@trueup/core';
import { digestOf } from '../digest.ts';
import { MECHANISMS, type Mechanism } from '../policy.ts';
import { essenceOf } from './additions.ts';
import { describeMutators } from './mutators.ts';
import type { Registry } from './registry.ts';

/** What is known of whether one policy's admission objects work. */
export class Evidence {
  /** The digest of the objects that a probe last found working. It is kept in the status. */
  proof: string | undefined;
  /** Why the wanted mechanism is known not to work. */
  failure: Pick<Verdict, 'reason' | 'message'> | undefined;
  /** By the pod's key, why a repair did not hold. */
  readonly unrepaired = new Map<string, Problem>();
  readonly #registry: Registry;
  readonly #policy: string;
  readonly #spec: string;

  constructor(registry: Registry, policy: { readonly name: string; readonly spec: unknown }) {
    this.#registry = registry;
    this.#policy = policy.name;
    this.#spec = digestOf(policy.spec);
  }

  /** The mechanism whose objects, and the other mutators, are still as they were when proven. */
  get proven(): Mechanism | undefined {
    return MECHANISMS.find((mechanism) => this.proofOf(mechanism) === this.proof);
  }

  /** Leaves out the trusted certificates, which change in a rotation without a gap. */
  proofOf(mechanism: Mechanism): string {
    const objects = this.#registry
      .objectsOf(this.#policy, mechanism)
      .map((object) => [object.metadata.uid, essenceOf(object)]);
    const text = JSON.stringify(objects, (key, value: unknown) =>
      key === 'caBundle' && typeof value === 'string' ? undefined : value,
    );
    const others = this.#registry.mutators.map(({ digest }) => digest);
    return digestOf([this.#spec, mechanism, JSON.parse(text), ...others]);
  }

  verdict(pods: 'none' | 'nothing held' | 'some'): Verdict {
    const { proven, failure } = this;
    if (pods === 'none') return enforcing('Unknown', 'NoPods', 'no pod matches the policy');
    if (failure && !proven) return enforcing('False', failure.reason, failure.message);
    const unrepaired = this.#describeUnrepaired();
    if (unrepaired) return enforcing('False', 'NotRepaired', unrepaired);
    if (proven) {
      const seen = proven === 'ValidatingAdmissionPolicy' ? 'denied' : 'preserved';
      return enforcing('True', 'Proven', `a dry-run edit of a guarded pod was ${seen}`);
    }
    return pods === 'nothing held'
      ? enforcing('Unknown', 'NoPods', 'no guarded pod has a pinned key yet')
      : enforcing('Unknown', 'Probing', 'waiting for the admission objects to take effect');
  }

  /** Names the same pod each time, so that the status rests. */
  #describeUnrepaired(): string | undefined {
    const [first] = [...this.unrepaired.keys()].toSorted(compareText);
    const problem = first === undefined ? undefined : this.unrepaired.get(first);
    if (!problem) return undefined;
    const others = describeMutators(this.#registry.mutators);
    const hint = others && problem.reason === 'NotPersisted' ? `; look at ${others}` : '';
    return `the repair of ${describeRef(problem.object)} does not hold: ${problem.message}${hint}`;
  }
}

export function enforcing(status: Verdict['status'], reason: string, message: string): Verdict {
  return { type: 'Enforcing', status, reason, message };
}
