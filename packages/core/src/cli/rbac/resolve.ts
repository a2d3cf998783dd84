import { KindNotFoundError } from '../../client/api-error.ts';
import type { Discovery } from '../../client/discovery.ts';
import { groupOf, type KindRef } from '../../objects/object.ts';
import type { Access, NamedResource } from './access.ts';
import type { ResolvedAccess } from './roles.ts';

/** Built-in kinds that have no namespace, for when there is no cluster to ask. */
const CLUSTER_SCOPED = new Set([
  'Namespace',
  'Node',
  'PersistentVolume',
  'PriorityClass',
  'StorageClass',
  'ClusterRole',
  'ClusterRoleBinding',
]);

/** Turns kinds into resources. One that the cluster does not know is guessed, and named in `guessed`. */
export async function resolveAccess(
  rights: readonly Access[],
  discovery: Discovery | undefined,
): Promise<{ resolved: ResolvedAccess[]; guessed: string[] }> {
  const guessed = new Set<string>();
  const resourceOf = async (kind: KindRef): Promise<NamedResource> => {
    try {
      if (discovery) return await discovery.resolve(kind);
    } catch (error) {
      if (!(error instanceof KindNotFoundError)) throw error;
    }
    const guess = {
      group: groupOf(kind.apiVersion),
      plural: guessPlural(kind.kind),
      namespaced: !CLUSTER_SCOPED.has(kind.kind),
    };
    guessed.add(`${kind.kind} (${guess.plural})`);
    return guess;
  };
  const resolved: ResolvedAccess[] = [];
  for (const { on, when, ...rest } of rights) {
    if (when && (await resourceOf(when.kind)).namespaced !== when.namespaced) continue;
    resolved.push({ ...rest, on: 'kind' in on ? await resourceOf(on) : on });
  }
  return { resolved, guessed: [...guessed] };
}

function guessPlural(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  if (/(s|x|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}
