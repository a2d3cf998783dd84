import { isDeepStrictEqual } from 'node:util';
import type { Watch } from '../cache/watch.ts';
import { describeRef, refOf, type KubeObject } from '../objects/object.ts';
import type { AppContext } from '../policy/app.ts';
import { readPolicy, type KnownPolicy } from '../policy/policy.ts';
import { NotYet, type Queue, type Run } from '../policy/reconciler.ts';
import type { CommonSpec, PolicyKind } from '../schema/policy-kind.ts';

/** How soon to look again when the cache of policies lags the server. */
const RECHECK_MS = 1000;

export interface OrphanOptions<Spec extends CommonSpec, T extends KubeObject> {
  readonly policyKind: PolicyKind<Spec>;
  readonly watch: Watch<T>;
  /** The name of the policy that an object belongs to. Undefined leaves the object alone. */
  readonly policyOf: (object: T) => string | undefined;
  /** `policy` is the one that now has that name. Default: whether there is none. */
  readonly isOrphan?: (object: T, policy: KnownPolicy<Spec> | undefined) => boolean;
  /** How long an orphan is kept, in case its policy comes back. Default 0. */
  readonly keptForMs?: number;
  readonly onDeleted?: () => void;
  /** Ends the collection. Default: the app's signal. */
  readonly signal?: AbortSignal;
}

/**
 * Deletes what an app has stored for policies that are gone, whether it saw them go or not. Such
 * state cannot be had again, so the policy is read live first.
 */
export function collectOrphans<Spec extends CommonSpec, T extends KubeObject>(
  { reconciler, policies, client, clock, signal: appSignal }: AppContext<Spec>,
  options: OrphanOptions<Spec, T>,
): void {
  const { policyKind, watch, policyOf, keptForMs = 0, signal = appSignal } = options;
  const { isOrphan = (_object, policy) => !policy } = options;
  const byPolicy = watch.index((object) => [policyOf(object) ?? []].flat());

  function orphanAt(key: string): { object: T; policy: string } | undefined {
    const object = signal.aborted ? undefined : watch.get(key);
    const policy = object && policyOf(object);
    if (!object || policy === undefined || object.metadata.deletionTimestamp) return undefined;
    return isOrphan(object, policies.get(policy)) ? { object, policy } : undefined;
  }

  /** Specs are compared too, since after a restore of etcd one generation may stand for two. */
  async function isCacheCurrent(name: string): Promise<boolean> {
    const cached = policies.get(name);
    const live = await client.find({
      apiVersion: policyKind.apiVersion,
      kind: policyKind.kind,
      name,
    });
    const isSame = isDeepStrictEqual(live && readPolicy(policyKind, live), cached);
    return isSame && policies.get(name) === cached;
  }

  reconciler({
    name: `orphaned ${watch.kind.kind}`,
    keys: () => watch.keys().filter(orphanAt),
    subscribe(queue: Queue<number>) {
      const touch = (key: string): void => {
        if (queue.states.has(key) || orphanAt(key)) queue.enqueue(key);
      };
      watch.onChange(touch);
      policies.onChange((name) => [...byPolicy.get(name)].forEach(touch), signal);
    },
    async observe(key: string, { state }: Run<number>) {
      const orphan = orphanAt(key);
      if (!orphan) return undefined;
      const since = state ?? clock.now();
      const leftMs = since + keptForMs - clock.now();
      if (leftMs <= 0 && !(await isCacheCurrent(orphan.policy))) return new NotYet(RECHECK_MS);
      return { ...orphan, since, leftMs };
    },
    plan: ({ since, leftMs }) => ({
      state: since,
      recheckAfterMs: leftMs > 0 ? leftMs : undefined,
    }),
    async apply(_plan, { object, policy, leftMs }, { log }) {
      const { resourceVersion } = object.metadata;
      if (leftMs > 0 || (await client.delete(refOf(object), { resourceVersion })) === 'gone')
        return;
      options.onDeleted?.();
      log.info({ policy, object: describeRef(refOf(object)) }, 'deleted what a policy left behind');
    },
  });
}
