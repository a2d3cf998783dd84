// Which policies could form a circle, going by their kinds alone.
import type { KnownPolicy } from '@trueup/core/policy';
import { kindId } from '../keys/workloads.ts';
import { OWN_METADATA, type Spec } from '../policy.ts';

/** The kinds whose own metadata a policy writes. Only there can another policy read a key again. */
export function kindsWrittenBy({ targets }: Spec): string[] {
  return targets.filter(({ paths }) => paths.includes(OWN_METADATA)).map(kindId);
}

/** By kind: the policies that write it, and whose sources a key from that kind can reach. */
export function policiesInCircles(
  policies: readonly KnownPolicy<Spec>[],
): ReadonlyMap<string, readonly string[]> {
  const steps = policies.flatMap(({ name, spec, deleting }) =>
    spec && !deleting
      ? [...new Set(kindsWrittenBy(spec))].map((to) => ({ name, from: kindId(spec.source), to }))
      : [],
  );
  const leaving = Map.groupBy(steps, ({ from }) => from);
  const circles = new Map<string, string[]>();
  for (const [kind, arriving] of Map.groupBy(steps, ({ to }) => to)) {
    const reached = new Set([kind]);
    for (const one of reached) for (const { to } of leaving.get(one) ?? []) reached.add(to);
    const names = arriving.filter(({ from }) => reached.has(from)).map(({ name }) => name);
    if (names.length > 0) circles.set(kind, names);
  }
  return circles;
}
