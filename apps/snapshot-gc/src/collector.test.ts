import { expect, test, vi } from 'vitest';
import fixture from '../test/fixtures/state-v1.json' with { type: 'json' };
import { HoldHistory } from './approval/history.ts';
import { Source, START_MS } from './backing/source.ts';
import { Collector } from './collector.ts';
import { Entry } from './entry.ts';
import { Scope } from './scope.ts';

const HOUR = 3_600_000;

/** A collector with stored state and no records, on a clock that `runAt` moves. */
function emptied() {
  let now = 0;
  let stored = fixture;
  const clock = { now: () => now, date: () => new Date(Date.UTC(2026, 0, 1) + now) };
  const client = { update: async (object) => object, delete: vi.fn() };
  const watch = { get: () => stored, accept: (object) => (stored = object) };
  const scope = new Scope({ namespace: 'fleet', cluster: 'edge-kubeconfig' });
  const tools = {
    context: { clock, policy: { name: 'etcd' } },
    holds: new HoldHistory(),
    policyBrake: { isDamaged: false },
    rules: { graceMs: 0, brake: { count: 5, percent: 50 } },
    store: { client, watch, namespace: 'trueup-system', policy: 'etcd' },
  };
  const collector = new Collector(tools, scope);
  const runAt = (time) => {
    now = time;
    return collector.reconcile({});
  };
  return { scope, collector, clock, client, watch, runAt };
}

test('the pin and the hold are kept for an hour after the last record, then removed', async () => {
  const { client, watch, runAt } = emptied();
  expect(await runAt(0)).toEqual({ type: 'requeue', afterMs: HOUR });
  expect(await runAt(HOUR - 1)).toEqual({ type: 'requeue', afterMs: 1 });
  expect(watch.get().state).toMatchObject({ pin: fixture.state.pin, hold: fixture.state.hold });
  expect(client.delete).not.toHaveBeenCalled();
  expect(await runAt(HOUR)).toEqual({ type: 'finished' });
  expect(client.delete).toHaveBeenCalledOnce();
});

test.each([
  ['can be seen', { type: 'clear', watch: { isTrusted: true } }],
  ['has yet to answer', { type: 'blind', patientUntil: Infinity }],
])('a record whose cluster %s starts that hour again', async (_, sight) => {
  const { scope, client, runAt } = emptied();
  const entry = new Entry('a', { metadata: { name: 'a', uid: 'a' } }, {}, scope);
  await runAt(0);
  scope.feed = { source: Object.assign(new Source({ now: () => 1 }), { sight }) };
  scope.file(entry, { state: 'present' }, 1);
  await runAt(1);
  scope.feed = undefined;
  scope.file(entry, undefined, 2);
  await runAt(2);
  expect(await runAt(HOUR)).toEqual({ type: 'requeue', afterMs: 2 });
  expect(client.delete).not.toHaveBeenCalled();
});

test('the other clusters wait for a first answer, and not each time that a watch starts again', async () => {
  const { scope, collector, clock, watch, runAt } = emptied();
  watch.accept(undefined);
  const source = new Source(clock);
  scope.feed = { source };
  const entry = new Entry('a', { metadata: { name: 'a', uid: 'a' } }, {}, scope);
  scope.file(entry, { state: 'unknown' }, 0);
  await runAt(START_MS - 1);
  source.restart();
  expect(collector.share().startsBy).toBe(START_MS);
  await runAt(START_MS);
  expect(collector.share().startsBy).toBeUndefined();
});
