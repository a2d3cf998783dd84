import { Pool } from 'undici';

const CONNECTIONS = 32;
const REQUEST_TIMEOUT_MS = 90_000;

export interface Connection {
  url: string;
  /** PEM. */
  ca: string;
  token: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions {
  /** Sent as JSON. */
  body?: unknown;
  query?: Query;
  headers?: Record<string, string>;
}

/** The API server's refusal. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status. */
  readonly code: number;
  /** Such as `NotFound` or `AlreadyExists`. */
  readonly reason: string | undefined;

  constructor(code: number, reason: string | undefined, message: string) {
    super(message);
    this.code = code;
    this.reason = reason;
  }
}

export const hasCode = (error: unknown, code: number): boolean =>
  error instanceof ApiError && error.code === code;

/** Authenticated requests over one pool of connections. */
export class Transport {
  readonly #pool: Pool;
  readonly #token: string;

  constructor({ url, ca, token }: Connection) {
    this.#token = token;
    this.#pool = new Pool(url, {
      connect: { ca, timeout: REQUEST_TIMEOUT_MS },
      allowH2: false,
      connections: CONNECTIONS,
      headersTimeout: REQUEST_TIMEOUT_MS,
      bodyTimeout: REQUEST_TIMEOUT_MS,
    });
  }

  /** Any request. Returns parsed JSON, or text; throws `ApiError` from status 400 up. */
  async request<T = unknown>(
    method: string,
    path: string,
    options: RequestOptions = {},
  ): Promise<T> {
    const response = await this.#pool.request({
      method,
      path: path + queryString(options.query),
      body: options.body === undefined ? undefined : JSON.stringify(options.body),
      // Without it, undici closes the connection after each DELETE that has a body.
      reset: false,
      headers: {
        authorization: `Bearer ${this.#token}`,
        'content-type': 'application/json',
        'user-agent': 'testkit',
        ...options.headers,
      },
    });
    const text = await response.body.text();
    const isJson = String(response.headers['content-type']).startsWith('application/json');
    const value: unknown = isJson && text !== '' ? JSON.parse(text) : text;
    if (response.statusCode < 400) return value as T;
    const { reason, message = text } = value as { reason?: string; message?: string };
    const code = response.statusCode;
    throw new ApiError(code, reason, `${method} ${path}: ${code} ${message}`);
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

function queryString(query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) search.set(key, String(value));
  }
  return search.size === 0 ? '' : `?${search.toString()}`;
}
