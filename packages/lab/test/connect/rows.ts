// Each row changes a kubeconfig that works: https://api.cluster.test, its root and user-1's token.
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { httpProxy, redirector, socksProxy } from './go-betweens.ts';
import { SERVER_NAME } from './pki.ts';
import { base64 } from './site.ts';

export interface Setup {
  cluster?: object;
  user?: object;
  /** Rewrites the whole file. */
  text?: (config: any) => string | Buffer;
  env?: Record<string, string>;
  /** More arguments for bwrap. */
  sandbox?: string[];
  /** Runs on a terminal, at which this is typed. */
  typed?: string;
  /** Who the API server finds. Default user-1. */
  is?: string | object;
  /** The client fails, and the app says this. */
  fails?: RegExp;
  /** More to hold, given all that the client printed. */
  check?: (output: string) => void;
}

const V1 = 'client.authentication.k8s.io/v1';
const NO_CA = { 'certificate-authority-data': undefined };
/** Reaches this machine, and is no loopback address by Go's rules. */
const ANY_ADDRESS = '0.0.0.0';
const PASSWORD = 'p@ss:w/rd';
const LOGIN = `me:${encodeURIComponent(PASSWORD)}`;

const tokenOf = (s, user = 'user-1') => s.cluster.user(user).token;
const byAddress = (s, address = ANY_ADDRESS) => ({
  server: `https://${address}:${s.port}`,
  'tls-server-name': SERVER_NAME,
});
const used = (proxy, target) => () => expect(new Set(proxy.seen)).toEqual(new Set([target]));

async function proxyUrl(s, starting, scheme, cluster: any = {}): Promise<Setup> {
  const proxy = await s.keep(starting);
  return {
    cluster: { ...cluster, 'proxy-url': `${scheme}${SERVER_NAME}:${proxy.port}` },
    check: used(proxy, cluster.server ? new URL(cluster.server).host : `${SERVER_NAME}:${s.port}`),
  };
}

/** `env` is given the proxy's address. */
async function fromEnvironment(s, route, env, cluster: any = {}): Promise<Setup> {
  const proxy = await s.keep(httpProxy(s.port));
  return {
    cluster,
    env: env(`127.0.0.1:${proxy.port}`),
    check: () => expect(proxy.seen.length > 0 ? 'proxied' : 'direct').toBe(route),
  };
}

const noProxy = (route, list, cluster?) => (s) => {
  const NO_PROXY = list.replace('PORT', s.port);
  return fromEnvironment(
    s,
    route,
    (at) => ({ HTTPS_PROXY: `http://${at}`, NO_PROXY }),
    cluster?.(s),
  );
};

async function redirected(s, code, to?): Promise<Setup> {
  const front = await s.keep(redirector(s.tls, code, to));
  return { cluster: { server: `https://${SERVER_NAME}:${front.port}` } };
}

