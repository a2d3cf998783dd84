/** Runs `cleanup` when the signal aborts, or at once if it already has. */
export function onAbort(signal: AbortSignal, cleanup: () => void): void {
  if (signal.aborted) cleanup();
  else signal.addEventListener('abort', cleanup, { once: true });
}

/** Resolves when the signal aborts. */
export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => onAbort(signal, resolve));
}

/** Gives what `work` gives, or throws the signal's reason as soon as it aborts. The work goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const giveUp = (): void => reject(signal.reason);
  onAbort(signal, giveUp);
  void work.then(resolve, reject).then(() => signal.removeEventListener('abort', giveUp));
  return promise;
}

/** A controller that also aborts with `parent`, and leaves nothing on it once it has aborted. */
export function childController(parent: AbortSignal): AbortController {
  const child = new AbortController();
  const follow = (): void => child.abort();
  onAbort(parent, follow);
  // Not by the listener's `signal` option: a garbage collection can take away the hook behind it.
  onAbort(child.signal, () => parent.removeEventListener('abort', follow));
  return child;
}

/** A typed list of listeners, called in the order in which they came. */
export class Listeners<Args extends unknown[] = []> {
  // Replaced, never edited, so that a listener may add or remove others.
  #all: readonly ((...args: Args) => void)[] = [];

  /** Adds a listener until `signal` aborts, or for good. */
  add(listener: (...args: Args) => void, signal?: AbortSignal): void {
    this.#all = [...this.#all, listener];
    if (signal) onAbort(signal, () => (this.#all = this.#all.filter((one) => one !== listener)));
  }

  /** Resolves once `holds` is true, now or after an emit, or when the signal aborts. */
  async until(holds: () => boolean, signal: AbortSignal): Promise<void> {
    // Asked again after each wait, since a later listener of the same emit may make it false.
    while (!signal.aborted && !holds()) {
      const waiting = childController(signal);
      this.add(() => (holds() ? waiting.abort() : undefined), waiting.signal);
      await aborted(waiting.signal);
    }
  }

  get isEmpty(): boolean {
    return this.#all.length === 0;
  }

  emit(...args: Args): void {
    for (const listener of this.#all) listener(...args);
  }
}
