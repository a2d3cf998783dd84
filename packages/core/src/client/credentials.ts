import { readFileSync } from 'node:fs';
import { Failure, messageOf, UsageError } from '../errors.ts';
import { AuthProvider } from './auth-provider.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { ExecPlugin, type Login } from './exec-plugin.ts';
import type { Cluster, User } from './kubeconfig-schema.ts';
import { systemRoots } from './system-roots.ts';

type Headers = Record<string, string | string[]>;

/** Gives what reads a user's credentials afresh, from its files or its plugin. */
export function credentialsReader(
  cluster: Cluster,
  user: User,
  env: NodeJS.ProcessEnv,
): Endpoint['credentials'] {
  const impersonation = impersonationHeaders(user);
  // Like kubectl, send no secret where there is no TLS.
  if (URL.parse(cluster.server ?? '')?.protocol !== 'https:')
    return () => Promise.resolve({ headers: impersonation, tls: {} });
  const source = loginSource(cluster, user, env);
  const read = async (rejected: boolean): Promise<Credentials> => {
    const ca = pem(cluster['certificate-authority'], cluster['certificate-authority-data']);
    const login: Login = (await source?.login(rejected, ca)) ?? {};
    const isInsecure = cluster['insecure-skip-tls-verify'] === true;
    return {
      headers: { ...authorization(user, login), ...impersonation },
      expiresAt: login.expiresAt,
      tls: {
        ca: isInsecure ? undefined : (ca ?? systemRoots(env)),
        cert: login.cert ?? pem(user['client-certificate'], user['client-certificate-data']),
        key: login.key ?? pem(user['client-key'], user['client-key-data']),
        servername: cluster['tls-server-name'],
        rejectUnauthorized: isInsecure ? false : undefined,
      },
    };
  };
  return (rejected) =>
    read(rejected).catch((error: unknown) => {
      throw new Failure(`cannot get the kubeconfig's credentials: ${messageOf(error).trim()}`);
    });
}

/** As with kubectl, credentials in the kubeconfig itself keep its exec plugin from running. */
function loginSource(
  cluster: Cluster,
  user: User,
  env: NodeJS.ProcessEnv,
): ExecPlugin | AuthProvider | undefined {
  if (user.token || user.tokenFile || user.username) return undefined;
  if (user.exec && !user['client-certificate'] && !user['client-certificate-data'])
    return new ExecPlugin(user.exec, cluster, env);
  return user['auth-provider'] ? new AuthProvider(user['auth-provider']) : undefined;
}

function authorization(user: User, login: Login): Headers {
  const token = (login.token ?? tokenOf(user))?.trim();
  if (token) return { Authorization: `Bearer ${token}` };
  if (!user.username) return {};
  const pair = Buffer.from(`${user.username}:${user.password ?? ''}`);
  return { Authorization: `Basic ${pair.toString('base64')}` };
}

/** The file comes first. An empty one must not turn the user into an anonymous one. */
function tokenOf({ token, tokenFile }: User): string | undefined {
  if (!tokenFile) return token;
  try {
    const read = readFileSync(tokenFile, 'utf8');
    if (read.trim() === '') throw new Error(`the token file ${tokenFile} is empty`);
    return read;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function pem(file: string | undefined, base64: string | undefined): string | undefined {
  if (!file) return base64 && Buffer.from(base64, 'base64').toString();
  const read = readFileSync(file, 'utf8');
  // Node would take an empty CA for none, and trust its own roots.
  if (read === '') throw new Error(`${file} is empty`);
  return read;
}

function impersonationHeaders(user: User): Headers {
  const headers: Headers = {};
  if (user['as-uid']) headers['Impersonate-Uid'] = asBytes(user['as-uid']);
  if (user['as-groups'].length > 0) headers['Impersonate-Group'] = user['as-groups'].map(asBytes);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    // The server decodes the name. Of what this leaves alone, only brackets cannot be in one.
    const escaped = encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
    headers[`Impersonate-Extra-${escaped}`] = values.map(asBytes);
  }
  if (user.as) return { 'Impersonate-User': asBytes(user.as), ...headers };
  if (Object.keys(headers).length === 0) return headers;
  throw new UsageError("the kubeconfig's user has as-uid, as-groups or as-user-extra, but no as");
}

/** undici writes a header as Latin-1, and the server reads UTF-8. */
function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}
