import type { App, AppContext, PolicyContext } from '@trueup/core';
import { SyncController } from './controller.ts';
import { KeyRules, type Source } from './keys/rules.ts';
import { SyncMetrics } from './metrics.ts';
import { writesLabels, type Spec } from './policy.ts';
import { FailedWrites } from './state/failed-writes.ts';
import { Peers, type Member } from './state/peers.ts';
import { PolicyRecord } from './state/record.ts';
import { Tally } from './state/tally.ts';
import { Triggers } from './state/triggers.ts';
import { Controllers } from './targets/controllers.ts';
import { DroppedRemovals } from './targets/dropped-removals.ts';
import { Leftovers } from './targets/leftovers.ts';
import { Planner } from './targets/planner.ts';
import { Selectors } from './targets/selectors.ts';
import { FreshSources } from './targets/sources.ts';
import { Targets } from './targets/targets.ts';
import { hasLostKey } from './targets/view.ts';

export function start(shared: AppContext<Spec>): App<Spec, SyncController> {
  const isLeading = (): boolean => shared.isLeading();
  const { informers, flags } = shared;
  const metrics = new SyncMetrics(shared.metrics, isLeading);
  const peers = new Peers(shared.policies, shared.clock, shared.signal);
  // By policy, and kept over its edits, since a ledger may yet have to be put right.
  const failures = new Map<string, FailedWrites>();
  shared.policies.onChange((name) => {
    if (!shared.policies.get(name)) failures.delete(name);
  }, shared.signal);

  async function open(context: PolicyContext<Spec>): Promise<SyncController> {
    const { policy, signal, client } = context;
    const { name, spec } = policy;
    const rules = new KeyRules(spec);
    const record = new PolicyRecord(context);
    const leftovers = await record.readLeftovers();
    // A deleted policy only prunes, so it does not wait for a source kind that may be gone.
    const sources = policy.deleting
      ? undefined
      : context.select<Source>(spec.source, { at: 'spec.source', derive: rules.sourceDerivation });
    const targets = new Targets({ context, informers, rules, sources, leftovers });
    const controllers = new Controllers(context, informers);
    const selectors = new Selectors(informers, signal);
    if (writesLabels(spec)) startOnFirstNeed(selectors, targets);
    const failedWrites = failures.get(name) ?? new FailedWrites(context.clock);
    if (!signal.aborted) failures.set(name, failedWrites);
    failedWrites.retryNow();
    const freshSources = sources && new FreshSources(client, sources);
    for (const { watch } of targets.kinds) {
      watch.onChange((_key, before, after) => {
        if (!isLeading() && before && after && hasLostKey(name, before, after))
          freshSources?.noteRemoval();
      });
    }
    const tally = new Tally();
    metrics.observe(name, tally, signal);
    const member: Member = {
      isSynced: () => context.isSynced(),
      isFailing: () =>
        [sources, ...targets.kinds].some((one) => one?.watch.state.type === 'failing'),
      wantedAt: (key, path) => targets.wantedAt(key, path),
      routeTo: (place) => targets.routeTo(place),
    };
    if (!spec.dryRun) peers.join(name, member, signal);
    void context.whenSynced().then(() => peers.changes.emit(undefined));
    if (shared.mode === 'inspect')
      await Promise.all(targets.kinds.map(({ watch }) => watch.settled()));
    return new SyncController({
      context,
      targets,
      selectors,
      failedWrites,
      droppedRemovals: new DroppedRemovals(shared.client.inOwnFlow(), name),
      record,
      tally,
      metrics,
      planner: new Planner({ context, rules, controllers, selectors, peers, failedWrites, record }),
      triggers: new Triggers({
        context,
        sources,
        targets,
        controllers,
        selectors,
        peers,
        isLeading,
      }),
      leftovers: new Leftovers(context, record, flags.namespaces),
      freshSources,
    });
  }

  return { open };
}

/** Only an object can show that an unknown kind has a pod template, or a ReplicaSet no controller. */
function startOnFirstNeed(selectors: Selectors, targets: Targets): void {
  for (const kind of targets.kinds) {
    if (kind.isSelectable() || kind.watch.values().some((one) => kind.isSelectable(one)))
      selectors.start();
    kind.watch.onChange((_key, _before, after) => {
      if (!selectors.isStarted && kind.isSelectable(after)) selectors.start();
    });
  }
}
