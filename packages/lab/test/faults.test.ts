import { expect, test } from 'vitest';
import { APP_NAMES } from '@trueup/testkit';
import { Bundles } from '../src/faults/bundles.ts';
import { Campaign } from '../src/faults/campaign.ts';
import { CASES } from '../src/faults/cases/index.ts';
import { MISHAPS } from '../src/faults/catalog/index.ts';
import { sample } from '../src/faults/draw.ts';
import { named } from '../src/faults/schedule.ts';
import { describeFailure, hasFailed } from '../src/faults/summary.ts';

const SEED = process.env.TRUEUP_TEST_FAULT_SEED ?? '1';
/** A plain case for each app, and those with neighbours. */
const SAMPLED = [
  ['sync-templates', 'guard-webhook', 'gc-remote', 'report-write'],
  ['sync-neighbours', 'guard-webhook-stamper', 'gc-namespaces'],
].flat();
/** Some of each kind but a restore of etcd, which needs the cluster to itself for most of a minute. */
const FAULTS = [
  ['crash-before', 'crash-after', 'down'],
  ['lost-reply', 'late-write'],
  ['stale-view', 'compacted', 'missed-events'],
  ['cut-line', 'garbage', 'expired-continue'],
  ['rotated-token', 'write-429', 'kind-403'],
  ['apiserver-restart', 'broken-group'],
  ['sigterm', 'sigstop'],
  ['idle-cut', 'squeezed'],
].flat();

test('the apps survive a seeded sample of the faults', { timeout: 600_000 }, async () => {
  const cases = SAMPLED.map((name) => named(CASES, name, 'case'));
  const mishaps = FAULTS.map((name) => named(MISHAPS, name, 'fault'));
  const schedules = sample({ seed: SEED, cases, mishaps });
  using bundles = new Bundles(APP_NAMES);
  await using campaign = await Campaign.start({ bundles, cases, lanes: 10 });
  const outcomes = await campaign.run(schedules);

  expect(
    outcomes
      .filter(hasFailed)
      .map((outcome) => describeFailure(outcome, SEED))
      .join('\n'),
  ).toBe('');
  const passed = outcomes.filter(({ verdict }) => verdict === 'passed');
  // A fault that is aimed at a late write can miss, since status writes merge.
  expect(passed.length).toBeGreaterThan(schedules.length * 0.7);
  expect(new Set(passed.map(({ schedule }) => schedule.story.app))).toEqual(new Set(APP_NAMES));
});
