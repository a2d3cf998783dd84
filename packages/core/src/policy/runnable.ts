// What stands between a reconciler and the workers that run its keys.
import type { ObjectRef } from '../objects/object.ts';
import type { Attempt } from '../queue/controller.ts';
import type { Preview } from './planned-action.ts';
import type { Problem } from './status/problems.ts';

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

export interface Workers {
  readonly isSettled: boolean;
  enqueue(key: string): void;
  enqueueAfter(key: string, ms: number): void;
  enqueueAll(): void;
}

/** Has keys for workers to run, or for the `plan` command to preview. */
export interface Runnable {
  readonly name: string;
  readonly concurrency?: number | undefined;
  keys(): Iterable<string>;
  objectOf(key: string): ObjectRef | undefined;
  reconcile(key: string, attempt: Attempt): Promise<Outcome>;
  preview(key: string): Preview | Promise<Preview>;
  /** Work has started, on these workers. */
  attach(workers: Workers): void;
  /** Resolves when nothing that its runs began is under way. */
  drained?(): Promise<void>;
}
