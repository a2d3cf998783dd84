import { isSameKind, type KindRef } from '@trueup/core';
import { accessToSelection, WATCH, type Access } from '@trueup/core/cli';
import type { Policy } from '@trueup/core/policy';
import { holdsPodLabels, holdsReplicaSetLabels } from './keys/templates.ts';
import { maySelect, usualControllersOf } from './keys/workloads.ts';
import { writesLabels, type Spec, type TargetSpec } from './policy.ts';
import { SELECTING_KINDS } from './targets/selecting.ts';

/** A policy in dry run gets the same rights, so that ending the dry run needs no new role. */
export function access(policies: readonly Policy<Spec>[]): Access[] {
  return policies.flatMap(({ spec }) => [
    ...accessToSelection(spec.source, ['get']),
    ...spec.targets.flatMap((target) =>
      accessToSelection(target, ['get', 'patch'], spec.prune ? ['get'] : []),
    ),
    ...spec.targets
      .flatMap((target) => expectedControllers(spec, target))
      .map((on): Access => ({ on, verbs: ['get', ...WATCH] })),
    ...(mayMeetSelectors(spec) ? SELECTING_KINDS : []).map(({ apiVersion, kind }): Access => ({
      on: { apiVersion, kind },
      verbs: WATCH,
    })),
  ]);
}

/** Only the objects can show whether a path of an unknown kind is a pod template, so it is taken for one. */
function mayMeetSelectors(spec: Spec): boolean {
  return (
    writesLabels(spec) &&
    spec.targets.some((target) =>
      target.paths.some(
        (path) => holdsPodLabels(target, path, true) || holdsReplicaSetLabels(target, path),
      ),
    )
  );
}

/** The kinds that are likely to control a target, and whose selectors must then be read. */
export function expectedControllers(spec: Spec, target: TargetSpec): KindRef[] {
  const { owner } = target.link;
  const kinds = owner ? [owner.via?.[0] ?? spec.source] : [];
  const isUsual = (kind: KindRef): boolean =>
    usualControllersOf(target).some((usual) => isSameKind(usual, kind));
  // An object that one workload owns is not controlled by another.
  return [...kinds, ...(kinds.some(isUsual) ? [] : usualControllersOf(target))]
    .filter((kind) => maySelect(kind, target))
    .map(({ apiVersion, kind }) => ({ apiVersion, kind }));
}
