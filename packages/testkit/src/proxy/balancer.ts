import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import type { AddressInfo, Socket } from 'node:net';
import type { Cluster } from '../cluster/cluster.ts';
import type { Identity } from '../cluster/identity.ts';
import { kubeconfigText } from '../cluster/kubeconfig.ts';
import { LOOPBACK } from '../process/ports.ts';

export interface BalancerOptions {
  cluster: Cluster;
  user: string | Identity;
  /** A connection that carries nothing for this long is cut. */
  idleMs: number;
}

export interface Balancer {
  /** The path of a kubeconfig that leads through the balancer. */
  readonly kubeconfig: string;
  readonly kubeconfigText: string;
  /** How many idle connections it has cut. */
  readonly cuts: number;
}

/** Starts a TCP load balancer with an idle timeout, on loopback. It ends with the cluster. */
export async function startBalancer({ cluster, user, idleMs }: BalancerOptions): Promise<Balancer> {
  const sockets = new Set<Socket>();
  const server = createServer((front) => {
    const back = connect(Number(new URL(cluster.url).port), LOOPBACK);
    for (const [from, to] of [
      [front, back],
      [back, front],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on('error', () => {}).pipe(to);
      from.once('close', () => {
        sockets.delete(from);
        to.destroySoon();
      });
    }
    front.setTimeout(idleMs, () => {
      balancer.cuts++;
      front.destroy();
    });
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  cluster.onStop(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as AddressInfo;
  const { ca, token } = typeof user === 'string' ? cluster.user(user) : user;
  const text = kubeconfigText({ url: `https://${LOOPBACK}:${port}`, ca, token });
  const kubeconfig = cluster.scratch.write(`balancer-${port}.kubeconfig`, text);
  const balancer = { kubeconfig, kubeconfigText: text, cuts: 0 };
  return balancer;
}
