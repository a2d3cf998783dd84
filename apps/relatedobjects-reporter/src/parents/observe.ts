import { refOf, toKey } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { Observer, PolicyContext, Queue, Selected } from '@trueup/core/policy';
import type { Members } from '../members/members.ts';
import { failure, type Source } from '../members/source.ts';
import type { ReporterMetrics } from '../metrics.ts';
import type { Spec } from '../policy.ts';
import type { Report } from '../reports/format.ts';
import { reportRef } from '../reports/naming.ts';
import { readStored } from '../reports/stored.ts';
import type { DueTimes } from './grace.ts';
import type { Observed } from './observed.ts';
import { statusSubresourceProbe } from './subresource-probe.ts';

/** A change is written within 2 s: at most 1.5 s of waiting, and the rest for the write. */
export const DEBOUNCE = { quietMs: 500, longestMs: 1500 };

export function observeParents(
  context: PolicyContext<Spec>,
  parents: Selected,
  members: Members,
  reports: Watch<Report>,
  metrics: ReporterMetrics,
): Observer<Observed, DueTimes> {
  const { policy, flags, clock, mode, dryRun } = context;
  const { spec } = policy;
  const hasStatus = statusSubresourceProbe(context, spec.parent);
  /** By parent, how many changes to its members have come since its last run. */
  const memberChanges = new Map<string, number>();

  function followMembers(source: Source, queue: Queue<DueTimes>): void {
    source.children.onChildAffected((key) => queue.wake(key));
    source.children.onParentAffected((key, change) => {
      const parent = parents.watch.get(key);
      // The first pass takes in all that the first lists bring.
      if (!parent || !context.isAtWork()) return;
      const changed = change?.before && change.after;
      const count = Number(changed !== undefined && source.isMember(changed, parent));
      if (change && source.isInvisible(change))
        return metrics.skipped.inc({ policy: policy.name }, count);
      memberChanges.set(key, (memberChanges.get(key) ?? 0) + count);
      queue.enqueue(key);
    });
  }

  /** A report that has lost its fields is still found by its owner. */
  function parentsOf({ parent, policy: name, metadata }: Report): string[] {
    if (name === policy.name && parent) return [toKey(parent.namespace, parent.name)];
    const owners = name === undefined || name === policy.name ? metadata.ownerReferences : [];
    return owners?.map((owner) => parents.watch.keyFor(metadata.namespace, owner.name)) ?? [];
  }

  return {
    keys: () => parents.watch.keys(),
    objectOf: (key) => parents.watch.refFor(key),
    subscribe(queue) {
      const enqueueSoon = (key: string): void => queue.enqueueAfter(key, DEBOUNCE.quietMs);
      parents.onRelevantChange(enqueueSoon);
      reports.onChange((_key, before, after) => {
        for (const report of [before, after]) if (report) parentsOf(report).forEach(enqueueSoon);
      });
      for (const source of members.sources) followMembers(source, queue);
      // Other policies decide whether this one's lists are part of a cycle.
      if (spec.track === 'Observed')
        context.policies.onChange(() => queue.enqueueAll(), context.signal);
    },
    async observe(key, { state }) {
      const needsStatus = spec.parentStatus?.mode === 'Write' && parents.watch.get(key);
      const hasStatusSubresource = needsStatus ? await hasStatus() : true;
      const changes = memberChanges.get(key) ?? 0;
      memberChanges.delete(key);
      const found = parents.lookup(key);
      if (found.type === 'absent' || found.type === 'unselected') return undefined;
      if (found.type === 'unknown') return { problems: [] };
      if (found.type === 'failed') return { problems: [failure(found.object, found.message)] };
      const parent = found.object;
      const place = reportRef(policy.name, refOf(parent), flags.systemNamespace);
      const report = reports.get(toKey(place.namespace, place.name));
      const stored = readStored(report, parent);
      const forParent = { parent, dependsOn: [] };
      return {
        ...forParent,
        ...members.gather(forParent, stored),
        policy: policy.name,
        spec,
        isParentLive: parents.watch.state.type === 'synced',
        hasStatusSubresource,
        place,
        report,
        stored,
        kinds: members.kinds(),
        presenceOf: (ref, version) => members.presenceOf(ref, forParent, version),
        memberChanges: changes,
        now: clock.now(),
        due: state,
        hasGrace: mode === 'run',
        storesFindings: !dryRun,
      };
    },
  };
}
