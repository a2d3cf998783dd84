import { FencedError, isRefusal, isStale, missingRight } from '../client/api-error.ts';
import { messageOf } from '../errors.ts';
import type { ObjectRef } from '../objects/object.ts';
import { BLOCKED_RETRY_MS } from '../patch/write-guard.ts';
import {
  Controller,
  type Attempt,
  type ControllerOptions,
  type Result,
} from '../queue/controller.ts';
import type { Clock } from '../clock.ts';
import { ProblemBook, type Problem } from '../status/problems.ts';
import type { PolicyController } from './contract.ts';
import { Denials } from './denials.ts';

/** After this many failures in a row, about 0.6 s, an error becomes a problem. */
const FAILURES_BEFORE_A_PROBLEM = 7;
/** Outdated writes are normal, so they get about 10 s. */
const STALE_WRITES_BEFORE_A_PROBLEM = 11;
const DONE: Result = { type: 'done' };

export interface WorkOptions extends Pick<ControllerOptions, 'log' | 'concurrency' | 'observer'> {
  readonly clock: Clock;
  readonly controller: PolicyController;
  /** What a problem is about if the controller names no object. */
  readonly policy: ObjectRef;
  readonly onChange: () => void;
}

/** Runs one policy's keys, and turns what each run gives or throws into problems and readiness. */
export class Work {
  readonly problems = new ProblemBook();
  readonly denials: Denials;
  readonly queue: Controller;
  readonly #options: WorkOptions;
  readonly #firstPass: Set<string>;

  constructor(options: WorkOptions) {
    this.#options = options;
    this.queue = new Controller({
      ...options,
      reconcile: (key, attempt) => this.#run(key, attempt),
      onIdle: options.onChange,
    });
    this.denials = new Denials(options.clock, (key) => this.queue.enqueue(key, 'backlog'));
    this.#firstPass = new Set(options.controller.keys());
    for (const key of this.#firstPass) this.queue.enqueue(key, 'backlog');
  }

  /** Whether each key that there was at the start has had a verdict. */
  get isFirstPassDone(): boolean {
    return this.#firstPass.size === 0;
  }

  /** Whether nothing is left that another try could change. */
  get isFinished(): boolean {
    return this.isFirstPassDone && this.queue.isSettled && this.denials.first === undefined;
  }

  enqueueAll(): void {
    for (const key of this.#options.controller.keys()) this.queue.enqueue(key, 'backlog');
    for (const key of this.problems.keys()) this.queue.enqueue(key, 'backlog');
  }

  async stop(): Promise<void> {
    await this.queue.stop();
    this.denials.close();
  }

  async #run(key: string, attempt: Attempt): Promise<Result> {
    try {
      const outcome = await this.#options.controller.reconcile(key, attempt);
      if (outcome.type !== 'waiting') this.#settle(key, outcome.problems ?? []);
      return outcome;
    } catch (error) {
      return this.#recover(key, error, attempt);
    } finally {
      this.#options.onChange();
    }
  }

  #recover(key: string, error: unknown, attempt: Attempt): Result {
    const right = missingRight(error);
    if (right !== undefined) {
      if (this.denials.first === undefined)
        attempt.log.warn({ cause: right }, 'a right is missing');
      this.denials.record(key, right);
      this.#firstPass.delete(key);
      return DONE;
    }
    if (isRefusal(error)) {
      this.#settle(key, [this.#problem(key, 'Refused', error)]);
      return { type: 'requeue', afterMs: BLOCKED_RETRY_MS };
    }
    const patience = isStale(error) ? STALE_WRITES_BEFORE_A_PROBLEM : FAILURES_BEFORE_A_PROBLEM;
    if (attempt.failures >= patience && !(error instanceof FencedError))
      this.#settle(key, [this.#problem(key, 'Failing', error)]);
    throw error;
  }

  #settle(key: string, problems: readonly Problem[]): void {
    this.problems.set(key, problems);
    this.denials.record(key, undefined);
    this.#firstPass.delete(key);
  }

  #problem(key: string, reason: string, error: unknown): Problem {
    const { controller, policy } = this.#options;
    return { object: controller.objectOf?.(key) ?? policy, reason, message: messageOf(error) };
  }
}
