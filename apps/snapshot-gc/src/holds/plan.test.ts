import { expect, test } from 'vitest';
import fixture from '../../test/fixtures/state-v1.json' with { type: 'json' };
import { Source, START_MS } from '../backing/source.ts';
import { Scope, TrackedRecord } from '../records/scope.ts';
import { readState } from './format.ts';
import { planHolds } from './plan.ts';

const HOUR = 3_600_000;
const PLACE = { namespace: 'fleet', cluster: 'edge-kubeconfig' };
const recordIn = (scope) =>
  new TrackedRecord('a', { metadata: { name: 'a', uid: 'a' } }, {}, scope);

/** For a scope that has stored state. */
const planAt = (scope, now) =>
  planHolds({
    mayBeHeldUnseen: () => false,
    scope,
    policy: { name: 'etcd' },
    isStored: true,
    stored: readState(fixture, PLACE),
    evidence: scope.evidence(() => undefined),
    brake: { count: 5, percent: 50 },
    time: { now, date: Date.UTC(2026, 0, 1) + now },
  });

test('the pin and the hold are kept for an hour after the last record, then removed', () => {
  const scope = new Scope(PLACE, 0);
  const { pin, hold } = readState(fixture, PLACE).state;
  expect(planAt(scope, HOUR - 1)).toMatchObject({ recheckAfterMs: 1, save: { pin, hold } });
  expect([HOUR - 1, HOUR].map((now) => planAt(scope, now).isFinished)).toEqual([undefined, true]);
});

test('a record that comes and goes starts that hour again', () => {
  const scope = new Scope(PLACE, 0);
  const record = recordIn(scope);
  scope.file(record, { state: 'unknown' }, 1);
  scope.file(record, undefined, 2);
  expect(planAt(scope, HOUR).recheckAfterMs).toBe(2);
});

test('the other clusters wait for a first answer, and not each time that a watch starts again', () => {
  let now = 0;
  const scope = new Scope(PLACE, now);
  scope.feed = { source: new Source({ now: () => now }) };
  scope.file(recordIn(scope), { state: 'unknown' }, now);
  now = START_MS - 1;
  scope.feed.source.restart();
  expect([scope.firstAnswerBy(now), scope.firstAnswerBy(START_MS)]).toEqual([START_MS, undefined]);
});
