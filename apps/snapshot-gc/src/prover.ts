import { backoffMs } from '@trueup/core';
import { canProve, type ClearSight, type Source } from './backing/source.ts';
import type { Entry } from './entry.ts';
import { checkLive, type Proof } from './proof.ts';
import type { Scope } from './scope.ts';
import type { Tools } from './tools.ts';

const PROBE_BACKOFF = { firstMs: 1000, longestMs: 10_000 };
/** A cache that a live read has contradicted gets this long to catch up. */
export const CATCH_UP_MS = 1000;

/** Runs one scope's live checks outside the queue, where a cluster that hangs takes no worker. */
export class Prover {
  readonly #tools: Tools;
  readonly #scope: Scope;
  #isRunning = false;
  #proofs: Proof[] = [];
  /** The check that failed. Until it works, every backing object of the scope is unknown. */
  #failed: { entries: readonly Entry[]; failures: number; retryAt: number } | undefined;

  constructor(tools: Tools, scope: Scope) {
    this.#tools = tools;
    this.#scope = scope;
  }

  /** When `start` should next be called, even with nothing due. */
  get retryAt(): number {
    const canRun = !this.#isRunning && canProve(this.#scope.feed?.source.sight);
    return canRun && this.#failed ? this.#failed.retryAt : Infinity;
  }

  /** The proofs that the last check gave, once. */
  take(): Proof[] {
    return this.#proofs.splice(0);
  }

  /** Checks these entries unless a check is under way, then queues the scope. It never rejects. */
  async start(due: readonly Entry[]): Promise<void> {
    const { context } = this.#tools;
    if (this.#isRunning) return;
    this.#forgetSettled();
    const source = this.#scope.feed?.source;
    const entries = this.#failed?.entries ?? due;
    if (entries.length === 0 || !source || !canProve(source.sight)) return;
    if (this.#failed && context.clock.now() < this.#failed.retryAt) return;
    this.#isRunning = true;
    await this.#run(source, source.sight, entries);
    this.#isRunning = false;
    context.enqueue(this.#scope.key);
  }

  /** A failed check says nothing more once its records have gone, or are safe from deletion anyway. */
  #forgetSettled(): void {
    if (!this.#failed) return;
    const entries = this.#failed.entries.filter(({ finding }) => finding?.state === 'unknown');
    this.#failed = entries.length > 0 ? { ...this.#failed, entries } : undefined;
    if (!this.#failed) this.#scope.doubt(undefined);
  }

  async #run(source: Source, sight: ClearSight, entries: readonly Entry[]): Promise<void> {
    const check = await checkLive(this.#tools, source, sight, entries);
    const { clock, signal } = this.#tools.context;
    if (signal.aborted || this.#scope.feed?.source.sight !== sight) return;
    if (check.type === 'failed') {
      const failures = (this.#failed?.failures ?? 0) + 1;
      const retryAt = clock.now() + backoffMs(PROBE_BACKOFF, failures);
      this.#failed = { entries, failures, retryAt };
      this.#scope.doubt(check.cause);
    } else if (this.#failed) {
      this.#failed = undefined;
      this.#scope.doubt(undefined);
    } else {
      this.#proofs = check.proofs;
      for (const entry of check.found) {
        entry.since = clock.now();
        entry.notBefore = entry.since + CATCH_UP_MS;
      }
    }
  }
}
