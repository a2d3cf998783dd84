import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installApp, startApp, startCluster } from '@trueup/testkit';
import type { AppName, Cluster } from '@trueup/testkit';
import type { Bundles } from '../faults/bundles.ts';
import { CASES } from '../faults/cases/index.ts';
import { customCrds } from '../faults/cases/world.ts';
import { Churn, SOAK_GROUP } from './churn.ts';
import type { Tally } from './churn.ts';
import { GAUGE_NODE_ARGS, measure, saveHeapSnapshot } from './holdings.ts';
import { judge } from './verdict.ts';
import type { Holdings, Verdict } from './verdict.ts';

/** The first of these stretches is the warm-up. */
const STRETCHES = 6;
/** Longer than an unused informer lingers, and than status takes to follow. */
const CALM_MS = 5000;
/** Before the two readings that are compared: longer than a pool keeps an idle connection. */
const LONG_CALM_MS = 55_000;

export interface SoakOptions {
  bundles: Bundles;
  apps: readonly AppName[];
  durationMs: number;
  /** Default: six. */
  stretches?: number;
  /** Default: 55 s. */
  calmMs?: number;
  /** For Node itself. */
  nodeArgs?: readonly string[];
  /** A folder for a heap snapshot of each app at each of the two readings. Default: none. */
  heapSnapshots?: string | undefined;
  onReading?: (app: AppName, stretch: number, holdings: Holdings) => void;
}

export interface SoakResult extends Tally {
  app: AppName;
  writes: number;
  verdicts: Verdict[];
}

/** Runs the apps side by side on one cluster, which has no MutatingAdmissionPolicy. */
export async function soak(options: SoakOptions): Promise<SoakResult[]> {
  await using cluster = await startCluster({ audit: false });
  await cluster.api.installCrds(customCrds(SOAK_GROUP));
  return await Promise.all(options.apps.map((app) => soakOne(cluster, app, options)));
}

async function soakOne(cluster: Cluster, app: AppName, options: SoakOptions): Promise<SoakResult> {
  const {
    bundles,
    durationMs,
    stretches = STRETCHES,
    calmMs = LONG_CALM_MS,
    nodeArgs = [],
  } = options;
  const launch = { bundle: bundles.path(app), cluster };
  await installApp(app, launch);
  // Writing a snapshot can stop the process for longer than its Lease lasts.
  const args = options.heapSnapshots ? ['--leader-elect=false'] : [];
  const running = await startApp(app, {
    ...launch,
    args,
    nodeArgs: [...GAUGE_NODE_ARGS, ...nodeArgs],
  });
  const cases = CASES.filter((story) => story.app === app && story.name !== 'guard-mutating');
  const churn = new Churn(cluster, bundles, app, cases);
  const readings: Holdings[] = [];
  let churnedMs = 0;
  for (let stretch = 1; stretch <= stretches; stretch++) {
    const startedAt = Date.now();
    await churn.run((durationMs * stretch) / stretches - churnedMs).catch((error: unknown) => {
      throw new Error(`${String(error)}\n${app} said:\n${running.tail()}`, { cause: error });
    });
    churnedMs += Date.now() - startedAt;
    const isCompared = stretch === 1 || stretch === stretches;
    await sleep(isCompared ? calmMs : CALM_MS);
    // Before the reading, since a snapshot lets go of more than a collection does.
    if (isCompared && options.heapSnapshots)
      await saveHeapSnapshot(
        running,
        join(options.heapSnapshots, `${app}-${stretch}.heapsnapshot`),
      );
    const holdings = await measure(running);
    readings.push(holdings);
    options.onReading?.(app, stretch, holdings);
  }
  const [warm, last] = [readings[0], readings.at(-1)];
  if (!warm || !last) throw new Error('a soak needs at least one stretch');
  const requests = (await running.metrics()).series('rest_client_requests_total');
  const writes = requests
    .filter(({ labels }) => labels.method !== 'GET')
    .reduce((sum, { value }) => sum + value, 0);
  return { app, ...churn.tally, writes, verdicts: judge(warm, last) };
}
