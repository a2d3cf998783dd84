// The pure steps from an event to a deletion, run on random histories and judged by a plain model.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { observe } from '../backing/observe.ts';
import { Source } from '../backing/source.ts';
import { decide, dueAt } from '../holds/decide.ts';
import { BLANK, readState, toStateObject } from '../holds/format.ts';
import { assess } from '../records/assess.ts';
import { Scope, TrackedRecord } from '../records/scope.ts';
import { checkLive, stillHolds } from './live-check.ts';

const GRACE_MS = 5000;
const BRAKE = { count: 2, percent: 50 };
const PLACE = { namespace: 'ns', cluster: '' };
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

class Simulation {
  now = 0;
  files = new Set(NAMES);
  cached = new Set(NAMES);
  records = new Set(NAMES);
  isLagging = false;
  isDown = false;
  stored = toStateObject({ namespace: 'system', policy: 'p' }, PLACE, BLANK);
  /** The model: since when each record has looked orphaned without a break. */
  absentSince = new Map();
  source = new Source({ now: () => this.now });

  constructor() {
    this.restart();
  }

  restart() {
    this.scope = new Scope(PLACE, this.now);
    this.scope.feed = { source: this.source };
    this.entries = [...this.records].map((name) => {
      const reference = { cluster: '', namespace: 'ns', names: [name] };
      return new TrackedRecord(name, { metadata: { name, uid: name } }, reference, this.scope);
    });
    this.setDown(this.isDown);
  }

  setDown(isDown) {
    this.isDown = isDown;
    this.absentSince.clear();
    this.source.view = { type: 'unavailable', cause: 'down' };
    this.notice();
    if (!isDown) this.source.view = this.syncedView();
    this.notice();
  }

  syncedView() {
    return {
      type: 'synced',
      watch: {
        isTrusted: true,
        lookup: (name) => ({ type: this.cached.has(name) ? 'present' : 'absent' }),
        refFor: (name) => ({ name }),
      },
      reader: {
        find: async ({ name }) => (this.files.has(name) ? {} : undefined),
        discovery: { serves: async () => true, resolve: async () => ({ verbs: [] }) },
      },
    };
  }

  notice() {
    if (!this.isLagging) this.cached = new Set(this.files);
    for (const entry of this.entries.filter(({ key }) => this.records.has(key))) {
      this.scope.file(entry, assess(entry, observe(entry.reference, this.scope.view)), this.now);
      if (this.isDown || this.cached.has(entry.key)) this.absentSince.delete(entry.key);
      else if (!this.absentSince.has(entry.key)) this.absentSince.set(entry.key, this.now);
    }
  }

  async reconcile() {
    const { now, scope } = this;
    const stored = readState(JSON.parse(JSON.stringify(this.stored)), PLACE);
    expect(stored.type).toBe('sound');
    const recordWith = (mark) => scope.records.values().find((one) => one.mark === mark);
    this.decision = decide(scope.evidence(recordWith), stored, BRAKE, { now, date: now });
    const { next, free, settlesAt, restartsGrace } = this.decision;
    if (restartsGrace) scope.restartGrace(now);
    this.stored = toStateObject({ namespace: 'system', policy: 'p' }, PLACE, next);
    const due = free.filter((entry) => Math.max(dueAt(entry, GRACE_MS), settlesAt) <= now);
    if (due.length === 0) return;
    const context = { flags: { concurrency: 2 }, clock: { now: () => now } };
    const { proofs } = await checkLive(context, this.source, scope.view, due);
    for (const proof of proofs) if (stillHolds(proof, now)) this.delete(proof.entry);
  }

  delete(entry) {
    expect(this.isDown).toBe(false);
    expect(this.files.has(entry.key)).toBe(false);
    expect(this.now - this.absentSince.get(entry.key)).toBeGreaterThanOrEqual(GRACE_MS);
    expect(this.records.size === 1 || [...this.records].some((name) => this.cached.has(name))).toBe(
      true,
    );
    this.records.delete(entry.key);
    this.scope.file(entry, undefined, this.now);
  }
}

const name = fc.constantFrom(...NAMES);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constant('vanish'), name) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('appear'), name) },
  {
    weight: 4,
    arbitrary: fc.tuple(fc.constant('wait'), fc.constantFrom(1, 2500, 4999, 5000, 4e6)),
  },
  fc.tuple(fc.constantFrom('down', 'lag', 'restart'), fc.boolean()),
);
const ACTS = {
  vanish: (world, file) => world.files.delete(file),
  appear: (world, file) => world.files.add(file),
  wait: (world, ms) => (world.now += ms),
  down: (world, isDown) => world.setDown(isDown),
  lag: (world, isLagging) => (world.isLagging = isLagging),
  restart: (world) => world.restart(),
};
const HEALING = [
  ['lag', false],
  ['down', false],
  ['wait', GRACE_MS],
  ['wait', GRACE_MS],
];

test('nothing goes without an unbroken absence and a live check, and each lasting orphan goes or is held', async () => {
  const seen = { deleted: 0, held: 0 };
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 60, size: 'max' }),
    async (steps) => {
      const world = new Simulation();
      for (const [act, argument] of [...steps, ...HEALING]) {
        ACTS[act](world, argument);
        world.notice();
        await world.reconcile();
      }
      const held = world.decision.held.map(({ key }) => key).toSorted();
      expect([...world.records].filter((record) => !world.files.has(record))).toEqual(held);
      seen.deleted += NAMES.length - world.records.size;
      seen.held += held.length;
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 200 });
  expect(Math.min(seen.deleted, seen.held)).toBeGreaterThan(25);
});
