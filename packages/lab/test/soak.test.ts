import { expect, test } from 'vitest';
import { Bundles } from '../src/faults/bundles.ts';
import { soak } from '../src/soak/soak.ts';

const LEAK = `setInterval(() => {
  const kept = new Array(20_000).fill(0.5);
  setTimeout(() => kept, 3_600_000).unref();
}, 500).unref()`;

test(
  'a soak finds a leak of heap and timers, and blames nothing else',
  { timeout: 300_000 },
  async () => {
    const apps = ['relatedobjects-reporter'];
    using bundles = new Bundles(apps);
    const nodeArgs = [`--import=data:text/javascript,${encodeURIComponent(LEAK)}`];
    const [{ verdicts, policies, edits }] = await soak({
      bundles,
      apps,
      durationMs: 0,
      stretches: 2,
      calmMs: 3000,
      nodeArgs,
    });

    expect(policies).toBeGreaterThan(2);
    // In each stretch, the first policy is edited again once the second has come.
    expect(edits).toBe(6);
    const leaks = verdicts.filter(({ leak }) => leak).map(({ what }) => what);
    expect(leaks).toEqual(expect.arrayContaining(['heap', 'timers']));
    expect(verdicts.find(({ what }) => what === 'series').leak).toBeUndefined();
  },
);
