// Pure: rights on resolved resources -> the fewest rules that grant them, as roles and bindings.
import { compareText } from '../../objects/object.ts';
import type { Access, NamedResource, Verb } from './access.ts';

const API_VERSION = 'rbac.authorization.k8s.io/v1';
const VERB_ORDER: readonly Verb[] = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
const CLUSTER = '';

export interface ResolvedAccess extends Pick<
  Access,
  'verbs' | 'subresource' | 'names' | 'namespace'
> {
  readonly on: NamedResource;
}

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[] | undefined;
  readonly verbs: readonly Verb[];
}

export interface Role {
  readonly apiVersion: string;
  readonly kind: 'ClusterRole' | 'Role';
  readonly metadata: { readonly name: string; readonly namespace?: string | undefined };
  readonly rules: readonly Rule[];
}

/** One verb on one resource, or on one object of it, in one scope. */
interface Grant {
  readonly scope: string;
  readonly group: string;
  readonly resource: string;
  readonly name: string | undefined;
  readonly verb: Verb;
}

/** A ClusterRole, and a Role for each namespace that needs more. `namespaces` are those watched. */
export function toRoles(
  name: string,
  rights: readonly ResolvedAccess[],
  namespaces: readonly string[] | undefined,
): Role[] {
  const all = rights.flatMap((right) => grantsOf(right, namespaces));
  const needed = all.filter(
    (grant, index) =>
      !all.some((other, at) => covers(other, grant) && (at < index || !covers(grant, other))),
  );
  return sortedGroups(needed, (grant) => grant.scope).map((grants) => {
    const namespace = grants[0].scope || undefined;
    return {
      apiVersion: API_VERSION,
      kind: namespace ? 'Role' : 'ClusterRole',
      metadata: { name, namespace },
      rules: toRules(grants),
    };
  });
}

/** Binds a role to a ServiceAccount. */
export function toBinding(
  { kind, metadata }: Role,
  account: { readonly namespace: string; readonly name: string },
): object {
  return {
    apiVersion: API_VERSION,
    kind: `${kind}Binding`,
    metadata,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  };
}

export function readsAllSecrets(roles: readonly Role[]): boolean {
  const reads = ({ apiGroups, resources, resourceNames, verbs }: Rule): boolean =>
    apiGroups.includes('') &&
    resources.includes('secrets') &&
    !resourceNames &&
    verbs.some((verb) => verb !== 'create' && verb !== 'delete');
  return roles.some((role) => role.kind === 'ClusterRole' && role.rules.some(reads));
}

function grantsOf(
  { on, verbs, subresource, names, namespace }: ResolvedAccess,
  watched: readonly string[] | undefined,
): Grant[] {
  const scopes = on.namespaced ? (namespace === undefined ? watched : [namespace]) : undefined;
  const resource = subresource ? `${on.plural}/${subresource}` : on.plural;
  return (scopes ?? [CLUSTER]).flatMap((scope) =>
    verbs.flatMap((verb) =>
      ((verb === 'create' ? undefined : names) ?? [undefined]).map((name) => ({
        scope,
        group: on.group,
        resource,
        name,
        verb,
      })),
    ),
  );
}

function covers(wide: Grant, narrow: Grant): boolean {
  const isSameAct =
    wide.verb === narrow.verb && wide.resource === narrow.resource && wide.group === narrow.group;
  return (
    isSameAct &&
    (wide.scope === CLUSTER || wide.scope === narrow.scope) &&
    (wide.name === undefined || wide.name === narrow.name)
  );
}

function toRules(grants: readonly Grant[]): Rule[] {
  const perName = sortedGroups(
    grants,
    ({ group, resource, name }) => `${group} ${resource} ${name ?? ''}`,
  ).map((same) => ({
    ...same[0],
    verbs: VERB_ORDER.filter((verb) => same.some((grant) => grant.verb === verb)),
  }));
  return sortedGroups(
    perName,
    ({ group, resource, name, verbs }) =>
      `${group} ${resource} ${name !== undefined} ${verbs.join()}`,
  ).map((same) => {
    const [{ group, resource, name, verbs }] = same;
    const resourceNames = name === undefined ? undefined : same.flatMap((one) => one.name ?? []);
    return { apiGroups: [group], resources: [resource], resourceNames, verbs };
  });
}

function sortedGroups<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  return [...Map.groupBy(items, keyOf)]
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([, group]) => group as [T, ...T[]]);
}
