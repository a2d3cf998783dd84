import { onAbort } from '@trueup/core';
import { Informers } from '@trueup/core/cache';
import { Client, type Credentials, type Endpoint } from '@trueup/core/client';
import type { PolicyContext } from '@trueup/core/policy';

export type RemoteContext = Pick<PolicyContext<unknown>, 'client' | 'clock' | 'log' | 'mode'>;

/** One pool and its informers, made from one kubeconfig. It closes after its last user. */
export class Connection {
  readonly type = 'open';
  readonly endpoint: Endpoint;
  readonly client: Client;
  readonly informers: Informers;
  #users = 0;

  /** `renew` gives the credentials to try after a 401. */
  constructor(context: RemoteContext, endpoint: Endpoint, renew: () => Promise<Credentials>) {
    const { client: local, clock, log, mode } = context;
    this.endpoint = endpoint;
    this.client = Client.connect(
      {
        server: endpoint.server,
        credentials: (rejected) => (rejected ? renew() : endpoint.credentials(false)),
      },
      { fieldManager: local.fieldManager, clock },
    ).fenced(() => 'remote clusters are only read');
    // Informers would log the server's own words.
    const silent = log.child({}, { level: 'silent' });
    const listOnly = mode === 'inspect';
    this.informers = new Informers({ reader: this.client, log: silent, clock, listOnly });
  }

  keepOpen(signal: AbortSignal): void {
    this.#users++;
    onAbort(signal, () => {
      if (--this.#users > 0) return;
      this.informers.close();
      void this.client.close();
    });
  }
}
