import { Client } from '../client/client.ts';
import type { Endpoint } from '../client/endpoint.ts';
import { loadEndpoint } from '../client/kubeconfig.ts';
import { systemClock, type Clock } from '../clock.ts';
import { UsageError } from '../errors.ts';
import { createLogger, type Logger } from '../log.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { PolicyController } from '../policy/contract.ts';
import type { KnownPolicy } from '../policy/policy.ts';
import { isObjectName } from '../schema/names.ts';
import type { CommonSpec } from '../schema/policy-kind.ts';
import { palette, printable } from '../terminal.ts';
import type { AppDefinition } from './definition.ts';
import type { Flags } from './flags.ts';
import { inspectPolicies, listPolicies, type Inspected } from './inspect.ts';
import { Progress } from './progress.ts';

/** A command's way to the cluster. */
export interface Connection {
  readonly client: Client;
  readonly flags: Flags;
  /** The kubeconfig's namespace, for when `-n` is not given. */
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly clock: Clock;
  readonly progress: Progress;
}

/** What a command can ask for. No kubeconfig is loaded until it does. */
export class Cli<Spec extends CommonSpec, C extends PolicyController = PolicyController> {
  readonly definition: AppDefinition<Spec, C>;
  readonly flags: () => Flags;
  #connection: Connection | undefined;

  constructor(definition: AppDefinition<Spec, C>, flags: () => Flags) {
    this.definition = definition;
    this.flags = flags;
  }

  connect(): Connection {
    if (this.#connection) return this.#connection;
    const { name, version } = this.definition;
    const flags = this.flags();
    const endpoint = loadEndpoint(flags);
    const isVerbose = flags.logLevel === 'debug' || flags.logLevel === 'trace';
    const progress = new Progress(process.stderr, systemClock);
    const credentials: Endpoint['credentials'] = (rejected) =>
      progress.pausedFor(() => endpoint.credentials(rejected));
    const { yellow } = palette(process.stderr, process.env);
    this.#connection = {
      flags,
      client: Client.connect(
        { ...endpoint, credentials },
        {
          fieldManager: `${name}-cli`,
          userAgent: `${name}-cli/${version}`,
          onWarning: (text) => progress.print(`${yellow('Warning:')} ${printable(text)}`),
        },
      ),
      namespace: endpoint.namespace,
      signal: new AbortController().signal,
      // A command says in its own words what went wrong.
      log: createLogger(isVerbose ? flags.logLevel : 'silent'),
      clock: systemClock,
      progress,
    };
    return this.#connection;
  }

  /** The policies in the cluster. None if their CRD is not installed. */
  livePolicies(): Promise<KnownPolicy<Spec>[]> {
    return listPolicies(this.connect(), this.definition.policy);
  }

  /** Opens policies on a snapshot of the cluster, with no way to write. */
  inspect(policies: readonly KnownPolicy<Spec>[]): Promise<Inspected<Spec, C>[]> {
    return inspectPolicies(this.definition, this.connect(), policies);
  }

  /** Reads `KIND/NAME` as kubectl does: a kind, a plural or a short name, perhaps with its group. */
  async resolve(typed: string, namespace: string | undefined): Promise<ObjectRef> {
    const [kind, name, ...rest] = typed.split('/');
    if (!kind || name === undefined || !isObjectName(name) || rest.length > 0) {
      throw new UsageError(`${JSON.stringify(typed)} is not KIND/NAME, such as pod/web-0`);
    }
    const connection = this.connect();
    const found = await connection.client.discovery.search(kind);
    const [resource] = found;
    if (!resource)
      throw new UsageError(
        `the cluster has no kind called ${JSON.stringify(kind)}; kubectl api-resources lists them`,
      );
    if (found.length > 1 && resource.group !== '' && resource.group.includes('.')) {
      throw new UsageError(
        `${kind} is ambiguous; use one of ${found.map((one) => `${one.plural}.${one.group}`).join(', ')}`,
      );
    }
    const home = resource.namespaced ? (namespace ?? connection.namespace) : undefined;
    return { apiVersion: resource.apiVersion, kind: resource.kind, namespace: home, name };
  }
}
