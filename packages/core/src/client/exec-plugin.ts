import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { messageOf } from '../errors.ts';
import { fieldAt } from '../objects/fields.ts';
import type { Cluster, Exec } from './kubeconfig-schema.ts';

const API_VERSION = 'client.authentication.k8s.io/v1';
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';
/** With no terminal, nobody is logging in, and a plugin that takes longer is stuck. */
const UNATTENDED_DEADLINE_MS = 60_000;

const statusSchema = z.object({
  token: z.string().nullish(),
  clientCertificateData: z.string().nullish(),
  clientKeyData: z.string().nullish(),
  expirationTimestamp: z.string().nullish(),
});

/** What a plugin or a provider gives. */
export interface Login {
  readonly token?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly expiresAt?: Date | undefined;
}

/** A kubeconfig's credential plugin. It runs again only once its login expires or is rejected. */
export class ExecPlugin {
  readonly #exec: Exec;
  readonly #cluster: Cluster;
  readonly #env: NodeJS.ProcessEnv;
  #login: Login | undefined;

  constructor(exec: Exec, cluster: Cluster, env: NodeJS.ProcessEnv) {
    this.#exec = exec;
    this.#cluster = cluster;
    this.#env = env;
  }

  /** `ca` is the cluster's own, for a plugin that asks to be told of the cluster. */
  async login(rejected: boolean, ca: string | undefined): Promise<Login> {
    const hasExpired = (this.#login?.expiresAt?.getTime() ?? Infinity) <= Date.now();
    if (rejected || hasExpired) this.#login = undefined;
    this.#login ??= parseLogin(await this.#run(ca));
    return this.#login;
  }

  async #run(ca: string | undefined): Promise<string> {
    const { apiVersion = API_VERSION, provideClusterInfo, interactiveMode, env } = this.#exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error(
        'the exec plugin has interactiveMode Always, and standard input is not a terminal',
      );
    const cluster = provideClusterInfo ? clusterInfo(this.#cluster, ca) : undefined;
    const info = { kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } };
    return outputOf(this.#exec, interactive, {
      ...process.env,
      ...this.#env,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value ?? ''])),
      KUBERNETES_EXEC_INFO: JSON.stringify(info),
    });
  }
}

function clusterInfo(cluster: Cluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

async function outputOf(exec: Exec, interactive: boolean, env: NodeJS.ProcessEnv): Promise<string> {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn(exec.command, exec.args, {
    env,
    // A child that inherits a pipe makes it blocking, for this process too.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', isatty(2) ? 'inherit' : 'pipe'],
  });
  child.stderr?.on('data', (chunk: Buffer) => process.stderr.write(chunk));
  const signal = interactive || isatty(2) ? undefined : AbortSignal.timeout(UNATTENDED_DEADLINE_MS);
  const stop = (): void => void child.kill('SIGKILL');
  process.once('exit', stop);
  try {
    // Not 'close': a browser or an agent that the plugin has started may keep standard error open.
    const ending = Promise.all([child.stdout ? text(child.stdout) : '', once(child, 'exit')]);
    const [output] = await (signal ? Promise.race([ending, rejection(signal)]) : ending);
    if (child.exitCode === 0) return output;
    throw new Error(child.signalCode ? `got ${child.signalCode}` : `exited with ${child.exitCode}`);
  } catch (error) {
    stop();
    throw new Error(`the exec plugin ${exec.command} ${describeFailure(exec, error)}`, {
      cause: error,
    });
  } finally {
    process.off('exit', stop);
  }
}

async function rejection(deadline: AbortSignal): Promise<never> {
  await once(deadline, 'abort');
  throw new Error('did not answer within a minute');
}

function describeFailure({ installHint }: Exec, error: unknown): string {
  const code = error instanceof Error && 'code' in error ? String(error.code) : undefined;
  if (code === undefined) return messageOf(error);
  if (code !== 'ENOENT') return `cannot be run (${code})`;
  return `is not installed${installHint ? `. ${installHint.trim().replace(/\s+/g, ' ')}` : ''}`;
}

/** No error quotes the output, which may hold credentials. */
function parseLogin(output: string): Login {
  let credential: unknown;
  try {
    credential = JSON.parse(output);
  } catch {
    throw new Error('the exec plugin did not print JSON');
  }
  const status = statusSchema.safeParse(fieldAt(credential, ['status'])).data;
  const token = status?.token || undefined;
  const cert = status?.clientCertificateData || undefined;
  const key = status?.clientKeyData || undefined;
  if (!cert !== !key) throw new Error('the exec plugin gave only one of a certificate and its key');
  if (!token && !cert) throw new Error('the exec plugin gave no token and no certificate');
  const expiresAt = status?.expirationTimestamp ? new Date(status.expirationTimestamp) : undefined;
  if (Number.isNaN(expiresAt?.getTime()))
    throw new Error('the exec plugin gave an expirationTimestamp that is not a time');
  return { token, cert, key, expiresAt };
}
