// What an app tells the core about itself, and what it gets in return.
import type { Command, Option } from 'commander';
import type { Client } from '../client/client.ts';
import type { Clock } from '../clock.ts';
import type { Informers } from '../cache/informers.ts';
import type { Logger } from '../log.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { PlannedAction, PolicyContext, PolicyController } from '../policy/contract.ts';
import type { Policy, PolicyDirectory } from '../policy/policy.ts';
import type { Controller, ControllerOptions } from '../queue/controller.ts';
import type { Access } from './rbac/access.ts';
import type { CustomResourceDefinition } from '../schema/crd.ts';
import type { CommonSpec, PolicyKind } from '../schema/policy-kind.ts';
import type { EventRecorder } from '../policy/status/events.ts';
import type { Cli, Connection } from './connection.ts';
import type { Flags } from './flags.ts';

export interface AppDefinition<
  Spec extends CommonSpec,
  C extends PolicyController = PolicyController,
> {
  /** Also the command, the field manager and the default name of the Lease. */
  readonly name: string;
  readonly version: string;
  readonly description: string;
  readonly policy: PolicyKind<Spec>;
  /** The CRDs of what the app stores. Each must be installed for it to start. */
  readonly crds?: () => readonly CustomResourceDefinition[];
  /** The app's own flags. Each is also read from `TRUEUP_<FLAG>`. */
  readonly options?: () => readonly Option[];
  readonly finalizer?: Finalizer<Spec>;
  /** Its controllers take requests from commands, so it must be able to patch its policies. */
  readonly takesRequests?: boolean;
  /** What one policy does depends on the others, so `plan` opens the live ones beside those given. */
  readonly policiesInteract?: boolean;
  /** The rights that these policies need, beyond the policies themselves, the Lease and their Events. */
  access(policies: readonly Policy<Spec>[], flags: Flags): readonly Access[];
  /** Runs once, on every replica, when all policies are known. It must not write: use a task. */
  start(context: AppContext<Spec>): App<Spec, C> | Promise<App<Spec, C>>;
  /** Removes what would get in the way once the app is gone. Gives a line for each thing removed. */
  cleanup?(connection: Connection): Promise<readonly string[]>;
  commands?(cli: Cli<Spec, C>): readonly Command[];
}

/**
 * A policy that wants the finalizer gets it before its first write. Once deleted, it is opened
 * again with `deleting` set, and let go when every key is done. One that is suspended, in dry
 * run or invalid is let go at once.
 */
export interface Finalizer<Spec> {
  readonly name: string;
  isWanted(spec: Spec): boolean;
}

export interface App<Spec, C extends PolicyController = PolicyController> {
  /**
   * Opens one generation of a valid policy that is not suspended, on standbys too. It makes
   * watches and must not write. If it throws, the policy is not Ready and it is called again.
   */
  open(context: PolicyContext<Spec>): C | Promise<C>;
  /** For `plan`: what a run would do about a suspended policy. Default: nothing. */
  previewSuspended?(policy: Policy<Spec>): Promise<readonly PlannedAction[]>;
  /** For `/readyz`, beside the policy watch. Default true. */
  isReady?(): boolean;
}

/** Work that belongs to no running policy, such as clearing up after one that has gone. */
export interface TaskOptions extends Pick<ControllerOptions, 'reconcile' | 'concurrency'> {
  /** Queued when this process becomes leader. Until then, `enqueue` does nothing. */
  readonly keys: () => Iterable<string>;
}

export type Task = Pick<Controller, 'enqueue' | 'enqueueAfter'>;

export interface AppContext<Spec> {
  /** Under `inspect`, as in `plan`, nothing can be written, watches only list and tasks never run. */
  readonly mode: 'run' | 'inspect';
  readonly flags: Flags;
  /** Aborts when the app has stopped. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly clock: Clock;
  /** Starts no write unless this process leads. */
  readonly client: Client;
  readonly informers: Informers;
  readonly events: Pick<EventRecorder, 'record'>;
  /** Names get the prefix `trueup_<app>_`. */
  readonly metrics: Metrics;
  readonly policies: PolicyDirectory<Spec>;
  isLeading(): boolean;
  task(options: TaskOptions): Task;
}
