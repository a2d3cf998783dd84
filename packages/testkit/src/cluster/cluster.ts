import { randomBytes, randomUUID } from 'node:crypto';
import { Api } from '../api/api.ts';
import type { Manifest } from '../api/objects.ts';
import { APP_NAMES, SYSTEM_NAMESPACE } from '../app/names.ts';
import { until } from '../eventually.ts';
import type { Child } from '../process/child.ts';
import { outputOf, run } from '../process/run.ts';
import type { RunOptions, RunResult } from '../process/run.ts';
import { createScratch } from '../process/scratch.ts';
import { untilServing } from '../process/serve.ts';
import { ApiServer } from './api-server.ts';
import { Audit } from './audit.ts';
import { Etcd } from './etcd.ts';
import { grant, requestToken } from './identity.ts';
import type { Grant, Identity, User } from './identity.ts';
import { kubeconfigText } from './kubeconfig.ts';
import { auditFlags, identityFlags, programPath, spawnServer } from './programs.ts';
import type { ApiServerOptions } from './programs.ts';

const ADMIN = 'admin';
const CONTROLLER_MANAGER = 'kube-controller-manager';
const SPARE_USERS = ['user-1', 'user-2', 'user-3', 'user-4', 'user-5', 'user-6'];

export interface ClusterOptions extends ApiServerOptions {
  /** Starts kube-controller-manager with these, such as `garbage-collector-controller`. */
  controllers?: readonly string[];
  /** Default true. */
  audit?: boolean;
  /** Records what each write sent. Default false. */
  auditBodies?: boolean;
  /** More names for `user()`. */
  users?: readonly string[];
}

/** Starts etcd and kube-apiserver on loopback. Nothing of them outlives this process. */
export const startCluster = (options: ClusterOptions = {}): Promise<Cluster> =>
  Cluster.start(options);

export class Cluster implements AsyncDisposable {
  /** A folder for a test's own files too. It goes with the cluster. */
  readonly scratch = createScratch();
  readonly #cleanup = new AsyncDisposableStack();
  readonly #tokens: Map<string, string>;
  readonly #users = new Map<string, Identity>();
  #etcd!: Etcd;
  #apiServer!: ApiServer;
  #audit: Audit | undefined;

  private constructor(users: readonly string[]) {
    const names = [ADMIN, CONTROLLER_MANAGER, ...APP_NAMES, ...SPARE_USERS, ...users];
    this.#tokens = new Map(names.map((name) => [name, randomBytes(16).toString('hex')]));
    this.#cleanup.use(this.scratch);
  }

