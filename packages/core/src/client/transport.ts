import { sleep, type Clock } from '../clock.ts';
import { ApiError, ConnectionError } from './api-error.ts';
import type { Endpoint } from './endpoint.ts';
import type { Reply } from './exchange.ts';
import { RoundTripper, type Request as HttpRequest, type RoundTripOptions } from './round-trip.ts';

const MOST_RETRIES = 10;
const LONGEST_RETRY_AFTER_MS = 60_000;

export type Request = HttpRequest;
export type TransportOptions = RoundTripOptions;

/** Requests to one API server, with the retries that the server asks for. */
export class Transport {
  readonly #http: RoundTripper;
  readonly #clock: Clock;

  constructor(endpoint: Endpoint, options: TransportOptions) {
    this.#http = new RoundTripper(endpoint, options);
    this.#clock = options.clock;
  }

  /** Gives the parsed reply, or undefined if a sink took it. */
  async send(request: Request): Promise<unknown> {
    for (let retries = 0; ; retries++) {
      const reply = await this.#http.send(request);
      if (reply.code >= 200 && reply.code < 300)
        return request.sink ? undefined : this.#parse(reply);
      const error = ApiError.fromBody(reply.code, reply.body);
      const delay = retryDelay(reply, error);
      if (delay === undefined || retries >= MOST_RETRIES) throw error;
      await sleep(this.#clock, delay, request.signal);
    }
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  #parse(reply: Reply): unknown {
    try {
      return JSON.parse(reply.body);
    } catch {
      throw new ConnectionError(this.#http.origin, 'its reply is not JSON');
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
