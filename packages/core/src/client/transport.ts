import { sleep, type Clock } from '../clock.ts';
import { Failure } from '../errors.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import { Connections, type Access } from './connections.ts';
import type { Endpoint } from './endpoint.ts';
import { exchange, type BodySink, type Reply } from './exchange.ts';

const DEFAULT_DEADLINE_MS = 30_000;
const MOST_RETRIES = 10;
const LONGEST_RETRY_AFTER_MS = 60_000;

export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Already escaped, with its query. */
  readonly path: string;
  readonly body?: unknown;
  readonly contentType?: string | undefined;
  readonly accept?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  /** For each attempt. Default 30 s. */
  readonly deadlineMs?: number | undefined;
  readonly beforeSend?: (() => void) | undefined;
  readonly sink?: BodySink | undefined;
}

export interface TransportOptions {
  readonly clock: Clock;
  readonly userAgent: string;
  /** Told of each attempt. `code` is `<error>` if no answer came. */
  readonly onRequest?: ((code: string, method: string, host: string) => void) | undefined;
}

/** HTTP to one API server: credentials, deadlines and the retries that the server asks for. */
export class Transport {
  readonly #connections: Connections;
  readonly #options: TransportOptions;
  readonly #origin: string;
  readonly #host: string;
  readonly #prefix: string;

  constructor(endpoint: Endpoint, options: TransportOptions) {
    const url = new URL(endpoint.server);
    this.#connections = new Connections(endpoint, options.clock);
    this.#options = options;
    this.#origin = url.origin;
    this.#host = url.host;
    this.#prefix = url.pathname.replace(/\/+$/, '');
  }

  /** Gives the parsed reply, or undefined if a sink took it. */
  async send(request: Request): Promise<unknown> {
    let rejected: Access | undefined;
    let triedNewCredentials = false;
    for (let retries = 0; ; retries++) {
      const access = await this.#connections.access(rejected);
      const reply = await this.#attempt(request, access);
      if (reply.code >= 200 && reply.code < 300)
        return request.sink ? undefined : this.#parse(reply);
      rejected = reply.code === 401 && !triedNewCredentials ? access : undefined;
      triedNewCredentials ||= reply.code === 401;
      if (rejected) continue;
      const error = ApiError.fromBody(reply.code, reply.body);
      const delay = retryDelay(reply, error);
      if (delay === undefined || retries >= MOST_RETRIES) throw error;
      await sleep(this.#options.clock, delay, request.signal);
    }
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  async #attempt(request: Request, { dispatcher, credentials }: Access): Promise<Reply> {
    const { method, signal, beforeSend, sink, deadlineMs = DEFAULT_DEADLINE_MS } = request;
    const { clock, userAgent, onRequest } = this.#options;
    const body = request.body === undefined ? null : JSON.stringify(request.body);
    const headers = {
      ...credentials.headers,
      'user-agent': userAgent,
      accept: request.accept ?? 'application/json',
      'content-type': body === null ? undefined : (request.contentType ?? 'application/json'),
    };
    const path = this.#prefix + request.path;
    try {
      const reply = await exchange(
        dispatcher,
        // Without `reset`, undici closes the connection after each DELETE that has a body.
        { origin: this.#origin, path, method, headers, body, reset: false },
        { clock, deadlineMs, signal, beforeSend, sink },
      );
      onRequest?.(String(reply.code), method, this.#host);
      return reply;
    } catch (error) {
      if (error instanceof Failure || signal?.aborted) throw error;
      onRequest?.('<error>', method, this.#host);
      throw new ConnectionError(this.#origin, error);
    }
  }

  #parse(reply: Reply): unknown {
    try {
      return JSON.parse(reply.body);
    } catch {
      throw new ConnectionError(this.#origin, 'its reply is not JSON');
    }
  }
}

/** Whether the server has yet to reach the resourceVersion that was asked for. */
export function isVersionTooLarge(error: ApiError): boolean {
  return (
    error.causes.some((cause) => cause.reason === 'ResourceVersionTooLarge') ||
    /too large resource version/i.test(error.message)
  );
}

function retryDelay({ code, retryAfter }: Reply, error: ApiError): number | undefined {
  if (retryAfter === undefined || (code !== 429 && code < 500) || isVersionTooLarge(error))
    return undefined;
  return /^\d+$/.test(retryAfter)
    ? Math.min(Number(retryAfter) * 1000, LONGEST_RETRY_AFTER_MS)
    : undefined;
}
