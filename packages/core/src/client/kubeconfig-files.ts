import { readFileSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type * as z from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { decodeText } from '#manifests';
import { fieldAt, isMap } from '../objects/fields.ts';
import {
  clusterSchema,
  contextSchema,
  userSchema,
  type Cluster,
  type User,
} from './kubeconfig-schema.ts';

/** What one context names. Its paths are absolute. */
export interface Context {
  readonly cluster: Cluster & { readonly server: string };
  readonly user: User;
  readonly namespace: string | undefined;
}

type Part = 'context' | 'cluster' | 'user';

interface File {
  readonly path: string;
  readonly document: unknown;
}

/** Merges files as kubectl does: the first to set a name wins. Default: the current context. */
export function readContext(paths: readonly string[], chosen: string | undefined): Context {
  const files = paths.map(readFile);
  const current = files.map((file) => nameIn(file.document, 'current-context')).find(Boolean);
  const name = chosen || current || '';
  const context = findEntry(files, 'context', name, contextSchema)?.fields;
  const cluster = findEntry(files, 'cluster', context?.cluster, clusterSchema);
  if (!context || !cluster) {
    const known = files.flatMap((file) => entriesOf(file, 'context')).map((one) => nameIn(one));
    throw new UsageError(
      `the kubeconfig has no cluster for the context "${name}"; choose one with --context (known: ${known.join(', ') || 'none'})`,
    );
  }
  const { server, 'certificate-authority': caFile } = cluster.fields;
  if (!server) throw new UsageError(`the kubeconfig's cluster "${context.cluster}" has no server`);
  const user = findEntry(files, 'user', context.user, userSchema);
  if (context.user && !user) {
    throw new UsageError(
      `the kubeconfig has no user "${context.user}", which the context "${name}" names`,
    );
  }
  return {
    cluster: {
      ...cluster.fields,
      server,
      'certificate-authority': caFile && resolve(cluster.folder, caFile),
    },
    user: user ? withAbsolutePaths(user.fields, user.folder) : userSchema.parse({}),
    namespace: context.namespace,
  };
}

function readFile(path: string): File {
  try {
    const options = { logLevel: 'error', merge: true, uniqueKeys: false } as const;
    const [first] = parseAllDocuments(decodeText(path, readFileSync(path)).text, options);
    if (first?.errors[0]) throw first.errors[0];
    return { path, document: first?.toJS() };
  } catch (error) {
    // A parser's later lines quote the file, credentials included.
    throw new UsageError(`cannot read the kubeconfig ${path}: ${messageOf(error).split('\n')[0]}`);
  }
}

function nameIn(map: unknown, field = 'name'): string {
  const value = fieldAt(map, [field]);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

function entriesOf({ document }: File, part: Part): Record<string, unknown>[] {
  const entries = fieldAt(document, [`${part}s`]);
  return Array.isArray(entries) ? entries.filter(isMap) : [];
}

function findEntry<Fields>(
  files: readonly File[],
  part: Part,
  name: string | undefined,
  schema: z.ZodType<Fields>,
): { fields: Fields; folder: string } | undefined {
  for (const file of files) {
    const entry = entriesOf(file, part).find((one) => nameIn(one) === name);
    if (!entry) continue;
    const { success, data, error } = schema.safeParse(entry[part] ?? {});
    if (success) return { fields: data, folder: dirname(file.path) };
    const field = [part, ...(error.issues[0]?.path ?? [])].join('.');
    throw new UsageError(`the kubeconfig ${file.path} has no usable ${field} for "${name}"`);
  }
  return undefined;
}

function withAbsolutePaths(user: User, folder: string): User {
  const absolute = (path: string | undefined): string | undefined => path && resolve(folder, path);
  const { exec } = user;
  // A bare command is looked up in PATH.
  const isPath = exec && (exec.command.includes(sep) || exec.command.includes('/'));
  return {
    ...user,
    tokenFile: absolute(user.tokenFile) ?? user['token-file'],
    'client-certificate': absolute(user['client-certificate']),
    'client-key': absolute(user['client-key']),
    exec: isPath ? { ...exec, command: resolve(folder, exec.command) } : exec,
  };
}
