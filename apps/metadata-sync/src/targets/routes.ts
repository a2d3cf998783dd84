// Follows a policy's keys upstream through the other policies, to see whether they run in a circle.
import { entryOf, keyOf } from '@trueup/core';
import { hold, type Decision } from '../keys/decide.ts';
import { cycleAt, type Inflow, type Place, type Route } from '../keys/origin.ts';
import type { KeyRules, Source } from '../keys/rules.ts';
import type { Key } from '../keys/section.ts';
import type { Peers } from '../state/peers.ts';
import { toQueueKey } from './queue-key.ts';
import { kindId } from './workloads.ts';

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

/** One plan's search for circles through one target. */
export class CycleSearch {
  /** The queue keys of the objects upstream that the verdicts rest on. */
  readonly visited = new Set<string>();
  /** Whether a policy that could close a circle has yet to sync, so that the verdicts are not final. */
  isPremature = false;
  readonly #peers: Peers;
  readonly #target: string;

  constructor(peers: Peers, queueKey: string) {
    this.#peers = peers;
    this.#target = queueKey;
  }

  /** Holds a key that `route` would bring back to where it came from. */
  review(decision: Decision, route: Route | undefined): Decision {
    const { section, key, wanted, step } = decision;
    if (!route || wanted === undefined || step === 'leave') return decision;
    const place = { object: this.#target, section, key };
    const obstacle = cycleAt(place, decision, route, (upstream) => this.#inflowTo(upstream));
    return obstacle ? hold(decision, obstacle) : decision;
  }

  #inflowTo(place: Place): Inflow {
    const inflow = this.#peers.inflowTo(place);
    this.visited.add(place.object);
    this.isPremature ||= inflow.idle.some((policy) => this.#peers.isStarting(policy));
    return inflow;
  }
}
