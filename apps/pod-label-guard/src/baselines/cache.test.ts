import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BaselineCache } from './cache.ts';
import { decodeShard, encodeShard } from './format.ts';
import { MOST_BYTES_IN_A_SHARD, MOST_PODS_IN_A_SHARD, pack } from './pack.ts';

const pinned = (value) => ({
  origin: 'Creation',
  values: [{ in: 'annotations', key: 'k', value }],
});
const read = (name, text) => decodeShard({ ...JSON.parse(text), metadata: { name } }).value;

/** Carries out a cache's writes on `shards`, but for those that `lands` refuses. */
function save(cache, shards, lands = () => true) {
  for (const { name = crypto.randomUUID(), baselines } of pack(cache.contents()).filter(lands)) {
    if (baselines.size > 0) shards.set(name, JSON.stringify(encodeShard(baselines.values())));
    else shards.delete(name);
    cache.read(name, shards.has(name) ? read(name, shards.get(name)) : undefined);
  }
}

function filled(pods, value = '1') {
  const [cache, shards] = [new BaselineCache(), new Map()];
  for (let pod = 0; pod < pods; pod++) cache.set(`${pod}`, 'a/b', pinned(value));
  save(cache, shards);
  return { cache, shards };
}

test('a new pod takes the place of one that goes, in the same write', () => {
  const { cache, shards } = filled(2 * MOST_PODS_IN_A_SHARD);
  cache.forget(`${MOST_PODS_IN_A_SHARD}`);
  cache.set('new', 'a/b', pinned('1'));
  expect(pack(cache.contents())).toHaveLength(1);
  save(cache, shards);
  expect(shards.size).toBe(2);
  expect(pack(cache.contents())).toEqual([]);
});

test.each([
  { gaps: 'small gaps are left', every: 100, shardsAfter: 11 },
  { gaps: 'large gaps are filled', every: 2, shardsAfter: 10 },
])('in a burst, $gaps, at the cost of one write', ({ every, shardsAfter }) => {
  const pods = 10 * MOST_PODS_IN_A_SHARD;
  const { cache, shards } = filled(pods);
  for (let pod = 0; pod < pods; pod += every) cache.forget(`${pod}`);
  save(cache, shards);
  for (let pod = 0; pod < 50; pod++) cache.set(`new-${pod}`, 'a/b', pinned('1'));
  expect(pack(cache.contents())).toHaveLength(1);
  save(cache, shards);
  expect(shards.size).toBe(shardsAfter);
});

test('a batch does not look into shards that are full by size', () => {
  const { cache } = filled(100, '.'.repeat(10_000));
  let looks = 0;
  const { values } = cache.get('0');
  Object.defineProperty(cache.get('0'), 'values', { get: () => (looks++, values) });
  cache.set('new', 'a/b', pinned('.'.repeat(10_000)));
  expect(pack(cache.contents())).toHaveLength(1);
  expect(looks).toBe(0);
});

test('a stored baseline wins over one taken before the cache had heard of it', () => {
  const [leader, standby, shards] = [new BaselineCache(), new BaselineCache(), new Map()];
  leader.set('uid', 'a/b', pinned('born'));
  standby.set('uid', 'a/b', pinned('changed'));
  save(leader, shards);
  for (const [name, text] of shards) standby.read(name, read(name, text));
  expect(standby.get('uid')).toMatchObject(pinned('born'));
  expect(pack(standby.contents())).toEqual([]);
});

test('whichever writes fail on the way, a restart reads back what was set', async () => {
  const step = fc.record({
    uid: fc.constantFrom('a', 'b', 'c', 'd', 'e', 'f'),
    size: fc.constantFrom(undefined, 1, 60_000, 130_000),
    saves: fc.array(fc.boolean(), { maxLength: 3 }),
  });
  const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const [cache, shards, wanted] = [new BaselineCache(), new Map(), new Map()];
    for (const [index, { uid, size, saves }] of steps.entries()) {
      const value = size && `${index}`.padEnd(size, '.');
      if (value) cache.set(uid, 'a/b', pinned(value));
      else cache.forget(uid);
      wanted.set(uid, value);
      save(cache, shards, (_write, at) => saves[at]);
    }
    save(cache, shards);
    expect(pack(cache.contents())).toEqual([]);
    const restarted = new BaselineCache();
    for (const [name, text] of [...shards].toReversed()) {
      expect(text.length).toBeLessThan(MOST_BYTES_IN_A_SHARD);
      restarted.read(name, read(name, text));
    }
    const brief = (value) => value?.slice(0, 4);
    for (const [uid, value] of wanted)
      expect(brief(restarted.get(uid)?.values[0].value)).toBe(brief(value));
  });
  await fc.assert(property, { seed: 4, numRuns: 30 });
});
