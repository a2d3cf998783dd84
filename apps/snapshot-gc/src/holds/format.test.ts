import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { damaged, pathsIn } from '../../test/damage.ts';
import fixture from '../../test/fixtures/state-v1.json' with { type: 'json' };
import { markOf, readState, toStateObject } from './format.ts';

const place = { namespace: 'fleet', cluster: 'edge-kubeconfig' };
const memory = {
  pin: '0b6f1c1e-52a4-4c0b-9d3e-7f1a2b3c4d5e',
  count: 6,
  peaks: [{ count: 12, until: Date.UTC(2026, 0, 1, 1) }],
  hold: {
    since: Date.UTC(2026, 0, 1, 0, 10),
    brake: { count: 5, percent: 50 },
    peak: 12,
    drained: 6,
    initialOrphans: 1,
    marks: ['uid-1', 'uid-2'].map(markOf),
  },
  approved: [markOf('uid-3')],
  approval: '5d0c1f6e9b7a2c34',
};
const changed = (change) =>
  readState({ ...fixture, state: { ...fixture.state, ...change } }, place);

test('version 1 is read and written as the fixture has it', () => {
  expect(readState(fixture, place)).toEqual({ type: 'sound', state: memory });
  expect(toStateObject({ namespace: 'trueup-system', policy: 'etcd' }, place, memory)).toEqual(
    fixture,
  );
});

test.each([
  [{ version: 2 }, /version 2, from a newer release/],
  [{ pin: undefined }, /state.pin/],
  [{ count: -1 }, /state.count/],
  [{ hold: { ...fixture.state.hold, marks: '' } }, /state.hold.marks/],
  [{ approved: 'all' }, /state.approved/],
  [{ hodl: {} }, /damaged at state/],
])('%j is damage', (change, cause) => {
  expect(changed(change)).toEqual({ type: 'damaged', cause: expect.stringMatching(cause) });
});

test('no value in place of a hold reads as no hold', async () => {
  const property = fc.property(fc.jsonValue(), (hold) => changed({ hold }).type === 'damaged');
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test('state with any field damaged is refused, or keeps its pin and hold and approves no more', async () => {
  const paths = pathsIn(fixture).filter(([first]) => first === 'state');
  const property = fc.property(damaged(fixture, paths), (object) => {
    const read = readState(object, place);
    if (read.type === 'damaged') return;
    expect(read.state).toMatchObject({ pin: expect.any(String), hold: expect.any(Object) });
    expect(memory.hold.marks).not.toContain(read.state.approved[0]);
  });
  await fc.assert(property, { seed: 4, numRuns: 1000 });
});