function plugin(s, { status = { token: tokenOf(s) }, env = {}, ...exec }: any = {}) {
  const NOTES = s.folder.write('notes', '');
  const { apiVersion = V1 } = exec;
  mkdirSync(join(s.folder.path, 'bin'));
  cpSync(join(import.meta.dirname, 'plugin.sh'), join(s.folder.path, 'bin/log-in'));
  const variables = Object.entries({ NOTES, VERSION: apiVersion, ...env });
  return {
    user: {
      exec: {
        apiVersion,
        command: join(s.folder.path, 'bin/log-in'),
        args: [JSON.stringify(status)],
        env: variables.map(([name, value]) => ({ name, value })),
        interactiveMode: 'IfAvailable',
        ...exec,
      },
    },
    /** `KUBERNETES_EXEC_INFO`, for each run. */
    told: () =>
      readFileSync(NOTES, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

function pluginIsTold(s, exec, spec): Setup {
  const { user, told } = plugin(s, exec);
  const info = { kind: 'ExecCredential', apiVersion: exec.apiVersion ?? V1, spec };
  return { user, check: () => expect(told()).toEqual([info]) };
}

/** The files and variables that the kubelet gives a pod, and no kubeconfig. */
export function pod(s, ca, env = {}): Setup {
  s.folder.write('token', tokenOf(s));
  s.folder.write('ca.crt', ca);
  const account = '/run/secrets/kubernetes.io/serviceaccount';
  return {
    sandbox: ['--tmpfs', '/run', '--ro-bind', s.folder.path, account],
    env: {
      KUBECONFIG: '',
      KUBERNETES_SERVICE_HOST: SERVER_NAME,
      KUBERNETES_SERVICE_PORT: String(s.port),
      ...env,
    },
  };
}

export const ROWS: Record<string, (s: any) => Setup | Promise<Setup>> = {
  'a CA bundle with only the intermediate': (s) => ({
    cluster: { 'certificate-authority-data': base64(s.pki.intermediate.cert) },
  }),
  'a CA bundle with only the serving certificate': (s) => ({
    cluster: { 'certificate-authority-data': base64(s.pki.serving.cert) },
  }),
  'a pod whose CA bundle has only the intermediate': (s) => pod(s, s.pki.intermediate.cert),
  'another CA, though SSL_CERT_FILE has the right one': (s) => ({
    cluster: { 'certificate-authority-data': base64(s.pki.stranger.cert) },
    env: { SSL_CERT_FILE: s.pki.root.certFile },
    fails: /certificate/,
  }),
  'no CA, and no root that fits': () => ({ cluster: NO_CA, fails: /certificate/ }),
  "the system's roots": (s) => {
    s.folder.write('ca-certificates.crt', s.pki.root.cert);
    return { cluster: NO_CA, sandbox: ['--ro-bind', s.folder.path, '/etc/ssl/certs'] };
  },
  SSL_CERT_FILE: (s) => ({ cluster: NO_CA, env: { SSL_CERT_FILE: s.pki.root.certFile } }),
  'SSL_CERT_DIR with several folders': (s) => {
    s.folder.write('any-name', s.pki.root.cert);
    return { cluster: NO_CA, env: { SSL_CERT_DIR: `/no/such/folder:${s.folder.path}` } };
  },
  'insecure-skip-tls-verify: yes': () => ({
    cluster: { ...NO_CA, 'insecure-skip-tls-verify': 'yes' },
  }),
  'tls-server-name': (s) => ({ cluster: byAddress(s, 'localhost') }),
  'a tls-server-name that the certificate lacks': (s) => ({
    cluster: {
      'certificate-authority-data': base64(s.cluster.user('admin').ca),
      'tls-server-name': 'wrong.test',
    },
    fails: /wrong\.test/,
  }),
  'an inline client certificate': ({ pki: { client } }) => ({
    user: { 'client-certificate-data': base64(client.cert), 'client-key-data': base64(client.key) },
    is: 'holder',
  }),
  'files relative to the kubeconfig': ({ folder, pki }) => {
    folder.write('ca', pki.root.cert);
    folder.write('cert', pki.client.cert);
    folder.write('key', pki.client.key);
    return {
      cluster: { ...NO_CA, 'certificate-authority': 'ca' },
      user: { 'client-certificate': 'cert', 'client-key': './key' },
      is: 'holder',
    };
  },
  'a key of another certificate': ({ pki: { client, stranger } }) => ({
    user: { 'client-certificate': client.certFile, 'client-key': stranger.keyFile },
    fails: /cannot use the client certificate and key/,
  }),
  'a tokenFile beside a token': (s) => ({
    user: { token: tokenOf(s), tokenFile: s.folder.write('token', `${tokenOf(s, 'user-2')}\n`) },
    is: 'user-2',
  }),
  'a missing tokenFile beside a token': (s) => ({ user: { token: tokenOf(s), tokenFile: 'gone' } }),
  'as, as-uid, as-groups and as-user-extra': (s) => {
    const extra = { 'example.com/a b%(c)': ['one', 'twö'], scopes: ['view'] };
    const groups = ['system:masters', '運用'];
    return {
      user: {
        token: tokenOf(s),
        as: 'zoë',
        'as-uid': 'u-1',
        'as-groups': groups,
        'as-user-extra': extra,
      },
      is: { username: 'zoë', uid: 'u-1', groups: expect.arrayContaining(groups), extra },
    };
  },
  'as-uid without as': (s) => ({
    user: { token: tokenOf(s), 'as-uid': 'u-1' },
    fails: /but no as/,
  }),
  'broken entries that the context does not name': () => ({
    text(config) {
      config.clusters.unshift({ name: 'no-server', cluster: {} }, { name: 'bare' });
      config.contexts.unshift({ name: 'no-cluster', context: { user: 'gone' } });
      config.users.unshift(
        { name: 'no-file', user: { 'token-file': '/no/such/file', 'client-key': '/no/such/key' } },
        { name: 'no-command', user: { exec: {} } },
      );
      return JSON.stringify(config, null, '\t');
    },
  }),
  'a BOM, CRLF, a repeated key and a second document': () => ({
    text: (config) => `\uFEFFkind: Config\n${stringify(config)}---\n`.replaceAll('\n', '\r\n'),
  }),
  'UTF-16, as PowerShell writes it': () => ({
    text: (config) => Buffer.from(`\uFEFF${stringify(config)}`, 'utf16le'),
  }),

  'the server of kubectl proxy': (s) => ({
    cluster: { server: `http://127.0.0.1:${s.plainPort}/` },
    is: 'user-3',
  }),
  'a server with no scheme': (s) => ({
    cluster: { server: `localhost:${s.plainPort}` },
    is: 'user-3',
  }),
  'a 307': (s) => redirected(s, 307, `https://${SERVER_NAME}:${s.port}`),
  'a 301': (s) => redirected(s, 301, `https://${SERVER_NAME}:${s.port}`),
  'redirects without end': async (s) => ({
    ...(await redirected(s, 308)),
    fails: /redirects more than 10 times/,
  }),

  'an HTTP proxy-url': (s) => proxyUrl(s, httpProxy(s.port), 'http://'),
  'an HTTP proxy-url to loopback, with tls-server-name': (s) =>
    proxyUrl(s, httpProxy(s.port), 'http://', byAddress(s, '127.0.0.1')),
  'an HTTP proxy-url with a password': (s) =>
    proxyUrl(s, httpProxy(s.port, { login: `me:${PASSWORD}` }), `http://${LOGIN}@`),
  'an HTTP proxy-url with a wrong password': async (s) => ({
    ...(await proxyUrl(s, httpProxy(s.port, { login: 'me:right' }), 'http://me:hunter2@')),
    fails: /through the proxy.*407/,
    check: (output) => expect(output).not.toContain('hunter2'),
  }),
  "an HTTPS proxy-url under the cluster's CA": (s) =>
    proxyUrl(s, httpProxy(s.port, { tls: s.tls }), 'https://'),
  'a socks5 proxy-url': (s) => proxyUrl(s, socksProxy(s.port), 'socks5://'),
  'a socks5 proxy-url with a password, to an address': (s) =>
    proxyUrl(s, socksProxy(s.port, `me:${PASSWORD}`), `socks5://${LOGIN}@`, byAddress(s)),
  'a proxy-url of another scheme': () => ({
    cluster: { 'proxy-url': 'ftp://127.0.0.1:1' },
    fails: /is not an http:\/\/, https:\/\/ or socks5:\/\/ URL/,
  }),
  'a proxy-url beside NO_PROXY=*': async (s) => ({
    ...(await proxyUrl(s, httpProxy(s.port), 'http://')),
    env: { NO_PROXY: '*', HTTPS_PROXY: 'http://127.0.0.1:1' },
  }),
  HTTPS_PROXY: (s) => fromEnvironment(s, 'proxied', (at) => ({ HTTPS_PROXY: `http://${at}` })),
  'https_proxy with no scheme': (s) => fromEnvironment(s, 'proxied', (at) => ({ https_proxy: at })),
  'HTTPS_PROXY and a server on loopback': (s) =>
    fromEnvironment(s, 'direct', (at) => ({ HTTPS_PROXY: at }), byAddress(s, '127.0.0.1')),
  'HTTP_PROXY and an https server': (s) =>
    fromEnvironment(s, 'direct', (at) => ({ HTTP_PROXY: at, ALL_PROXY: at })),
  'HTTP_PROXY and an http server': async (s) => {
    const proxy = await s.keep(httpProxy(s.plainPort));
    return {
      cluster: { server: `http://${SERVER_NAME}:${s.plainPort}` },
      env: { HTTP_PROXY: `127.0.0.1:${proxy.port}` },
      is: 'user-3',
      check: used(proxy, `${SERVER_NAME}:${s.plainPort}`),
    };
  },
  'NO_PROXY with a suffix': noProxy('direct', 'example.test, Cluster.TEST'),
  'NO_PROXY with a wildcard and the port': noProxy('direct', '*.cluster.test:PORT'),
  'NO_PROXY with names that only look alike': noProxy(
    'proxied',
    `luster.test,.${SERVER_NAME},${SERVER_NAME}:1,127.0.0.0/8`,
  ),
  'NO_PROXY with a range': noProxy('direct', '10.0.0.0/8,0.0.0.0/24', byAddress),
  'NO_PROXY with other ranges': noProxy('proxied', `0.0.1.0/24,::/0,${ANY_ADDRESS}:1`, byAddress),

  'a plugin, which runs once and gets KUBERNETES_EXEC_INFO': (s) =>
    pluginIsTold(s, {}, { interactive: false }),
  'a plugin of v1beta1 with no interactiveMode': (s) =>
    pluginIsTold(
      s,
      { apiVersion: `${V1}beta1`, interactiveMode: undefined },
      { interactive: false },
    ),
  'a plugin with provideClusterInfo': (s) => {
    const config = { audience: 'a' };
    const cluster = { ...byAddress(s), 'disable-compression': true };
    const told = { ...cluster, 'certificate-authority-data': base64(s.pki.root.cert), config };
    return {
      ...pluginIsTold(s, { provideClusterInfo: true }, { interactive: false, cluster: told }),
      cluster: {
        ...cluster,
        extensions: [{ name: 'client.authentication.k8s.io/exec', extension: config }],
      },
    };
  },
  'a plugin relative to the kubeconfig': (s) => plugin(s, { command: 'bin/log-in' }),
  'a plugin in PATH': (s) => ({
    ...plugin(s, { command: 'log-in' }),
    env: { PATH: `${s.folder.path}/bin:${process.env.PATH}` },
  }),
  "a plugin's standard error, and its env over ours": (s) => ({
    ...plugin(s, { env: { SAY: 'Your code is ABCD' } }),
    env: { SAY: 'overridden' },
    check: (output) => expect(output).toContain('Your code is ABCD'),
  }),
  'a plugin that asks at the terminal': (s) => {
    const exec = { interactiveMode: 'Always', env: { ASK: 'ABCD' } };
    const { user, check } = pluginIsTold(s, exec, { interactive: true });
    return {
      user,
      typed: 'ABCD\n',
      check(output) {
        check!(output);
        expect(output).toContain('Enter the code:');
      },
    };
  },
  'a plugin with interactiveMode Never, at a terminal': (s) => ({
    ...pluginIsTold(s, { interactiveMode: 'Never' }, { interactive: false }),
    typed: '',
  }),
  'a plugin with interactiveMode Always, and no terminal': (s) => ({
    ...plugin(s, { interactiveMode: 'Always' }),
    fails: /standard input is not a terminal/,
  }),
  'a plugin that gives a client certificate': (s) => {
    const { cert: clientCertificateData, key: clientKeyData } = s.pki.client;
    return { ...plugin(s, { status: { clientCertificateData, clientKeyData } }), is: 'holder' };
  },
  'a plugin whose token has expired, which runs again': (s) => {
    const status = { token: tokenOf(s), expirationTimestamp: '2000-01-01T00:00:00Z' };
    const { user, told } = plugin(s, { status });
    return { user, check: () => expect(told().length).toBeGreaterThan(1) };
  },
  'a plugin beside a token, which does not run': (s) => ({
    user: { ...plugin(s, { env: { FAIL: '1' } }).user, token: tokenOf(s) },
  }),
  'a plugin that fails': (s) => ({
    ...plugin(s, { env: { SAY: 'Your session is over', FAIL: '7' } }),
    fails: /log-in exited with 7/,
    check: (output) => expect(output).toContain('Your session is over'),
  }),
  'a plugin that is not installed': (s) => ({
    ...plugin(s, { command: 'no-such-plugin', installHint: 'Ask the help desk.\n' }),
    fails: /no-such-plugin is not installed/,
    check: (output) => expect(output).toContain('Ask the help desk.'),
  }),
  'the oidc auth-provider': (s) => {
    const config = { 'idp-issuer-url': 'https://other.test', 'client-id': 'a', 'id-token': s.jwt };
    return {
      user: { 'auth-provider': { name: 'oidc', config } },
      is: 'system:serviceaccount:trueup-system:reader',
    };
  },
};
