import { onAbort } from '../../signals.ts';
import { RemoteCluster, type SecretKey } from './cluster.ts';
import type { RemoteContext } from './connection.ts';

interface Shared {
  readonly cluster: RemoteCluster;
  readonly life: AbortController;
  users: number;
}

/** The remote clusters of all policies. Each is opened on first need and closed after the last. */
export class RemoteClusters {
  readonly #open = new Map<string, Shared>();

  /** The cluster of a Secret, until `signal` aborts. The Secret is read as its first user reads it. */
  use(context: RemoteContext, secret: SecretKey, signal: AbortSignal): RemoteCluster {
    const id = `${secret.namespace}/${secret.name}/${secret.key}`;
    const life = new AbortController();
    const shared = this.#open.get(id) ?? {
      cluster: new RemoteCluster(context, secret, life.signal),
      life,
      users: 0,
    };
    this.#open.set(id, shared);
    shared.users++;
    onAbort(signal, () => {
      if (--shared.users > 0) return;
      this.#open.delete(id);
      shared.life.abort();
    });
    return shared.cluster;
  }
}
