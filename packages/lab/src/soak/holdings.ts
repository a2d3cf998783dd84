import { cp, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '@trueup/testkit';
import type { App } from '@trueup/testkit';
import type { Holdings } from './verdict.ts';

/** Old bytecode, if it were let go, would free some MiB at a random time and hide a leak. */
export const GAUGE_NODE_ARGS = [
  '--expose-gc',
  '--no-flush-bytecode',
  `--import=${import.meta.resolve('./gauge.ts')}`,
];

const READINGS = 3;
const BETWEEN_READINGS_MS = 1300;

type Reading = Omit<Holdings, 'series'>;

const readingsOf = (app: App): Reading[] =>
  app.stderr
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{"holdings"'))
    .map((line) => (JSON.parse(line) as { holdings: Reading }).holdings);

/** Has the app write a heap snapshot, for Chrome's DevTools, and moves it to `path`. */
export async function saveHeapSnapshot(app: App, path: string): Promise<void> {
  const written = (): string[] => app.stderr.match(/(?<=^\{"heapSnapshot":").*(?="\}$)/gm) ?? [];
  const next = written().length;
  app.signal('SIGHUP');
  const file = await until('a heap snapshot is written', () => written()[next], {
    signal: app.gone,
  });
  await cp(file, path);
  await rm(file);
}

/** The least of a few readings, which leaves out what a request under way holds. */
export async function measure(app: App): Promise<Holdings> {
  const readings: Reading[] = [];
  for (let count = 0; count < READINGS; count++) {
    const next = readingsOf(app).length;
    app.signal('SIGUSR2');
    readings.push(
      await until('the gauge answers', () => readingsOf(app)[next], { signal: app.gone }),
    );
    await sleep(BETWEEN_READINGS_MS);
  }
  const least = (field: keyof Reading): number => Math.min(...readings.map((it) => it[field]));
  const { samples } = await app.metrics();
  return {
    heapBytes: least('heapBytes'),
    sockets: least('sockets'),
    timers: least('timers'),
    series: samples.map(({ name, labels }) => name + JSON.stringify(labels)),
  };
}
