// A kubeconfig from a Secret is untrusted. Only what is allowed is read, and no error quotes it.
import { createSecureContext } from 'node:tls';
import { parse } from 'yaml';
import { Failure } from '../errors.ts';
import { isMap } from '../objects/fields.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import * as z from 'zod';

const LARGEST_KUBECONFIG = 256 * 1024;

/** What would run a program, read a file of ours, or send requests somewhere else. */
const REFUSED = {
  cluster: ['proxy-url', 'certificate-authority'],
  user: ['exec', 'auth-provider', 'tokenFile', 'token-file', 'client-certificate', 'client-key'],
} as const;
/** Ignoring these would act with other rights than the kubeconfig asks for. */
const IMPERSONATION = ['as', 'as-uid', 'as-groups', 'as-user-extra'];

const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const pem = text.transform((value) => value && Buffer.from(value, 'base64').toString());
const named = z.array(z.looseObject({ name: z.string() })).nullish();

const fileSchema = z.object({
  'current-context': text,
  clusters: named,
  users: named,
  contexts: named,
});
const contextSchema = z.object({ cluster: z.string(), user: text });
const clusterSchema = z.object({
  server: z.string(),
  'certificate-authority-data': pem,
  'tls-server-name': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
});
const userSchema = z.object({
  token: text,
  username: text,
  password: text,
  'client-certificate-data': pem,
  'client-key-data': pem,
});

type Entries = z.infer<typeof named>;

/** Throws a Failure whose message follows the words "the kubeconfig". */
export function parseInlineKubeconfig(source: string): Endpoint {
  const file = check(fileSchema, parseYaml(source), '');
  refuse(file.clusters, 'cluster');
  refuse(file.users, 'user');
  const contexts = file.contexts ?? [];
  const current =
    file['current-context'] ?? (contexts.length === 1 ? contexts[0]?.name : undefined);
  if (current === undefined) throw new Failure('has no current-context');
  const context = check(contextSchema, pick(contexts, 'context', current), 'context');
  const cluster = check(clusterSchema, pick(file.clusters, 'cluster', context.cluster), 'cluster');
  const given = context.user === undefined ? {} : pick(file.users, 'user', context.user);
  const impersonates = IMPERSONATION.find((field) => has(given, field));
  if (impersonates) throw new Failure(`uses ${impersonates}: impersonation is not supported`);
  const user = check(userSchema, given, 'user');
  const credentials = { headers: headersOf(user), tls: tlsOf(cluster, user) };
  return { server: serverOf(cluster.server), credentials: () => Promise.resolve(credentials) };
}

function parseYaml(source: string): unknown {
  if (source.length > LARGEST_KUBECONFIG) throw new Failure('is larger than 256 KiB');
  try {
    // At its default level, the parser prints warnings that quote the text.
    return parse(source, { logLevel: 'error', merge: true, maxAliasCount: 20 });
  } catch {
    throw new Failure('is not valid YAML');
  }
}

function check<T>(schema: z.ZodType<T>, value: unknown, at: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const path = [at, ...(result.error.issues[0]?.path ?? [])].filter((step) => step !== '');
  throw new Failure(path.length > 0 ? `has no usable ${path.join('.')}` : 'is not a kubeconfig');
}

function has(value: unknown, field: string): boolean {
  return isMap(value) && (value[field] ?? '') !== '';
}

function refuse(entries: Entries, part: keyof typeof REFUSED): void {
  const found = REFUSED[part].find((field) => entries?.some((entry) => has(entry[part], field)));
  if (found)
    throw new Failure(`is refused: it uses ${found}, and only inline credentials are allowed`);
}

function pick(entries: Entries, part: string, name: string): unknown {
  const found = entries?.filter((entry) => entry.name === name) ?? [];
  if (found.length !== 1) throw new Failure(`must define its current ${part} exactly once`);
  return found[0]?.[part] ?? {};
}

function serverOf(server: string): string {
  const url = URL.parse(server);
  if (url?.protocol !== 'https:') throw new Failure('is refused: its server is not an https URL');
  if (url.username || url.password || url.search || url.hash)
    throw new Failure('is refused: its server has a user, a query or a fragment');
  return url.href;
}

function headersOf(user: z.infer<typeof userSchema>): Credentials['headers'] {
  const token = user.token?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw new Failure('has no usable user.token');
  if (token) return { authorization: `Bearer ${token}` };
  if (!user.username) return {};
  const pair = Buffer.from(`${user.username}:${user.password ?? ''}`);
  return { authorization: `Basic ${pair.toString('base64')}` };
}

function tlsOf(
  cluster: z.infer<typeof clusterSchema>,
  user: z.infer<typeof userSchema>,
): Credentials['tls'] {
  const ca = cluster['certificate-authority-data'];
  const { 'client-certificate-data': cert, 'client-key-data': key } = user;
  if (ca !== undefined && !ca.includes('-----BEGIN CERTIFICATE-----'))
    throw new Failure('has no usable cluster.certificate-authority-data');
  if ((cert !== undefined || key !== undefined) && !isKeyPair(cert, key))
    throw new Failure('has no usable pair of client-certificate-data and client-key-data');
  const rejectUnauthorized = cluster['insecure-skip-tls-verify'] !== true;
  return { ca, cert, key, servername: cluster['tls-server-name'], rejectUnauthorized };
}

function isKeyPair(cert: string | undefined, key: string | undefined): boolean {
  if (!cert || !key) return false;
  try {
    createSecureContext({ cert, key });
    return true;
  } catch {
    return false;
  }
}
