import { isDeepStrictEqual } from 'node:util';
import type { Informers } from '../cache/informers.ts';
import type { Watch } from '../cache/watch.ts';
import type { PolicyHealth } from '../metrics/runtime-metrics.ts';
import {
  Controller,
  type Attempt,
  type ControllerObserver,
  type Result,
} from '../queue/controller.ts';
import { RetryBudget } from '../queue/retry-budget.ts';
import type { CommonSpec, PolicyKind } from '../schema/policy-kind.ts';
import { Listeners } from '../signals.ts';
import type { App, AppContext, Finalizer } from './app.ts';
import type { OpenPolicy } from './contract.ts';
import {
  policiesView,
  readPolicy,
  type KnownPolicy,
  type PolicyDirectory,
  type PolicyObject,
} from './policy.ts';
import { requestOn } from './request-format.ts';
import { RequestHandler } from './request-handler.ts';
import { Runner } from './runner.ts';
import { readyVerdict } from './status/next-status.ts';
import { isSameGeneration, shouldRun, StatusWriter } from './status/status-writer.ts';

/** The live policies of a kind, parsed once a generation. */
export class LivePolicies<Spec extends CommonSpec> implements PolicyDirectory<Spec> {
  readonly watch: Watch<PolicyObject>;
  readonly #known = new Map<string, KnownPolicy<Spec>>();
  readonly #changes = new Listeners<[name: string]>();

  constructor(kind: PolicyKind<Spec>, informers: Informers, signal: AbortSignal) {
    this.watch = informers.watch(policiesView(kind), signal);
    this.watch.onChange((name, before, object) => {
      const known = this.#known.get(name);
      // After a restore of etcd, one generation may have been given to two edits.
      const isSameSpec = isDeepStrictEqual(before?.spec, object?.spec);
      if (known && object && isSameGeneration(known, object) && isSameSpec) return;
      if (object) this.#known.set(name, readPolicy(kind, object));
      else this.#known.delete(name);
      this.#changes.emit(name);
    });
  }

  get(name: string): KnownPolicy<Spec> | undefined {
    return this.#known.get(name);
  }

  all(): KnownPolicy<Spec>[] {
    return [...this.#known.values()];
  }

  onChange(listener: (name: string) => void, signal?: AbortSignal): void {
    this.#changes.add(listener, signal);
  }
}

export interface ManagerOptions<Spec extends CommonSpec> {
  readonly definition: { readonly finalizer?: Finalizer<Spec> };
  readonly shared: AppContext<Spec>;
  readonly app: App<Spec, OpenPolicy>;
  readonly policies: LivePolicies<Spec>;
  readonly observer: ControllerObserver;
}

interface Entry<Spec extends CommonSpec> {
  readonly runner: Runner<Spec>;
  readonly statusWriter: StatusWriter<Spec>;
  readonly requestHandler: RequestHandler;
}

/** Gives each policy a runner, on every replica, and on the leader keeps the policies' own objects. */
export class PolicyManager<Spec extends CommonSpec> {
  readonly #options: ManagerOptions<Spec>;
  readonly #entries = new Map<string, Entry<Spec>>();
  /** Runners that were stopped and may still have a write under way. */
  readonly #leaving = new Map<string, Promise<void>>();
  readonly #keeping: Controller;
  readonly #requests: Controller;
  readonly #retryBudget: RetryBudget;
  #phase: 'standby' | 'leading' | 'draining' = 'standby';
  #isStarted = false;

