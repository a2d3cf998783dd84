import { isDeepStrictEqual } from 'node:util';
import { settlesWithin, type Clock } from '../clock.ts';
import { Failure } from '../errors.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { Pools } from './pools.ts';

/** Token, CA and client certificate are all read again this often. */
const CREDENTIALS_LIFE_MS = 60_000;
/** Long enough for a person to log in with a browser. */
const CREDENTIALS_DEADLINE_MS = 15 * 60_000;
/** A slow plugin must not cost the Lease, so after this long requests go on with what they had. */
const REFRESH_PATIENCE_MS = 1000;

export interface Access {
  readonly pools: Pools;
  readonly credentials: Credentials;
}

/** One cluster's connection pool, and the fresh credentials that go with it. */
export class Connections {
  readonly #endpoint: Endpoint;
  readonly #clock: Clock;
  readonly #open = new Set<Pools>();
  #access: Access | undefined;
  #freshUntil = -Infinity;
  #reading: Promise<Access> | undefined;
  #refreshing: Promise<Access> | undefined;
  #closed = false;

  constructor(endpoint: Endpoint, clock: Clock) {
    this.#endpoint = endpoint;
    this.#clock = clock;
  }

  /** What to send with. Pass the last result as `rejected` after a 401. */
  access(rejected?: Access): Access | Promise<Access> {
    const current = this.#access;
    const isFresh = this.#clock.now() < this.#freshUntil;
    if (current && isFresh && current !== rejected) return current;
    this.#reading ??= this.#read(rejected !== undefined).finally(() => {
      this.#reading = this.#refreshing = undefined;
    });
    if (!current || current === rejected) return this.#reading;
    const latest = (): Access => this.#access ?? current;
    this.#refreshing ??= settlesWithin(this.#clock, REFRESH_PATIENCE_MS, this.#reading).then(
      latest,
      latest,
    );
    return this.#refreshing;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((pools) => pools.destroy()));
  }

  async #read(rejected: boolean): Promise<Access> {
    const reading = this.#endpoint.credentials(rejected);
    let lifeMs = CREDENTIALS_LIFE_MS;
    try {
      if (!(await settlesWithin(this.#clock, CREDENTIALS_DEADLINE_MS, reading))) {
        throw new Failure('the credential plugin did not answer within 15 minutes');
      }
      const credentials = await reading;
      this.#access = { credentials, pools: this.#poolsFor(credentials.tls) };
      if (credentials.expiresAt)
        lifeMs = Math.min(lifeMs, credentials.expiresAt.getTime() - this.#clock.date().getTime());
    } catch (error) {
      // A file may be missing for a moment while it is rotated, and the last token still works.
      if (!this.#access || rejected) throw error;
    }
    this.#freshUntil = this.#clock.now() + lifeMs;
    return this.#access;
  }

  #poolsFor(tls: Credentials['tls']): Pools {
    if (this.#closed) throw new Failure('the connection is closed');
    const old = this.#access;
    if (old && isDeepStrictEqual(old.credentials.tls, tls)) return old.pools;
    const pools = new Pools(this.#endpoint, tls);
    this.#open.add(pools);
    void old?.pools.close().then(() => this.#open.delete(old.pools));
    return pools;
  }
}
