import type { Metrics } from '@trueup/core';
import type { OpenPolicies, PolicyContext } from '@trueup/core/policy';
import type { Spec } from './policy.ts';

export const KEY_CHANGES = ['added', 'changed', 'removed'] as const;
export type KeyChange = (typeof KEY_CHANGES)[number];

/** One policy's counters. */
export interface Counters {
  wrote(change: KeyChange, keys: number): void;
  propagated(ms: number): void;
}

export function createMetrics<T>(metrics: Metrics, policies: OpenPolicies<T>) {
  const keys = metrics.counter(
    'keys_total',
    'Labels and annotations added, changed and removed, ledgers aside.',
    ['policy', 'change'],
  );
  const propagation = metrics.histogram(
    'propagation_seconds',
    "Time from seeing a source's change to the end of its target's write.",
    ['policy'],
  );
  policies.gauge('targets', 'Targets in and out of sync.', ['state'], (_, { counts }) => [
    [{ state: 'in_sync' }, counts.get('inSync')],
    [{ state: 'out_of_sync' }, counts.get('outOfSync')],
  ]);
  policies.gauge('problems', 'Problems with keys and paths.', ['reason'], (_, context) =>
    context.problems().flatMap(({ reason }) => (reason === 'Failing' ? [] : [[{ reason }, 1]])),
  );
  return {
    of({ policy: { name: policy } }: PolicyContext<Spec>): Counters {
      for (const change of KEY_CHANGES) keys.inc({ policy, change }, 0);
      return {
        wrote: (change, count) => keys.inc({ policy, change }, count),
        propagated: (ms) => propagation.observe({ policy }, ms / 1000),
      };
    },
  };
}
