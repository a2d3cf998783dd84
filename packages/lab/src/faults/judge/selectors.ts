// No write changes who selects a pod unasked, judged by the API server's audit log alone.
import { isMap } from '@trueup/core';
import type { AuditEntry } from '@trueup/testkit';
import { describe, edits, isByApp, landed, type Rule } from './harm.ts';

type Labels = ReadonlyMap<string, unknown>;

/** Where each resource keeps the labels that it selects pods by. The cases use no expressions. */
const SELECTORS: Partial<Record<string, { at: string; isWorkload?: true }>> = {
  services: { at: '/spec/selector' },
  poddisruptionbudgets: { at: '/spec/selector/matchLabels' },
  networkpolicies: { at: '/spec/podSelector/matchLabels' },
  deployments: { at: '/spec/selector/matchLabels', isWorkload: true },
  replicasets: { at: '/spec/selector/matchLabels', isWorkload: true },
};
const LABELS = '/metadata/labels';
/** Where a policy names a label: a sync's `include` and mappings, and a guard's pinned labels. */
const NAMED_LABEL = /^\/spec\/(labels(\/include)?\/\d+|mappings\/\d+\/to\/label)$/;

interface Selector {
  namespace: string | undefined;
  labels: Labels;
  isWorkload: boolean;
}

interface Pod {
  labels: Labels;
  /** As they would be if the app had never written. */
  theirs: Labels;
}

/**
 * A write of the app moves no pod into or out of a selector. It may give a pod back the place that
 * it has without the app, and a key that a policy names exactly may change any but a workload's.
 */
export const selectorsKeepTheirPods: Rule = (log) => {
  const pods = new Map<string, Pod>();
  const selectors = new Map<string, Selector>();
  const asked = new Set<unknown>();
  const breaches: string[] = [];
  for (const entry of log.filter(landed)) {
    const { resource = '', namespace, name, verb, body } = entry;
    const id = `${resource} ${namespace}/${name}`;
    const place = SELECTORS[resource];
    if (verb === 'delete') selectors.delete(id);
    else if (place) {
      const labels = mapAfter(entry, place.at, selectors.get(id)?.labels);
      selectors.set(id, { namespace, labels, isWorkload: place.isWorkload ?? false });
    } else if (resource === 'pods') {
      const before = pods.get(id);
      const labels = mapAfter(entry, LABELS, before?.labels);
      const theirs = isByApp(entry) ? before?.theirs : mapAfter(entry, LABELS, before?.theirs);
      pods.set(id, { labels, theirs: theirs ?? labels });
      if (!before || !isByApp(entry)) continue;
      for (const [owner, selector] of selectors) {
        const move =
          selector.namespace === namespace && unaskedMove(selector, before, labels, asked);
        if (move) breaches.push(`a pod was made to ${move} ${owner} unasked: ${describe(entry)}`);
      }
    } else if (!isByApp(entry) && entry.group === 'trueup.dev') {
      for (const { pointer, value } of edits(body)) if (NAMED_LABEL.test(pointer)) asked.add(value);
    }
  }
  return breaches;
};

function unaskedMove(
  selector: Selector,
  before: Pod,
  after: Labels,
  asked: ReadonlySet<unknown>,
): 'enter' | 'leave' | undefined {
  const selects = (labels: Labels): boolean =>
    selector.labels.entries().every(([key, value]) => labels.get(key) === value);
  const isIn = selects(after);
  if (isIn === selects(before.labels) || isIn === selects(before.theirs)) return undefined;
  const changed = selector.labels.keys().filter((key) => after.get(key) !== before.labels.get(key));
  if (!selector.isWorkload && changed.every((key) => asked.has(key))) return undefined;
  return isIn ? 'enter' : 'leave';
}

/** The map at a pointer, after a write. */
function mapAfter({ verb, body }: AuditEntry, at: string, before: Labels = new Map()): Labels {
  const map = new Map(verb === 'patch' ? before : []);
  for (const { pointer, value, replaces } of edits(body)) {
    if (replaces && `${at}/`.startsWith(`${pointer}/`)) map.clear();
    if (!pointer.startsWith(`${at}/`) || isMap(value)) continue;
    const key = pointer.slice(at.length + 1).replaceAll('~1', '/');
    if (value === null) map.delete(key);
    else map.set(key, value);
  }
  return map;
}
