import type { KindRef } from '@trueup/core';
import { accessToSelection, WATCH, type Access } from '@trueup/core/cli';
import type { Flags, Policy } from '@trueup/core/policy';
import { GROUP } from '@trueup/core/schema';
import { STATE_PLURAL } from './holds/format.ts';
import type { Spec } from './policy.ts';
import { RECEIPT_PLURAL } from './receipts/format.ts';

const SECRETS = { group: '', plural: 'secrets', namespaced: true };

export function access(policies: readonly Policy<Spec>[], { systemNamespace }: Flags): Access[] {
  const stored = (plural: string): Access => ({
    on: { group: GROUP, plural, namespaced: true },
    verbs: ['get', ...WATCH, 'create', 'patch', 'delete'],
    namespace: systemNamespace,
  });
  return [
    stored(STATE_PLURAL),
    stored(RECEIPT_PLURAL),
    ...policies.flatMap(({ spec }) => accessOf(spec)),
  ];
}

function accessOf({ records, backing, dryRun }: Spec): Access[] {
  const { cluster } = backing;
  return [
    ...accessToSelection(records, dryRun ? [] : ['get', 'delete']),
    cluster ? { on: SECRETS, verbs: ['get'] } : reading(backing),
    ...(cluster?.gate ? [reading(cluster.gate)] : []),
  ];
}

function reading({ apiVersion, kind }: KindRef): Access {
  return { on: { apiVersion, kind }, verbs: ['get', ...WATCH] };
}
