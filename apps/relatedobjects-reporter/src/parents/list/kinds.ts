// Pure: the group and type that an entry gives -> the kind of the policy that it means.
import { groupOf } from '@trueup/core';
import type { ListedKind } from '../observed.ts';
import type { Mention } from './mention.ts';

/** The kinds of the core group, each with its resource and short name. Other groups may reuse them. */
const CORE_NAMES = new Set(
  [
    'componentstatus componentstatuses cs',
    'configmap configmaps cm',
    'endpoints ep',
    'event events ev',
    'limitrange limitranges limits',
    'namespace namespaces ns',
    'node nodes no',
    'persistentvolume persistentvolumes pv',
    'persistentvolumeclaim persistentvolumeclaims pvc',
    'pod pods po',
    'podtemplate podtemplates',
    'replicationcontroller replicationcontrollers rc',
    'resourcequota resourcequotas quota',
    'secret secrets',
    'service services svc',
    'serviceaccount serviceaccounts sa',
  ].flatMap((names) => names.split(' ')),
);

type Named = Pick<Mention, 'group' | 'type'>;

/** Of several versions of one kind, one that has been found knows the most. */
export function kindOf(
  { group = '', type }: Named,
  kinds: readonly ListedKind[],
): ListedKind | undefined {
  const inGroup = kinds.filter((kind) => groupOf(kind.apiVersion) === group);
  // One kind's name may be another's plural or short name.
  const exact = inGroup.filter((kind) => kind.kind === type || kind.resource?.plural === type);
  const matches = exact.length > 0 ? exact : inGroup.filter((kind) => isCalled(kind, type));
  return matches.find((kind) => kind.resource) ?? matches[0];
}

/** A listed kind that an entry may or may not mean, because it does not give the kind's group. */
export function doubtfulKind(
  { group, type }: Named,
  kinds: readonly ListedKind[],
): ListedKind | undefined {
  if (group || (group === '' && CORE_NAMES.has(type.toLowerCase()))) return undefined;
  return kinds.find((kind) => isCalled(kind, type));
}

/** By any name that kubectl accepts. */
function isCalled({ kind, resource }: ListedKind, type: string): boolean {
  const names = [kind.toLowerCase(), resource?.plural, resource?.singular];
  return [...names, ...(resource?.shortNames ?? [])].includes(type.toLowerCase());
}