  static async start(options: ClusterOptions): Promise<Cluster> {
    const cluster = new Cluster(options.users ?? []);
    try {
      await cluster.#boot(options);
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  get apiServer(): ApiServer {
    return this.#apiServer;
  }

  get url(): string {
    return this.#apiServer.url;
  }

  /** The administrator's client. */
  get api(): Api {
    return this.user(ADMIN).api;
  }

  /** The path of the administrator's kubeconfig. */
  get kubeconfig(): string {
    return this.user(ADMIN).kubeconfig;
  }

  get audit(): Audit {
    if (!this.#audit) throw new Error('This cluster was started with audit: false');
    return this.#audit;
  }

  /** A user with every right: `admin`, an app's name, `user-1` to `user-6`, or one of `users`. */
  user(username: string): Identity {
    const identity = this.#users.get(username) ?? this.#identity(username, this.#token(username));
    this.#users.set(username, identity);
    return identity;
  }

  /** A ServiceAccount with a new token, and no rights until `grant` gives it some. */
  async serviceAccount(name: string, namespace = SYSTEM_NAMESPACE): Promise<Identity> {
    const token = await requestToken(this.api, name, namespace);
    return this.#identity(`system:serviceaccount:${namespace}:${name}`, token);
  }

  /** Binds a user to the Roles and ClusterRoles in YAML text, and waits until they are in force. */
  grant(user: User, roles: string | Manifest[]): Promise<Grant> {
    return grant(this.api, user, roles);
  }

  /** Runs kubectl as the administrator. A failure is a result. */
  tryKubectl(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const env = { KUBECONFIG: this.kubeconfig, ...options.env };
    return run(programPath('kubectl', this.#apiServer.binDir), args, { ...options, env });
  }

  /** Runs kubectl as the administrator and returns its output. A failure throws. */
  async kubectl(args: readonly string[], options?: RunOptions): Promise<string> {
    return outputOf(`kubectl ${args.join(' ')}`, await this.tryKubectl(args, options));
  }

  /** Starts kube-controller-manager, as the user of that name, and waits until it runs. */
  async startControllers(
    controllers: readonly string[],
    flags: readonly string[] = [],
  ): Promise<Child> {
    const args = [
      `--kubeconfig=${this.user(CONTROLLER_MANAGER).kubeconfig}`,
      `--controllers=${controllers.join(',')}`,
      '--leader-elect=false',
      '--secure-port=0',
      ...flags,
    ];
    const child = spawnServer(CONTROLLER_MANAGER, args, this.scratch, this.#apiServer.binDir);
    this.#cleanup.use(child);
    const started = () => /Started controller|Caches are synced/.test(child.output);
    await untilServing(child, () => until('a controller starts', started, { timeoutMs: 0 }));
    return child;
  }

  /** A backup of etcd as it is now, for `restore`. */
  snapshot(): string {
    return this.#etcd.snapshot();
  }

  /** Stops the API server, restores etcd with no revision bump, and starts the server again. */
  async restore(snapshot: string): Promise<void> {
    await this.#apiServer.stop();
    await this.#etcd.restore(snapshot);
    await this.#apiServer.start();
  }

  /** etcd's current revision. */
  async revision(): Promise<number> {
    const list = await this.api.request('GET', '/api/v1/namespaces', { query: { limit: '1' } });
    return Number((list as Manifest).metadata.resourceVersion);
  }

  /** Writes to the Namespace `kube-public` until etcd's revision is past this one. */
  async advanceRevision(past: number): Promise<void> {
    const ref = { apiVersion: 'v1', kind: 'Namespace', name: 'kube-public' };
    for (let revision = 0; revision <= past;) {
      const annotations = { 'testkit.example/write': randomUUID() };
      const written = await this.api.patch(ref, { metadata: { annotations } });
      revision = Number(written.metadata.resourceVersion);
    }
  }

  /** Runs `cleanup` when the cluster stops, latest first. */
  onStop(cleanup: () => unknown): void {
    this.#cleanup.defer(async () => {
      await cleanup();
    });
  }

  /** Ends the cluster and whatever was started for it. Safe to call twice. */
  stop(): Promise<void> {
    return this.#cleanup.disposeAsync();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #boot(options: ClusterOptions): Promise<void> {
    const { scratch } = this;
    this.#etcd = this.#cleanup.use(new Etcd(scratch, options.binDir));
    await this.#etcd.start();

    const flags = identityFlags(scratch, this.#tokens);
    if (options.audit ?? true) {
      const path = scratch.write('audit.log', '');
      flags.push(...auditFlags(scratch, path, options.auditBodies ?? false));
      this.#audit = new Audit(path);
    }
    const setup = { scratch, etcdUrl: this.#etcd.url, adminToken: this.#token(ADMIN), flags };
    this.#apiServer = new ApiServer(setup, options);
    this.onStop(() => this.#apiServer.stop());
    await this.#apiServer.start();
    if (options.controllers?.length) await this.startControllers(options.controllers);
  }

  #token(username: string): string {
    const token = this.#tokens.get(username);
    if (token) return token;
    throw new Error(`There is no user ${username}: add it to the users option of startCluster`);
  }

  #identity(username: string, token: string): Identity {
    const connection = { url: this.url, ca: this.#apiServer.certificate, token };
    const text = kubeconfigText(connection);
    const api = new Api(connection);
    this.onStop(() => api.close());
    const kubeconfig = this.scratch.write(`kubeconfig-${randomUUID().slice(0, 8)}`, text);
    return { ...connection, username, kubeconfig, kubeconfigText: text, api };
  }
}
