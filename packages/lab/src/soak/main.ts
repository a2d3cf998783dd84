import { APP_NAMES, REPO_ROOT } from '@trueup/testkit';
import type { AppName } from '@trueup/testkit';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Bundles } from '../faults/bundles.ts';
import { table } from '../faults/summary.ts';
import { soak } from './soak.ts';
import type { SoakResult } from './soak.ts';

const DEFAULT_DURATION = '30m';
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const USAGE_EXIT_CODE = 2;

function duration(text: string): number {
  const [, count, unit = ''] = /^([1-9]\d*)([smh])$/.exec(text) ?? [];
  const ms = UNIT_MS[unit];
  if (ms) return Number(count) * ms;
  throw new InvalidArgumentError('It must be like 90s, 30m or 2h.');
}

function describe({ app, rounds, copies, policies, writes, verdicts }: SoakResult): string {
  const rows = verdicts.map(({ what, before, after, leak }) => [
    what,
    before,
    after,
    leak ?? 'steady',
  ]);
  const work = `${rounds} rounds of a case, ${copies} more objects, ${policies} policies, ${writes} writes with the Lease's`;
  return `\n${app}: ${work}\n${table([['', 'after warm-up', 'at the end', ''], ...rows])}`;
}

const options = new Command('npm run soak --')
  .description('Churns objects and policies, and checks that no app holds more at the end.')
  .addOption(
    new Option('--duration <time>', 'how long to churn; the first sixth is the warm-up')
      .argParser(duration)
      .default(duration(DEFAULT_DURATION), DEFAULT_DURATION),
  )
  .addOption(new Option('--app <names...>', 'only these apps').choices(APP_NAMES))
  .option(
    '--heap-snapshots <folder>',
    "save each app's heap after warm-up and at the end; runs with no Lease",
  )
  .option('--checkout <folder>', 'take the built apps from this clone', REPO_ROOT)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT_CODE))
  .parse()
  .opts<{ duration: number; app?: AppName[]; checkout: string; heapSnapshots?: string }>();

try {
  const apps = [...new Set(options.app ?? APP_NAMES)];
  using bundles = new Bundles(apps, options.checkout);
  const results = await soak({
    bundles,
    apps,
    durationMs: options.duration,
    heapSnapshots: options.heapSnapshots,
    onReading(app, stretch, { heapBytes, sockets, timers, series }) {
      const heap = `${Math.round(heapBytes / 1024)} KiB of heap`;
      console.log(
        `${app}, reading ${stretch}: ${heap}, ${sockets} sockets, ${timers} timers, ${series.length} series`,
      );
    },
  });
  for (const result of results) console.log(describe(result));
  process.exitCode = results.some(({ verdicts }) => verdicts.some(({ leak }) => leak)) ? 1 : 0;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
