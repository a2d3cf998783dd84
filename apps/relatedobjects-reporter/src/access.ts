import { accessToSelection, WATCH, type Access } from '@trueup/core/cli';
import type { Flags, Policy } from '@trueup/core/policy';
import { memberSelections } from './members/members.ts';
import type { Spec } from './policy.ts';
import { REPORTS } from './reports/format.ts';

/** Reports are watched and deleted with no policy at all, since they may outlive theirs. */
export function access(policies: readonly Policy<Spec>[], { systemNamespace }: Flags): Access[] {
  return [
    { on: REPORTS, verbs: [...WATCH, 'delete'] },
    { on: REPORTS, verbs: [...WATCH, 'delete'], namespace: systemNamespace },
    ...policies.flatMap(({ spec }) => accessFor(spec, systemNamespace)),
  ];
}

function accessFor(spec: Spec, systemNamespace: string): Access[] {
  const kind = { apiVersion: spec.parent.apiVersion, kind: spec.parent.kind };
  const writeReports: Access = { on: REPORTS, verbs: ['create', 'patch'] };
  const writeList: Access = { on: kind, subresource: 'status', verbs: ['patch'] };
  return [
    ...accessToSelection(spec.parent, ['get']),
    ...memberSelections(spec).flatMap(({ selection }) => accessToSelection(selection)),
    { ...writeReports, when: { kind, namespaced: true } },
    { ...writeReports, when: { kind, namespaced: false }, namespace: systemNamespace },
    ...(spec.parentStatus?.mode === 'Write' ? [writeList] : []),
  ];
}
