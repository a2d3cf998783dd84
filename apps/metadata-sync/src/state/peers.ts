import { entryOf, Listeners, onAbort, type Clock, type PolicyDirectory } from '@trueup/core';
import type { Block } from '../keys/block.ts';
import type { Peer } from '../keys/decide.ts';
import type { Ledger } from '../keys/ledger.ts';
import type { Inflow, Place, Route } from '../keys/origin.ts';
import { KeyRules, type Wanted } from '../keys/rules.ts';
import { OWN_METADATA, type Spec } from '../policy.ts';
import { splitQueueKey } from '../targets/queue-key.ts';
import { kindsWrittenBy, policiesInCircles } from './circles.ts';

/** A policy that has not synced this long after the last change to any policy is no longer waited for. */
const START_WAIT_MS = 30_000;

/** What a policy at work tells the others. */
export interface Member {
  isSynced(): boolean;
  /** Whether a watch of its source or of its targets fails. */
  isFailing(): boolean;
  /** What it now wants at one path of one target, if it knows. */
  wantedAt(queueKey: string, path: string): Wanted | undefined;
  routeTo(place: Place): Route | undefined;
}

/** Lets policies see what the others want of a target, and where they take it from. */
export class Peers {
  /** Hears a queue key whose peers may want something else, or undefined if any key's may. */
  readonly changes = new Listeners<[queueKey: string | undefined]>();
  readonly #policies: PolicyDirectory<Spec>;
  readonly #clock: Clock;
  readonly #atWork = new Map<string, Member>();
  #circles: ReadonlyMap<string, readonly string[]> | undefined;
  #changedAt: number;

  constructor(policies: PolicyDirectory<Spec>, clock: Clock, signal: AbortSignal) {
    this.#policies = policies;
    this.#clock = clock;
    this.#changedAt = clock.now();
    policies.onChange(() => {
      this.#circles = undefined;
      this.#changedAt = clock.now();
      this.changes.emit(undefined);
    }, signal);
  }

  join(policy: string, member: Member, signal: AbortSignal): void {
    this.#atWork.set(policy, member);
    this.#changedAt = this.#clock.now();
    onAbort(signal, () => {
      if (this.#atWork.get(policy) === member) this.#atWork.delete(policy);
    });
  }

  /** The policies other than `us` that hold keys in a block. */
  in(block: Block, us: string, queueKey: string, path: string): Peer[] {
    return block.ledgers
      .filter((ledger) => ledger.policy !== us && this.#holds(ledger, queueKey))
      .map((owns) => ({
        policy: owns.policy,
        owns,
        wanted: this.#atWork.get(owns.policy)?.wantedAt(queueKey, path),
      }));
  }

  /** Whether a label of a target's own metadata, which no ledger lists, may be another policy's. */
  mayOwnLabel(us: string, queueKey: string, key: string, value: string | undefined): boolean {
    const [kind] = splitQueueKey(queueKey);
    return this.#policies.all().some(({ name, spec, deleting }) => {
      if (name === us || !spec || deleting || !kindsWrittenBy(spec).includes(kind)) return false;
      const member = this.#atWork.get(name);
      return member?.isSynced()
        ? entryOf(member.wantedAt(queueKey, OWN_METADATA)?.labels, key) === value
        : new KeyRules(spec).mayWrite({ section: 'labels', key });
    });
  }

  /** Whether the kinds of the policies allow for a circle in which `policy` writes this target. */
  mayCircle(policy: string, queueKey: string): boolean {
    return this.#circlingAt(queueKey).includes(policy);
  }

  /** What the policies that may be part of a circle bring to a place. */
  inflowTo(place: Place): Inflow {
    const routes: Route[] = [];
    const idle: string[] = [];
    for (const policy of this.#circlingAt(place.object)) {
      const member = this.#atWork.get(policy);
      const route = member?.routeTo(place);
      if (route) routes.push(route);
      else if (!member?.isSynced()) idle.push(policy);
    }
    return { routes, idle };
  }

  /** Whether a policy that is not at work is about to be. */
  isStarting(policy: string): boolean {
    const spec = this.#policies.get(policy)?.spec;
    const isRecent = this.#clock.now() - this.#changedAt < START_WAIT_MS;
    const isStuck = !spec || spec.suspend || spec.dryRun || this.#atWork.get(policy)?.isFailing();
    return isRecent && !isStuck;
  }

  #circlingAt(queueKey: string): readonly string[] {
    this.#circles ??= policiesInCircles(this.#policies.all());
    return this.#circles.size === 0 ? [] : (this.#circles.get(splitQueueKey(queueKey)[0]) ?? []);
  }

  /** A deleted policy holds nothing, nor does one whose ledger was only copied to this kind. */
  #holds({ policy, isCopy }: Ledger, queueKey: string): boolean {
    const known = this.#policies.get(policy);
    if (!known || known.deleting) return false;
    return (
      !isCopy || !known.spec || kindsWrittenBy(known.spec).includes(splitQueueKey(queueKey)[0])
    );
  }
}
