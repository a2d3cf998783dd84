import type { Clock } from '../clock.ts';
import { Failure } from '../errors.ts';
import { ConnectionError } from './api-error.ts';
import { Connections, type Access } from './connections.ts';
import type { Endpoint } from './endpoint.ts';
import { exchange, type BodySink, type Reply } from './exchange.ts';

const DEFAULT_DEADLINE_MS = 30_000;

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

export interface RoundTripOptions {
  readonly clock: Clock;
  readonly userAgent: string;
  /** Told of each attempt. `code` is `<error>` if no answer came. */
  readonly onRequest?: ((code: string, method: string, host: string) => void) | undefined;
  /** Told of each distinct `Warning` header, once. */
  readonly onWarning?: ((text: string) => void) | undefined;
}

/** Gets one request to one API server, with credentials and a deadline, and gives its reply. */
export class RoundTripper {
  readonly origin: string;
  readonly #connections: Connections;
  readonly #options: RoundTripOptions;
  readonly #host: string;
  readonly #prefix: string;

  constructor(endpoint: Endpoint, options: RoundTripOptions) {
    const url = new URL(endpoint.server);
    this.#connections = new Connections(endpoint, options.clock);
    this.#options = options;
    this.origin = url.origin;
    this.#host = url.host;
    this.#prefix = url.pathname.replace(/\/+$/, '');
  }

  /** After a 401 it tries once more, with credentials read afresh. */
  async send(request: Request): Promise<Reply> {
    const access = await this.#connections.access();
    const reply = await this.#attempt(request, access);
    if (reply.code !== 401) return reply;
    return this.#attempt(request, await this.#connections.access(access));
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
        { origin: this.origin, path, method, headers, body, reset: false },
        { clock, deadlineMs, signal, beforeSend, sink },
      );
      onRequest?.(String(reply.code), method, this.#host);
      return reply;
    } catch (error) {
      if (error instanceof Failure || signal?.aborted) throw error;
      onRequest?.('<error>', method, this.#host);
      throw new ConnectionError(this.origin, error);
    }
  }
}
