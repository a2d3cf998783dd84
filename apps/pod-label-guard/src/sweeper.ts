import {
  describeRef,
  refOf,
  type AppContext,
  type Attempt,
  type KnownPolicy,
  type KubeObject,
  type Result,
} from '@trueup/core';
import { SHARD } from './baselines/format.ts';
import { digestOf } from './digest.ts';
import { ownerOf } from './ownership.ts';
import { isActive, keepsState, labelGuard, type Spec } from './policy.ts';
import type { Services } from './services.ts';

/** How soon to look again when the cache of policies lags the server. */
const RECHECK_MS = 1000;

/** Removes the admission objects and baselines of policies that are gone, suspended or in dry run. */
export function startSweeper(app: AppContext<Spec>, { registry, library }: Services): void {
  const owned = (): KubeObject[] => [...registry.all().toReversed(), ...library.watch.values()];
  const owners = (): Set<string> => new Set(owned().flatMap((one) => ownerOf(one)?.name ?? []));

  async function reconcile(name: string, { log }: Attempt): Promise<Result> {
    const policy = app.policies.get(name);
    const leftovers = owned().filter(
      (one) => ownerOf(one)?.name === name && isLeftover(one, policy),
    );
    if (leftovers.length === 0) return { type: 'done' };
    // Baselines cannot be made again, so the server has the last word on their policy.
    const { apiVersion, kind } = labelGuard;
    const live = await app.client.find({ apiVersion, kind, name });
    if (!isAsCached(live, policy)) return { type: 'requeue', afterMs: RECHECK_MS };
    for (const one of leftovers) {
      const { resourceVersion } = one.metadata;
      if ((await app.client.delete(refOf(one), { resourceVersion })) === 'deleted')
        log.info({ policy: name, object: describeRef(refOf(one)) }, 'removed a leftover');
    }
    return { type: 'done' };
  }

  const task = app.task({ keys: owners, reconcile });
  app.policies.onChange((name) => task.enqueue(name), app.signal);
  registry.changes.add((name) => name !== undefined && task.enqueue(name));
  library.watch.onChange((_key, _before, shard) => {
    const name = shard && ownerOf(shard)?.name;
    if (name !== undefined) task.enqueue(name);
  });
}

/** After a restore of etcd, one generation may have been given to two specs. */
function isAsCached(live: KubeObject | undefined, cached: KnownPolicy<Spec> | undefined): boolean {
  if (!live || !cached) return !live && !cached;
  const parsed = labelGuard.parse(live.spec);
  return (
    live.metadata.uid === cached.uid &&
    live.metadata.generation === cached.generation &&
    digestOf(parsed.type === 'valid' ? parsed.spec : undefined) === digestOf(cached.spec)
  );
}

/** A recreated policy takes over its namesake's admission objects, so pods stay guarded meanwhile. */
function isLeftover(object: KubeObject, policy: KnownPolicy<Spec> | undefined): boolean {
  if (!keepsState(policy)) return true;
  if (ownerOf(object)?.uid === policy?.uid) return false;
  return object.kind === SHARD.kind || !isActive(policy);
}
