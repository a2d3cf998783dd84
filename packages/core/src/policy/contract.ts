// What an app implements for one policy, and what the core gives it to work with.
import type { Client } from '../client/client.ts';
import type { Clock } from '../clock.ts';
import type { View } from '../cache/informers.ts';
import type { Watch } from '../cache/watch.ts';
import type { Logger } from '../log.ts';
import type { KubeObject, ObjectRef } from '../objects/object.ts';
import type { WriteGuard } from './write-guard.ts';
import type { Attempt } from '../queue/controller.ts';
import type { LinkedSelection, Selection } from '../schema/selection.ts';
import type { Verdict } from './status/conditions.ts';
import type { KubeEvent } from './status/events.ts';
import type { Problem } from './status/problems.ts';
import type { Children } from './children.ts';
import type { Policy } from './policy.ts';
import type { Selected, SelectOptions } from './selected.ts';
import type { Need } from './watch-set.ts';

/**
 * How a reconcile ended. Its problems replace all that the key had. To be tried again, throw:
 * a missing right becomes `Ready=False, Forbidden`, a refusal the problem `Refused`, an outdated
 * write a quiet retry, and any other error that lasts the problem `Failing`.
 */
export type Outcome =
  | { readonly type: 'done'; readonly problems?: readonly Problem[] }
  | { readonly type: 'requeue'; readonly afterMs: number; readonly problems?: readonly Problem[] }
  /** No verdict yet: the key keeps its problems, and the first pass is not done. Bound the wait. */
  | { readonly type: 'waiting'; readonly afterMs: number };

/** One line of a diff. A value that is left out does not exist on that side. */
export interface FieldChange {
  readonly field: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

/** What would happen to one object. `keep` shows an object that would not be written. */
export interface PlannedAction {
  readonly action: 'create' | 'update' | 'delete' | 'keep';
  readonly object: ObjectRef;
  readonly changes?: readonly FieldChange[];
  /** Reasons and side effects, a line each. */
  readonly notes?: readonly string[];
  /** More for programs: only `-o json` shows it. */
  readonly details?: Readonly<Record<string, unknown>>;
}

export interface Preview {
  readonly actions: readonly PlannedAction[];
  readonly problems?: readonly Problem[];
}

/** The app's part of a policy's status. It is read often, so it should cost little. */
export interface StatusReport {
  /** Must match the `status` of the policy kind, and hold no clock readings. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly conditions?: readonly Verdict[];
  /** The message of `Ready=True`. In a dry run, each new one is also an Event. */
  readonly summary: string;
}

export interface RequestResult {
  readonly ok: boolean;
  readonly message: string;
}

/** Works on one generation of one policy. */
export interface PolicyController {
  /** Every key that may need work. Queued when work starts, and when a watch fails or heals. */
  keys(): Iterable<string>;
  /** Runs only on the leader, once the watches are ready. In a dry run, it must not write. */
  reconcile(key: string, attempt: Attempt): Promise<Outcome>;
  /** What `reconcile` would do, for `plan`. It may read, and never writes. */
  preview(key: string): Preview | Promise<Preview>;
  status(): StatusReport;
  /** The object that a key stands for, to name in a problem. Default: the policy. */
  objectOf?(key: string): ObjectRef | undefined;
  /** Lines for the end of `plan`, asked for after every key was previewed. */
  previewSummary?(): readonly string[];
  /** Carries out a command's request. After a crash or a throw it runs again, so make it idempotent. */
  request?(payload: unknown): Promise<RequestResult>;
}

/** All of it ends with `signal`: when the policy changes or goes, or the app stops. */
export interface PolicyContext<Spec> {
  readonly policy: Policy<Spec>;
  /** True for `spec.dryRun` and in commands. `client` then refuses every write. */
  readonly dryRun: boolean;
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly clock: Clock;
  /** Starts no write unless this process leads and this generation is current. */
  readonly client: Client;
  readonly writes: WriteGuard;
  /** A watch that the policy's readiness depends on. Default need: `required`. */
  watch<T extends KubeObject = KubeObject>(view: View, need?: Need): Watch<T>;
  select<T extends KubeObject = KubeObject>(
    selection: Selection,
    options: SelectOptions,
  ): Selected<T>;
  selectChildren<T extends KubeObject = KubeObject, P extends KubeObject = KubeObject>(
    selection: LinkedSelection,
    parents: Selected<P>,
    options: SelectOptions,
  ): Children<T, P>;
  /** Whether every watch is ready, on a standby too. */
  isSynced(): boolean;
  /** Resolves when that is so, or when the signal aborts. Call it after the last watch is made. */
  whenSynced(): Promise<void>;
  /** These three do nothing until work starts, since `keys()` is queued then. */
  enqueue(key: string): void;
  /** Runs the key within `ms`. The earliest request wins, and any run of the key fulfils it. */
  enqueueAfter(key: string, ms: number): void;
  enqueueAll(): void;
  /** Says that `status()` has changed outside a reconcile. */
  refreshStatus(): void;
  /** Records an Event, by default on the policy. Only for changes: a restart must repeat none. */
  event(event: Omit<KubeEvent, 'object'> & Partial<Pick<KubeEvent, 'object'>>): void;
}
