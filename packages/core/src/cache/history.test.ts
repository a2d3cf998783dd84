import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Comparison } from './history.ts';

const write = fc.record({
  key: fc.constantFrom('a', 'b', 'c', 'elsewhere'),
  isDelete: fc.boolean(),
});
const writes = fc.array(write, { maxLength: 8 });

/** Each key's version after these writes. The first has revision 2, as in a new etcd. */
function stateAfter(history) {
  const state = new Map<string, string>();
  for (const [index, { key, isDelete }] of history.entries()) {
    if (isDelete) state.delete(key);
    else if (key !== 'elsewhere') state.set(key, String(index + 2));
  }
  return state;
}

/** `accepted` are writes that the cache took from responses, ahead of its watch. */
function agrees(told, server, accepted = []) {
  const versions = [...stateAfter([...told, ...accepted])];
  const cached = new Map<string, any>(
    versions.map(([key, resourceVersion]) => [key, { metadata: { resourceVersion } }]),
  );
  const comparison = new Comparison(cached, String(told.length + 1));
  return (
    [...stateAfter(server)].every(([key, version]) => comparison.agrees(key, version)) &&
    comparison.agreesAtEnd(String(server.length + 1))
  );
}

test('a history that only goes on is never taken for a restore', async () => {
  await fc.assert(
    fc.property(writes, writes, writes, (told, own, later) => {
      const accepted = own.filter(({ isDelete }) => !isDelete);
      expect(agrees(told, [...told, ...accepted, ...later], accepted as any)).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('after a restore, either it is noticed or the resumed watch tells every version that differs', async () => {
  await fc.assert(
    fc.property(writes, writes, writes, (kept, lost, later) => {
      const [told, server] = [
        [...kept, ...lost],
        [...kept, ...later],
      ];
      if (!agrees(told, server)) return;
      expect(server.length).toBeGreaterThanOrEqual(told.length);
      const cached = stateAfter(told);
      const differing = [...stateAfter(server)].filter(([key, is]) => cached.get(key) !== is);
      expect(differing.filter(([, version]) => Number(version) <= told.length + 1)).toEqual([]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a lost write that the cache took from a response is noticed', () => {
  const [a, elsewhere] = ['a', 'elsewhere'].map((key) => ({ key, isDelete: false }));
  expect(agrees([a], [a, elsewhere, elsewhere], [a] as any)).toBe(false);
  expect(agrees([elsewhere], [elsewhere], [a] as any)).toBe(false);
});

test('versions that have no order show nothing', () => {
  const cached = new Map<string, any>([['a', { metadata: { resourceVersion: 'y' } }]]);
  const comparison = new Comparison(cached, 'z');
  expect([comparison.agrees('a', 'x'), comparison.agreesAtEnd('x')]).toEqual([true, true]);
});
