import {
  describeRef,
  entryOf,
  refOf,
  type Blocked,
  type KubeObject,
  type Logger,
  type NewObject,
  type PolicyContext,
  type Problem,
} from '@trueup/core';
import { digestOf } from '../digest.ts';
import { ownerOf } from '../ownership.ts';
import type { Spec } from '../policy.ts';
import { isSameInEssence, withAdditions } from './additions.ts';
import { admissionName } from './kinds.ts';
import type { AdmissionObject, Registry } from './registry.ts';
import { RULE_ANNOTATION } from './rule.ts';

/** No watch shows an object that is not ours, so its going is found by looking again. */
const NAME_TAKEN_RETRY_MS = 10_000;

export type Installed =
  | { readonly type: 'unchanged' | 'written'; readonly hasAdditions: boolean }
  | Blocked;

/** An object as it was when it last needed no write, and what was wanted of it then. */
interface Settled {
  readonly wanted: NewObject;
  readonly live: AdmissionObject;
}

/** Makes one policy's admission objects what they should be, and keeps what others add to them. */
export class Installer {
  readonly #context: PolicyContext<Spec>;
  readonly #registry: Registry;
  readonly #settledByKind = new Map<string, Settled>();

  constructor(context: PolicyContext<Spec>, registry: Registry) {
    this.#context = context;
    this.#registry = registry;
  }

  async install(wanted: NewObject, log: Logger): Promise<Installed> {
    const { client, policy, writes } = this.#context;
    const watch = this.#registry.watchOf(wanted);
    const ref = { ...watch.kind, name: admissionName(policy.name) };
    const keep = (written: KubeObject): true => {
      this.#settledByKind.set(wanted.kind, { wanted, live: watch.project(written) });
      watch.accept(written);
      log.info({ object: describeRef(ref) }, 'wrote an admission object');
      return true;
    };
    const found = watch.get(ref.name) ?? (await client.find(ref));
    if (!found) {
      keep(await client.create(wanted));
      return { type: 'written', hasAdditions: false };
    }
    const problem = nameTaken(found);
    if (problem) return { type: 'blocked', problem, retryAfterMs: NAME_TAKEN_RETRY_MS };
    const live = watch.project(found);
    const next = nextVersion(wanted, live, this.#settledByKind.get(wanted.kind));
    const hasAdditions = !isSameInEssence(next ?? live, wanted);
    if (!next) {
      this.#settledByKind.set(wanted.kind, { wanted, live });
      return { type: 'unchanged', hasAdditions };
    }
    const intent = { object: refOf(live), goal: digestOf(wanted), paths: [['spec'], ['webhooks']] };
    const result = await writes.attempt(intent, async () => keep(await client.update(next)));
    return result.type === 'blocked' ? result : { type: 'written', hasAdditions };
  }
}

/** Undefined if the object is the app's. */
export function nameTaken(live: KubeObject): Problem | undefined {
  if (ownerOf(live) || entryOf(live.metadata.annotations, RULE_ANNOTATION) !== undefined)
    return undefined;
  const message = 'it exists and was not made by pod-label-guard; remove it, or rename the policy';
  return { object: refOf(live), reason: 'NameTaken', message };
}

/**
 * What to write, if anything. An edit that only adds stays. One that changed what the app set is
 * undone whole, where the version before it is known.
 */
export function nextVersion(
  wanted: NewObject,
  live: AdmissionObject,
  settled?: Settled,
): KubeObject | undefined {
  const next = withAdditions(wanted, live);
  if (isSameInEssence(next, live)) return undefined;
  if (settled?.live.metadata.uid !== live.metadata.uid) return next;
  // The server may have dropped a field that it does not know, and would do so again.
  if (isSameInEssence(settled.live, live))
    return isSameInEssence(settled.wanted, wanted) ? undefined : next;
  if (isSameInEssence(withAdditions(settled.wanted, live), live)) return next;
  return { ...withAdditions(wanted, settled.live), metadata: next.metadata };
}