  constructor(options: ManagerOptions<Spec>) {
    const { shared, policies } = options;
    this.#options = options;
    this.#retryBudget = new RetryBudget(shared.clock);
    this.#keeping = this.#forEachPolicy(({ statusWriter, runner }) => statusWriter.keep(runner));
    this.#requests = this.#forEachPolicy(({ requestHandler, runner }, attempt) =>
      requestHandler.serve(runner, attempt),
    );
    policies.onChange((name) => this.#replace(name), shared.signal);
    policies.watch.onChange((name) => this.#touchObject(name));
    shared.informers.onRestore(() => this.#startOver(), shared.signal);
    policies.watch.onState(() => this.#startAll());
    this.#startAll();
  }

  lead(): void {
    this.#phase = 'leading';
    for (const name of this.#entries.keys()) this.#touchObject(name);
    this.#keeping.start();
    this.#requests.start();
  }

  /** Starts nothing more, and resolves when all that is under way has ended. */
  async drain(): Promise<void> {
    this.#phase = 'draining';
    const runners = [...this.#entries.values()].map(({ runner }) => runner.drain());
    await Promise.all([
      ...runners,
      ...this.#leaving.values(),
      this.#keeping.stop(),
      this.#requests.stop(),
    ]);
  }

  /** Empty on a standby, which has no verdicts. */
  health(): PolicyHealth[] {
    if (this.#phase !== 'leading') return [];
    return [...this.#entries].map(([policy, { runner }]) => {
      const state = runner.state();
      const { reason } = readyVerdict(state, runner.policy.spec?.dryRun ?? false);
      return { policy, ready: !state.fault, reason, problems: state.problems };
    });
  }

  #forEachPolicy(step: (entry: Entry<Spec>, attempt: Attempt) => Promise<Result>): Controller {
    const { log, clock } = this.#options.shared;
    return new Controller({
      log,
      clock,
      reconcile: async (name, attempt) => {
        const entry = this.#entries.get(name);
        return entry ? step(entry, attempt) : { type: 'done' };
      },
    });
  }

  /** Runners remember what a restore of etcd has lost, so new ones start on the next list of policies. */
  #startOver(): void {
    this.#isStarted = false;
    for (const [name, { runner }] of this.#entries) this.#retire(name, runner);
  }

  #startAll(): void {
    const { policies } = this.#options;
    if (this.#isStarted || !policies.watch.hasSynced) return;
    this.#isStarted = true;
    for (const { name } of policies.all()) this.#replace(name);
    for (const name of this.#entries.keys()) this.#touchObject(name);
  }

  #replace(name: string): void {
    const { shared, app, policies, observer, definition } = this.#options;
    if (!this.#isStarted && !policies.get(name)) void shared.metrics.forgetPolicy(name);
    if (this.#phase === 'draining' || !this.#isStarted) return;
    const old = this.#entries.get(name);
    if (old) this.#retire(name, old.runner);
    const [policy, object] = [policies.get(name), policies.watch.get(name)];
    if (!policy || !object) return;
    const runner = new Runner(policy, shouldRun(policy, object, definition.finalizer), {
      shared,
      app,
      observer,
      retryBudget: this.#retryBudget,
      predecessor: this.#leaving.get(name),
      onChange: () => this.#touch(name),
    });
    const statusWriter = new StatusWriter(shared, policies.watch, definition.finalizer);
    this.#entries.set(name, {
      runner,
      statusWriter,
      requestHandler: old?.requestHandler ?? new RequestHandler(shared.client, policies.watch),
    });
    if (this.#phase === 'leading') this.#keeping.enqueue(name);
  }

  #retire(name: string, runner: Runner<Spec>): void {
    const { policies, shared } = this.#options;
    this.#entries.delete(name);
    const leaving = runner.stop().then(async () => {
      if (this.#leaving.get(name) === leaving) this.#leaving.delete(name);
      if (!policies.get(name)) await shared.metrics.forgetPolicy(name);
    });
    this.#leaving.set(name, leaving);
  }

  #touch(name: string): void {
    const entry = this.#entries.get(name);
    if (entry && this.#phase === 'leading')
      this.#keeping.enqueueAfter(name, entry.statusWriter.delayMs);
  }

  #touchObject(name: string): void {
    const object = this.#options.policies.watch.get(name);
    this.#touch(name);
    if (this.#phase === 'leading' && object && requestOn(object)) this.#requests.enqueue(name);
  }
}
