import { isMap } from '@trueup/core';
import { withDefaults } from './defaults.ts';
import { fieldsAt, type Fields } from './fields.ts';

/** The fields of a Job's spec that the API server refuses to change, with a few exceptions. */
export const IMMUTABLE_FIELDS = [
  'template',
  'selector',
  'completions',
  'completionMode',
  'podFailurePolicy',
  'successPolicy',
  'backoffLimitPerIndex',
  'managedBy',
] as const;

/** What the API server adds, and so shows in a Job that was read from a cluster. */
const GENERATED =
  /^spec\.(?:selector|template\.metadata\.labels\.(?:batch\.kubernetes\.io\/)?(?:controller-uid|job-name)$)/;
/** What may still change while a Job is suspended and has never started. */
const SCHEDULING =
  /^spec\.template\.(?:metadata\.(?:labels|annotations)|spec\.(?:nodeSelector|tolerations|schedulingGates|affinity\.nodeAffinity))\b/;

/** The paths at which the API server would refuse to turn the Job `before` into `after`. */
export function immutableChanges(before: Fields, after: Fields): string[] {
  const [old, next] = [fieldsAt(before, 'spec'), fieldsAt(after, 'spec')];
  const paths = IMMUTABLE_FIELDS.flatMap((name) => {
    if (name === 'completions') return changesCompletions(before, next) ? ['spec.completions'] : [];
    const [a, b] = [old[name], next[name]];
    if (name === 'completionMode') {
      return differences(`spec.${name}`, a ?? 'NonIndexed', b ?? 'NonIndexed');
    }
    // Most Jobs are written as they were, and filling in defaults is the costly part.
    if (JSON.stringify(a) === JSON.stringify(b)) return [];
    return differences(`spec.${name}`, withDefaults(name, a), withDefaults(name, b));
  });
  const manual = old.manualSelector === true || next.manualSelector === true;
  const unstarted = old.suspend === true && fieldsAt(before, 'status').startTime == null;
  return paths.filter(
    (path) => !(!manual && GENERATED.test(path)) && !(unstarted && SCHEDULING.test(path)),
  );
}

/**
 * `completions` defaults to 1 only while `parallelism` is unset too, and an apply keeps a default
 * that the old manifest did not spell out. An Indexed Job may change the two together.
 */
function changesCompletions(before: Fields, next: Fields): boolean {
  const old = fieldsAt(before, 'spec');
  const fallback = (spec: Fields) => (spec.parallelism == null ? 1 : undefined);
  const was = old.completions ?? fallback(old);
  const fromCluster = fieldsAt(before, 'metadata').uid != null;
  const defaulted = old.completions == null || (fromCluster && was === 1);
  const becomes = next.completions ?? (defaulted ? was : undefined) ?? fallback(next);
  const elastic = next.completionMode === 'Indexed' && becomes === (next.parallelism ?? 1);
  return was !== becomes && !elastic;
}

function differences(path: string, a: unknown, b: unknown): string[] {
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
    return a.flatMap((item, index) => differences(`${path}[${index}]`, item, b[index]));
  }
  if (!isMap(a ?? {}) || !isMap(b ?? {})) return (a ?? null) === (b ?? null) ? [] : [path];
  const [old, next] = [a, b].map((each) => new Map(Object.entries(fieldsAt(each))));
  const names = new Set([...(old?.keys() ?? []), ...(next?.keys() ?? [])]);
  // Where an empty map is not the default, it differs from none.
  if (names.size === 0) return isMap(a) === isMap(b) ? [] : [path];
  return [...names].flatMap((name) =>
    differences(`${path}.${name}`, old?.get(name), next?.get(name)),
  );
}
