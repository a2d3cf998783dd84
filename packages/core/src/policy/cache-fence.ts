import type { Watch } from '../informer/watch.ts';
import type { Need } from './watch-set.ts';

/** Stops a policy's writes while one of its caches may hold what a restore of etcd has lost. */
export class CacheFence {
  readonly #all: { readonly watch: Watch; readonly need: Need }[] = [];
  readonly #onOpen: () => void;
  #hasStoppedWrite = false;

  /** `onOpen` is told when writes may go on, if one was stopped. */
  constructor(onOpen: () => void) {
    this.#onOpen = onOpen;
  }

  add(watch: Watch, need: Need): void {
    this.#all.push({ watch, need });
    const reopen = (): void => {
      if (!this.#hasStoppedWrite || this.#untrusted()) return;
      this.#hasStoppedWrite = false;
      this.#onOpen();
    };
    watch.onTrusted(reopen);
    watch.onState(reopen);
  }

  /** Says why no write may start now, or gives undefined if one may. */
  ask(): string | undefined {
    const watch = this.#untrusted();
    this.#hasStoppedWrite ||= watch !== undefined;
    return watch && `the watch of ${watch.kind.kind} broke, and its cache is yet to be checked`;
  }

  /** Work goes on without a failing watch that it does not require. */
  #untrusted(): Watch | undefined {
    return this.#all.find(
      ({ watch, need }) =>
        !watch.isTrusted && (need === 'required' || watch.state.type !== 'failing'),
    )?.watch;
  }
}
