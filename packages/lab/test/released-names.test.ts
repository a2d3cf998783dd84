import { startCluster } from '@trueup/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../src/deploy/paths.ts';
import released from './release/names.json' with { type: 'json' };
import { surfaceOf } from './release/surface.ts';

test('every released export, flag, field, metric and chart value is still there', async () => {
  const cluster = await startCluster({ audit: false });
  onTestFinished(() => cluster.stop());
  const today = await surfaceOf(ROOT, cluster);
  for (const [sort, names] of Object.entries(released)) {
    expect(names.length, sort).toBeGreaterThan(10);
    expect(
      names.filter((name) => !today[sort].includes(name)),
      `${sort} that have gone`,
    ).toEqual([]);
  }
});
