import { childController, Listeners, messageOf, sleep, type KindRef } from '@trueup/core';
import type { Discovery } from '@trueup/core/client';
import type { AppContext } from '@trueup/core/policy';
import type { Spec } from '../policy.ts';
import { discoverMechanisms, type Served } from './kinds.ts';

const REDISCOVER_MS = 10_000;

/** Which mechanisms the cluster serves. An upgrade of the cluster sends no event, so it is polled. */
export class ServedMechanisms {
  current: Served | undefined;
  readonly #changes = new Listeners();
  readonly #discovery: Discovery;

  constructor(app: AppContext<Spec>) {
    this.#discovery = app.client.discovery;
    if (app.mode === 'run') void this.#poll(app);
  }

  async served(): Promise<Served> {
    return this.current ?? this.#discover();
  }

  /** Calls `listener` for each served kind, and anew whenever they change. Its signal then aborts. */
  follow(listener: (kind: KindRef, signal: AbortSignal) => void, until: AbortSignal): void {
    let life: AbortController | undefined;
    const call = (): void => {
      life?.abort();
      life = childController(until);
      for (const kind of Object.values(this.current ?? {}).flat()) listener(kind, life.signal);
    };
    this.#changes.add(call, until);
    call();
  }

  async #discover(): Promise<Served> {
    const served = await discoverMechanisms(this.#discovery);
    if (JSON.stringify(served) === JSON.stringify(this.current)) return served;
    this.current = served;
    this.#changes.emit();
    return served;
  }

  async #poll({ clock, signal, log }: AppContext<Spec>): Promise<void> {
    while (!signal.aborted) {
      await this.#discover().catch((error: unknown) =>
        log.debug({ cause: messageOf(error) }, 'cannot discover the admission mechanisms'),
      );
      await sleep(clock, REDISCOVER_MS, signal);
    }
  }
}
