import { Controller, type ControllerOptions } from '../queue/controller.ts';
import type { Task, TaskOptions } from './definition.ts';

/** An app's own queues, which run only on the leader. */
export class Tasks {
  readonly #common: Omit<ControllerOptions, 'reconcile'>;
  readonly #all: { readonly queue: Controller; readonly keys: TaskOptions['keys'] }[] = [];
  #isLeading = false;

  constructor(common: Omit<ControllerOptions, 'reconcile'>) {
    this.#common = common;
  }

  add({ keys, ...options }: TaskOptions): Task {
    const queue = new Controller({ ...this.#common, ...options });
    this.#all.push({ queue, keys });
    if (this.#isLeading) start(queue, keys());
    return {
      enqueue: (key, priority) => (this.#isLeading ? queue.enqueue(key, priority) : undefined),
      enqueueAfter: (key, ms) => (this.#isLeading ? queue.enqueueAfter(key, ms) : undefined),
    };
  }

  lead(): void {
    this.#isLeading = true;
    for (const { queue, keys } of this.#all) start(queue, keys());
  }

  async drain(): Promise<void> {
    await Promise.all(this.#all.map(({ queue }) => queue.stop()));
  }
}

function start(queue: Controller, keys: Iterable<string>): void {
  for (const key of keys) queue.enqueue(key, 'backlog');
  queue.start();
}
