import { onAbort } from '@trueup/core';
import { RemoteCluster, type SecretKey } from './cluster.ts';
import type { RemoteContext } from './connection.ts';

interface Shared {
  readonly cluster: RemoteCluster;
  readonly life: AbortController;
  users: number;
}

/** The remote clusters of all policies. Each is opened on first need and closed after the last. */
export class RemoteClusters {
  readonly #context: RemoteContext;
  readonly #open = new Map<string, Shared>();

  constructor(context: RemoteContext) {
    this.#context = context;
  }

  /** The cluster of a Secret, until `signal` aborts. */
  use(secret: SecretKey, signal: AbortSignal): RemoteCluster {
    const id = `${secret.namespace}/${secret.name}/${secret.key}`;
    const shared = this.#open.get(id) ?? this.#start(secret);
    this.#open.set(id, shared);
    shared.users++;
    onAbort(signal, () => {
      if (--shared.users > 0) return;
      this.#open.delete(id);
      shared.life.abort();
    });
    return shared.cluster;
  }

  #start(secret: SecretKey): Shared {
    const life = new AbortController();
    return { cluster: new RemoteCluster(this.#context, secret, life.signal), life, users: 0 };
  }
}
