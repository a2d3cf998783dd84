import type { Socket } from 'node:net';
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls';
import { buildConnector, Pool, ProxyAgent, type Dispatcher } from 'undici';
import { Failure, messageOf } from '../errors.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { withoutBrackets } from './environment-proxy.ts';
import { takesCredentials } from './redirects.ts';

/**
 * A pool has no cap, so a watch never takes a connection that a write or the Lease waits for.
 * undici's own timeouts are off, since they would cut quiet watches; each exchange has a deadline.
 */
const POOL_OPTIONS = {
  allowH2: false,
  headersTimeout: 0,
  bodyTimeout: 0,
  keepAliveTimeout: 50_000,
};
const SOCKET_OPTIONS = {
  allowH2: false,
  keepAlive: true,
  keepAliveInitialDelay: 30_000,
  timeout: 10_000,
};
const SOCKS_PORT = 1080;

type Tls = Credentials['tls'];

/** The connections made with one set of certificates: to the server, and to where it redirects. */
export class Pools {
  readonly #endpoint: Endpoint;
  readonly #tls: Tls;
  readonly #byOrigin = new Map<string, Dispatcher>();
  #isDestroyed = false;

  constructor(endpoint: Endpoint, tls: Tls) {
    this.#endpoint = endpoint;
    this.#tls = tls;
    // Now, so that a certificate which is half rotated does not replace one that works.
    this.to(new URL(endpoint.server).origin);
  }

  to(origin: string): Dispatcher {
    if (this.#isDestroyed) throw new Failure('the connection is closed');
    const known = this.#byOrigin.get(origin);
    if (known) return known;
    const { server } = this.#endpoint;
    const { ca, rejectUnauthorized } = this.#tls;
    const url = new URL(origin);
    const tls = takesCredentials(new URL(server), url) ? this.#tls : { ca, rejectUnauthorized };
    const pool = openPool(url, tls, this.#proxyUrl(url));
    this.#byOrigin.set(origin, pool);
    return pool;
  }

  /** The host and port of the proxy on the way to an origin, if there is one. */
  proxyTo(origin: string): string | undefined {
    return URL.parse(this.#proxyUrl(new URL(origin)) ?? '')?.host;
  }

  /** Lets requests under way finish, watches included. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#byOrigin.values().map((pool) => pool.close()));
  }

  async destroy(): Promise<void> {
    this.#isDestroyed = true;
    await Promise.all(this.#byOrigin.values().map((pool) => pool.destroy()));
  }

  #proxyUrl(url: URL): string | undefined {
    return this.#endpoint.proxyUrl || this.#endpoint.proxyFor?.(url);
  }
}

function openPool(url: URL, tls: Tls, proxyUrl: string | undefined): Dispatcher {
  const connect = socketOptions(tls);
  if (!proxyUrl) return new Pool(url.origin, { ...POOL_OPTIONS, connect });
  const proxy = URL.parse(proxyUrl);
  // The URL is not quoted, since it may hold a password.
  if (!proxy || !/^(https?|socks|socks5h?):$/.test(proxy.protocol))
    throw new Failure(`the proxy for ${url.origin} is not an http://, https:// or socks5:// URL`);
  if (proxy.protocol.startsWith('socks'))
    return new Pool(url.origin, { ...POOL_OPTIONS, connect: throughSocks(proxy, url, connect) });
  // kubectl checks a proxy's certificate against the cluster's CA.
  const ca = proxy.protocol === 'https:' ? [tls.ca ?? '', ...getCACertificates()] : [];
  const proxyTls = socketOptions({ ca: ca.join('\n'), rejectUnauthorized: tls.rejectUnauthorized });
  return new ProxyAgent({ ...POOL_OPTIONS, uri: proxy.href, requestTls: connect, proxyTls });
}

function socketOptions(tls: Tls): buildConnector.BuildOptions {
  const { servername, rejectUnauthorized } = tls;
  return {
    ...SOCKET_OPTIONS,
    secureContext: secureContext(tls),
    ...(servername ? { servername } : {}),
    ...(rejectUnauthorized === undefined ? {} : { rejectUnauthorized }),
  };
}

function secureContext({ ca, cert, key }: Tls): SecureContext {
  try {
    // Go trusts every certificate in the bundle. OpenSSL by default wants a self-signed one.
    return createSecureContext({ ca, cert, key, allowPartialTrustChain: Boolean(ca) });
  } catch (error) {
    throw new Failure(`cannot use the client certificate and key: ${messageOf(error)}`);
  }
}

/** undici's own SOCKS agent is experimental, and says so in the middle of the log. */
function throughSocks(
  proxy: URL,
  url: URL,
  options: buildConnector.BuildOptions,
): buildConnector.connector {
  const startTls = buildConnector(options);
  const isTls = url.protocol === 'https:';
  const tunnel = async (): Promise<Socket> => {
    const { default: socks } = await import('socks');
    const { socket } = await socks.SocksClient.createConnection({
      command: 'connect',
      timeout: SOCKET_OPTIONS.timeout,
      proxy: {
        type: 5,
        host: withoutBrackets(proxy.hostname),
        port: Number(proxy.port || SOCKS_PORT),
        userId: decodeURIComponent(proxy.username),
        password: decodeURIComponent(proxy.password),
      },
      destination: {
        host: withoutBrackets(url.hostname),
        port: Number(url.port || (isTls ? 443 : 80)),
      },
    });
    return socket.setNoDelay().setKeepAlive(true, SOCKET_OPTIONS.keepAliveInitialDelay);
  };
  return (target, done) => {
    tunnel()
      .then((socket) =>
        isTls ? startTls({ ...target, httpSocket: socket }, done) : done(null, socket),
      )
      // The library's error carries its options, password included.
      .catch((error: unknown) => done(new Error(`the SOCKS proxy: ${messageOf(error)}`), null));
  };
}
