import type { App, AppContext } from '../cli/definition.ts';
import type { View } from '../cache/informers.ts';
import type { KubeObject } from '../objects/object.ts';
import { otherManagerOf } from '../client/managers.ts';
import { WriteGuard } from './write-guard.ts';
import type { CommonSpec } from '../schema/policy-kind.ts';
import { onAbort } from '../signals.ts';
import { CacheFence } from './cache-fence.ts';
import { Children } from './children.ts';
import type { PolicyContext, PolicyController } from './contract.ts';
import { policiesView, policyRef, type Policy } from './policy.ts';
import { Selected } from './selected.ts';
import { WatchSet, type Need } from './watch-set.ts';

/** An app's controller for one policy, with the watches that it opened. */
export interface Session<C extends PolicyController = PolicyController> {
  readonly controller: C;
  readonly watches: WatchSet;
  readonly fence: CacheFence;
}

export type SessionHooks = Pick<
  PolicyContext<unknown>,
  'signal' | 'enqueue' | 'enqueueAfter' | 'enqueueAll' | 'refreshStatus'
>;

/** Builds a policy's context and hands it to the app. The controller and `plan` both start here. */
export async function openSession<Spec extends CommonSpec, C extends PolicyController>(
  shared: AppContext<Spec>,
  app: App<Spec, C>,
  policy: Policy<Spec>,
  hooks: SessionHooks,
): Promise<Session<C>> {
  const { signal } = hooks;
  const { clock, informers } = shared;
  const watches = new WatchSet(clock);
  const dryRun = policy.spec.dryRun || shared.mode === 'inspect';
  const fence = new CacheFence(clock, hooks.enqueueAll);
  if (!dryRun) fence.add(informers.watch(policiesView(policy), signal), 'required');
  // In its own flow, a policy whose writes are slow holds up no other, nor any status.
  const client = shared.client.inOwnFlow().fenced(() => {
    if (dryRun) return 'this is a dry run';
    return signal.aborted ? 'the policy has changed or gone' : fence.ask();
  });
  const writes = new WriteGuard({
    clock,
    findRival: async ({ object, paths = [] }) =>
      otherManagerOf(
        await client.get(object, { metadataOnly: true, signal }),
        paths,
        client.fieldManager,
      ),
  });
  onAbort(signal, () => writes.close());
  const makeWatch = <T extends KubeObject>(view: View, need: Need = 'required') => {
    const watch = informers.watch<T>(view, signal);
    watches.add(watch, need);
    fence.add(watch, need);
    return watch;
  };
  const controller = await app.open({
    ...hooks,
    policy,
    dryRun,
    clock,
    client,
    writes,
    log: shared.log.child({ policy: policy.name }),
    watch: makeWatch,
    select: (selection, options) => new Selected(makeWatch, selection, options),
    selectChildren: (selection, parents, options) =>
      new Children({ makeWatch, reader: client }, selection, parents, options),
    isSynced: () => watches.isReady,
    whenSynced: () => watches.until(() => watches.isReady, signal),
    event: (event) => shared.events.record({ ...event, object: event.object ?? policyRef(policy) }),
  });
  return { controller, watches, fence };
}
