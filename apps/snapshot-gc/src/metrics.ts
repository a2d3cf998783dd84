import { onAbort, type AppContext, type Counter, type Labels } from '@trueup/core';
import type { GcController } from './controller.ts';
import { STATES } from './entry.ts';
import type { Spec } from './policy.ts';
import { totals } from './report.ts';

const HOLD_REASONS = ['Held', 'ClusterChanged'];

type Series<Name extends string> = Iterable<readonly [Labels<Name>, number]>;

/** The gauges are the leader's alone, so that a sum over replicas is right. */
export class GcMetrics {
  readonly deletions: Counter<'policy'>;
  readonly #context: AppContext<Spec>;
  readonly #policies = new Map<GcController, string>();

  constructor(context: AppContext<Spec>) {
    this.#context = context;
    this.deletions = context.metrics.counter('deletions_total', 'Records deleted.', ['policy']);
    this.#gauge('records', 'Selected records, by state.', ['state'], ({ scopes }) => {
      const counts = totals(scopes.values());
      return STATES.map((state) => [{ state }, counts[state]]);
    });
    this.#gauge('holds', 'Holds in force, by reason.', ['reason'], ({ holds }) => {
      return HOLD_REASONS.map((reason) => [
        { reason },
        holds.filter((hold) => hold.reason === reason).length,
      ]);
    });
    this.#gauge('held_records', 'Records that wait for an approval.', [], ({ holds }) => [
      [{}, holds.reduce((sum, { count }) => sum + count, 0)],
    ]);
    this.#gauge(
      'cluster_reachable',
      'Whether the backing objects of a remote cluster can be seen.',
      ['secret_namespace', 'secret'],
      ({ scopes }) =>
        [...scopes.values()]
          .filter(({ place, feed }) => feed && place.cluster !== '')
          .map(({ place, sight }) => [
            { secret_namespace: place.namespace, secret: place.cluster },
            Number(sight?.type === 'clear'),
          ]),
    );
    this.#gauge(
      'oldest_orphan_age_seconds',
      'The longest unbroken absence of a backing object.',
      [],
      (controller) => [[{}, this.#longestAbsenceMs(controller) / 1000]],
    );
  }

  observe(policy: string, controller: GcController, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#policies.set(controller, policy);
    this.deletions.inc({ policy }, 0);
    onAbort(signal, () => this.#policies.delete(controller));
  }

  #longestAbsenceMs({ scopes }: GcController): number {
    const now = this.#context.clock.now();
    let oldest = now;
    for (const { orphans } of scopes.values())
      for (const { since } of orphans) oldest = Math.min(oldest, since);
    return now - oldest;
  }

  #gauge<Name extends string>(
    name: string,
    help: string,
    labels: readonly Name[],
    read: (controller: GcController) => Series<Name>,
  ): void {
    this.#context.metrics.computed<string>(name, help, ['policy', ...labels], () =>
      [...(this.#context.isLeading() ? this.#policies : [])].flatMap(([controller, policy]) =>
        [...read(controller)].map(([own, value]) => [{ policy, ...own }, value] as const),
      ),
    );
  }
}
