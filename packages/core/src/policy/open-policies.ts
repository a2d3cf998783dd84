import type { Counter, Labels } from '../metrics/metrics.ts';
import { Listeners, onAbort } from '../signals.ts';
import type { AppContext } from './app.ts';
import type { PolicyContext } from './contract.ts';

type Reading<Name extends string> = number | undefined | Iterable<readonly [Labels<Name>, number]>;

/** What an app keeps of each policy that is open, for the other policies and for gauges. */
export class OpenPolicies<T = void> {
  /** Hears when any policy comes, changes or goes, and when one is opened, has synced or is closed. */
  readonly changes = new Listeners();
  readonly #app: AppContext<unknown>;
  readonly #open = new Map<
    string,
    { readonly context: PolicyContext<unknown>; readonly value: T }
  >();
  /** Each gives a new policy's series their zero. */
  readonly #starts: ((policy: string) => void)[] = [];

  constructor(app: AppContext<unknown>) {
    this.#app = app;
    app.policies.onChange(() => this.changes.emit(), app.signal);
  }

  /** Until the context's signal aborts. Call it after the policy's last watch is made. */
  add(context: PolicyContext<unknown>, value: T): void {
    const { policy, signal } = context;
    if (signal.aborted) return;
    this.#open.set(policy.name, { context, value });
    for (const start of this.#starts) start(policy.name);
    onAbort(signal, () => {
      this.#open.delete(policy.name);
      this.changes.emit();
    });
    this.changes.emit();
    void context.whenSynced().then(() => this.changes.emit());
  }

  get(policy: string): T | undefined {
    return this.#open.get(policy)?.value;
  }

  values(): IteratorObject<T> {
    return this.#open.values().map(({ value }) => value);
  }

  /**
   * A gauge with the label `policy`, read at each scrape. Only the leader serves it, and only for
   * policies at work, so that a sum over replicas is right. Undefined gives no series.
   */
  gauge<Name extends string>(
    name: string,
    help: string,
    labelNames: readonly Name[],
    read: (value: T, context: PolicyContext<unknown>) => Reading<Name>,
  ): void {
    this.#app.metrics.computed<string>(name, help, ['policy', ...labelNames], () =>
      this.#open.entries().flatMap(([policy, { context, value }]) => {
        const reading = context.isAtWork() ? read(value, context) : undefined;
        const series = typeof reading === 'number' ? [[{}, reading] as const] : (reading ?? []);
        return [...series].map(([labels, count]) => [{ policy, ...labels }, count] as const);
      }),
    );
  }

  /** A counter with the label `policy`, and perhaps one more with these values. Each series starts at zero. */
  counter<Name extends string = never>(
    name: string,
    help: string,
    label?: { readonly name: Name; readonly values: readonly string[] },
  ): Counter<'policy' | Name> {
    const counter = this.#app.metrics.counter<string>(name, help, [
      'policy',
      ...(label ? [label.name] : []),
    ]);
    const series = label?.values.map((value) => ({ [label.name]: value })) ?? [{}];
    this.#starts.push((policy) =>
      series.forEach((labels) => counter.inc({ policy, ...labels }, 0)),
    );
    return counter;
  }

  /** A gauge for the count of this name. */
  countGauge(name: string, help: string): void {
    this.gauge(name, help, [], (_value, { counts }) => counts.get(name));
  }
}
