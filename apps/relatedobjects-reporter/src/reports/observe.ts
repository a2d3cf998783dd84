import { isSameKind, keyOf, toKey, type ObjectRef } from '@trueup/core';
import type { Watch } from '@trueup/core/cache';
import type { Observer, PolicyContext, Selected } from '@trueup/core/policy';
import type { Spec } from '../policy.ts';
import type { Report } from './format.ts';
import { isOwn, reportRef } from './naming.ts';

/** One of the policy's reports, and what has become of its parent. */
export interface ObservedReport {
  readonly report: Report;
  readonly parent: 'of another kind' | 'gone' | 'unselected' | 'missing from the cache';
}

/** Finds the reports that may have no selected parent any more. */
export function observeReports(
  { policy, flags, client }: PolicyContext<Spec>,
  parents: Selected,
  reports: Watch<Report>,
): Observer<ObservedReport> {
  const keyOfReport = (parent: ObjectRef): string => {
    const { namespace, name } = reportRef(policy.name, parent, flags.systemNamespace);
    return toKey(namespace, name);
  };
  return {
    keys: () =>
      reports
        .values()
        .filter((one) => one.policy === policy.name)
        .map(keyOf),
    objectOf: (key) => reports.refFor(key),
    subscribe(queue) {
      reports.onChange((key, before, after) => {
        if ([before, after].some((one) => one?.policy === policy.name)) queue.enqueue(key);
      });
      parents.onRelevantChange((key) => {
        const report = keyOfReport(parents.watch.refFor(key));
        if (reports.get(report)) queue.enqueue(report);
      });
    },
    async observe(key) {
      const report = reports.get(key);
      if (report?.policy !== policy.name || !isOwn(report)) return undefined;
      const { parent } = report;
      if (!isSameKind(parent, policy.spec.parent) || keyOfReport(parent) !== key)
        return { report, parent: 'of another kind' };
      const { watch } = parents;
      const parentKey = toKey(parent.namespace, parent.name);
      const { type } = parents.lookup(parentKey);
      if (type !== 'absent' && type !== 'unselected') return undefined;
      // A report's history cannot be had again, so it is given up only after a live read.
      const live = await client.find(watch.refFor(parentKey), { metadataOnly: watch.metadataOnly });
      if (!live) return { report, parent: 'gone' };
      const isUnselected = parents.judge(watch.project(live)).type === 'unselected';
      return { report, parent: isUnselected ? 'unselected' : 'missing from the cache' };
    },
  };
}
