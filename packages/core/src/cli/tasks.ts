import type { Task, TaskOptions } from '../policy/app.ts';
import type { Runnable } from '../policy/runnable.ts';
import { Controller, type ControllerOptions } from '../queue/controller.ts';

/** An app's own queues, which run only on the leader. */
export class Tasks {
  readonly #common: Omit<ControllerOptions, 'reconcile'>;
  readonly #queues: Controller[] = [];
  readonly #starts: (() => void)[] = [];
  #isLeading = false;

  constructor(common: Omit<ControllerOptions, 'reconcile'>) {
    this.#common = common;
  }

  add({ keys, ...options }: TaskOptions): Task {
    const queue = this.#queue(options, keys);
    return {
      enqueue: (key, priority) => (this.#isLeading ? queue.enqueue(key, priority) : undefined),
      enqueueAfter: (key, ms) => (this.#isLeading ? queue.enqueueAfter(key, ms) : undefined),
    };
  }

  /** `concurrency` is for one that sets none. */
  run(runnable: Runnable, concurrency: number): void {
    const options: Omit<TaskOptions, 'keys'> = {
      concurrency: runnable.concurrency ?? concurrency,
      reconcile: (key, attempt) => runnable.reconcile(key, attempt),
    };
    const attach = (queue: Controller): void =>
      runnable.attach({
        get isSettled() {
          return queue.isSettled;
        },
        enqueue: (key) => queue.enqueue(key),
        enqueueAfter: (key, ms) => queue.enqueueAfter(key, ms),
        enqueueAll: () => enqueueBacklog(queue, runnable.keys()),
      });
    this.#queue(options, () => runnable.keys(), attach);
  }

  lead(): void {
    this.#isLeading = true;
    for (const start of this.#starts.splice(0)) start();
  }

  async drain(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.stop()));
  }

  #queue(
    options: Omit<TaskOptions, 'keys'>,
    keys: TaskOptions['keys'],
    onStart?: (queue: Controller) => void,
  ): Controller {
    const queue = new Controller({ ...this.#common, ...options });
    const start = (): void => {
      onStart?.(queue);
      enqueueBacklog(queue, keys());
      queue.start();
    };
    this.#queues.push(queue);
    if (this.#isLeading) start();
    else this.#starts.push(start);
    return queue;
  }
}

function enqueueBacklog(queue: Controller, keys: Iterable<string>): void {
  for (const key of keys) queue.enqueue(key, 'backlog');
}
