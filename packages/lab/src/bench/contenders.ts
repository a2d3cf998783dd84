import { fileURLToPath } from 'node:url';
import { Child, startApp, until, type App, type AppName, type Cluster } from '@trueup/testkit';

/** For both sides. It is also the apps' default. */
export const WORKERS = 16;

/** Starts the processes that are measured, and notices when one fails. */
export class Contenders {
  readonly #cluster: Cluster;
  readonly #crash = Promise.withResolvers<never>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.crash.catch(() => undefined);
  }

  /** Rejects, with its last output, when a contender fails. */
  get crash(): Promise<never> {
    return this.#crash.promise;
  }

  /** A fresh process of the built bundle, with every other default left as it is. */
  async startApp(name: AppName, flags: readonly string[] = []): Promise<App> {
    const args = [`--concurrency=${WORKERS}`, ...flags];
    return this.#supervise(await startApp(name, { cluster: this.#cluster, args }));
  }

  /** One of kube-controller-manager's controllers, with no rate limit to speak of. */
  async startPeer(controller: string, workersFlag: string): Promise<Child> {
    const flags = [`--${workersFlag}=${WORKERS}`, '--kube-api-qps=5000', '--kube-api-burst=5000'];
    return this.#supervise(await this.#cluster.startControllers([controller], flags));
  }

  /** A program of `bare/`, on Node's defaults and with no library. */
  async startBare(name: 'collect' | 'labels' | 'watch', args: readonly string[]): Promise<Child> {
    const { url, ca, token } = this.#cluster.user('admin');
    const program = fileURLToPath(new URL(`bare/${name}.ts`, import.meta.url));
    const caFile = this.#cluster.scratch.write('ca.pem', ca);
    const child = new Child(process.execPath, [program, url, caFile, token, ...args]);
    await until(`${program} is ready`, () => child.stdout.includes('ready'), {
      signal: child.gone,
    });
    return this.#supervise(child);
  }

  /** The benchmark itself ends a process with SIGKILL, or with a SIGTERM that leads to code 0. */
  #supervise<C extends Child>(child: C): C {
    void child.exited.then(({ code, signal }) => {
      if (code !== 0 && signal !== 'SIGKILL') this.#crash.reject(child.gone.reason);
    });
    return child;
  }
}
