import { collectDefaultMetrics } from 'prom-client';
import { KindNotFoundError } from '../client/api-error.ts';
import type { Clock } from '../clock.ts';
import type { Informers } from '../cache/informers.ts';
import { groupOf, type KindRef } from '../objects/object.ts';
import type { ControllerObserver } from '../queue/controller.ts';
import type { ListedProblem } from '../policy/status/problems.ts';
import { observeControllers } from './controller-metrics.ts';
import { Metrics } from './metrics.ts';

/** Gauges whose names end as a counter's would, which Prometheus' own linter refuses. */
const MISNAMED = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

export interface PolicyHealth {
  readonly policy: string;
  readonly ready: boolean;
  readonly reason: string;
  readonly problems: readonly ListedProblem[];
}

/** The metrics that every app serves. */
export class RuntimeMetrics {
  /** For the app's own, under `trueup_<app>_`. */
  readonly own: Metrics;
  readonly controllers: ControllerObserver;
  readonly onRequest: (code: string, method: string, host: string) => void;
  readonly onRelist: (kind: KindRef) => void;
  readonly onDroppedLines: (count: number) => void;
  readonly #common = new Metrics('');
  readonly #controller: string;

  constructor(
    { name, version }: { readonly name: string; readonly version: string },
    clock: Clock,
  ) {
    const common = this.#common;
    this.#controller = name;
    this.own = new Metrics(`trueup_${name.replaceAll('-', '_')}_`, common.registry);
    this.controllers = observeControllers(common, name, clock);
    const requests = common.counter('rest_client_requests_total', 'Requests to the API server.', [
      'code',
      'method',
      'host',
    ]);
    this.onRequest = (code, method, host) => requests.inc({ code, method, host });
    const relists = common.counter(
      'trueup_informer_relists_total',
      'Lists after the first.',
      KIND_LABELS,
    );
    this.onRelist = (kind) => relists.inc(this.#labelsOf(kind));
    const dropped = common.counter(
      'trueup_log_lines_dropped_total',
      'Log lines that were dropped because nothing read them.',
      ['controller'],
    );
    this.onDroppedLines = (count) => dropped.inc({ controller: name }, count);
    this.onDroppedLines(0);
    common
      .gauge('trueup_build_info', 'Always 1. The labels name the build.', [
        'controller',
        'version',
        'node_version',
      ])
      .set({ controller: name, version, node_version: process.versions.node }, 1);
  }

  observeProcess(): void {
    const { registry } = this.#common;
    collectDefaultMetrics({ register: registry });
    for (const name of MISNAMED) registry.removeSingleMetric(name);
  }

  observeLeadership(name: string, isLeading: () => boolean): void {
    this.#common.computed(
      'leader_election_master_status',
      '1 on the leader, 0 on a standby.',
      ['name'],
      () => [[{ name }, Number(isLeading())]],
    );
  }

  observeInFlightLimit(read: () => number): void {
    this.#common.computed(
      'trueup_requests_in_flight_limit',
      'How many requests may be in flight. It falls when the API server is short of room.',
      ['controller'],
      () => [[{ controller: this.#controller }, read()]],
    );
  }

  observeInformers(informers: Informers): void {
    this.#common.computed('trueup_informer_objects', 'Cached objects.', KIND_LABELS, () =>
      informers.stats().map(({ kind, size }) => [this.#labelsOf(kind), size]),
    );
    const help =
      'Time since a watch last heard from the server. Kinds that are not installed are left out.';
    this.#common.computed('trueup_informer_seconds_since_progress', help, KIND_LABELS, () => {
      const served = informers
        .stats()
        .filter(
          ({ state }) => !(state.type === 'failing' && state.error instanceof KindNotFoundError),
        );
      // Of a kind's informers, the one that has been quiet for longest comes last and stays.
      const quietest = new Map(
        served
          .toSorted((a, b) => a.silenceMs - b.silenceMs)
          .map((one) => [`${groupOf(one.kind.apiVersion)} ${one.kind.kind}`, one]),
      );
      return quietest
        .values()
        .map(({ kind, silenceMs }) => [this.#labelsOf(kind), silenceMs / 1000] as const);
    });
  }

  observePolicies(read: () => readonly PolicyHealth[]): void {
    const controller = this.#controller;
    const names = ['controller', 'policy', 'reason'] as const;
    this.#common.computed(
      'trueup_policy_ready',
      '1 if the policy is Ready, else 0. Only the leader reports it.',
      names,
      () =>
        read().map(({ policy, ready, reason }) => [{ controller, policy, reason }, Number(ready)]),
    );
    this.#common.computed('trueup_policy_problems', "A policy's problems, by reason.", names, () =>
      read().flatMap(({ policy, problems }) =>
        [...Map.groupBy(problems, (problem) => problem.reason)].map(
          ([reason, all]) => [{ controller, policy, reason }, all.length] as const,
        ),
      ),
    );
  }

  #labelsOf({ apiVersion, kind }: KindRef): Record<(typeof KIND_LABELS)[number], string> {
    return { controller: this.#controller, group: groupOf(apiVersion), kind };
  }
}

const KIND_LABELS = ['controller', 'group', 'kind'] as const;
