import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyIndex } from './key-index.ts';
import { Store } from './store.ts';

const WHOLE = { apply: (response) => response };

const object = (version, uid = 'u') => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name: 'a', uid, resourceVersion: String(version) },
});

function setUp(progress = '9') {
  const changes: unknown[][] = [];
  const store = new Store((_key, ...both) =>
    changes.push(both.map((one) => one?.metadata.resourceVersion)),
  );
  store.progress = progress;
  return { store, changes };
}

test('a new UID is a delete and then an add, and a repeat is nothing', () => {
  const { store, changes } = setUp();
  for (const one of [object(1), object(1), object(2), object(3, 'other')]) store.put('a', one);
  store.remove('b');
  expect(changes).toEqual([
    [undefined, '1'],
    ['1', '2'],
    ['2', undefined],
    [undefined, '3'],
  ]);
});

test('however responses and events interleave, the cache never goes back and ends true', async () => {
  const history = fc.array(fc.constantFrom('write', 'write', 'delete'), {
    minLength: 1,
    maxLength: 12,
  });
  await fc.assert(
    fc.property(
      history,
      fc.array(fc.option(fc.nat(), { freq: 2 }), { maxLength: 30 }),
      (acts, schedule) => {
        let life = 0;
        const events = acts.map((act, n) => ({
          act,
          made: object(95 + n, `u${act === 'delete' ? life++ : life}`),
        }));
        const { store, changes } = setUp();
        const untold = [...events];
        const tell = ({ act, made }) => {
          const version = made.metadata.resourceVersion;
          if (!store.isOvertaken('a', version)) {
            if (act === 'delete') store.remove('a');
            else store.put('a', made);
          }
          store.progress = version;
        };
        for (const pick of schedule) {
          const answered = pick === null ? undefined : events[pick % events.length];
          if (answered?.act === 'write') store.accept(answered.made, WHOLE);
          else untold.splice(0, 1).forEach(tell);
        }
        untold.forEach(tell);
        const versions = changes.flatMap(([, after]) => (after ? [Number(after)] : []));
        expect(versions).toEqual([...new Set(versions)].toSorted((a, b) => a - b));
        expect(store.objects.get('a')).toBe(
          acts.at(-1) === 'write' ? events.at(-1)?.made : undefined,
        );
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test('a response that comes during a relist stands, whatever the list says', () => {
  for (const listed of [object(10), undefined]) {
    const { store, changes } = setUp();
    store.put('a', object(5));
    store.startOver();
    store.accept(object(12), WHOLE);
    if (listed) store.putListed('a', listed);
    else store.removeUnlisted(object(5), '10');
    store.reach('10');
    expect(store.isOvertaken('a', '11')).toBe(true);
    expect(changes).toEqual([
      [undefined, '5'],
      ['5', '12'],
    ]);
  }
});

test('no event older than a list brings back what that list lacks', () => {
  const { store } = setUp();
  store.put('a', object(5));
  store.removeUnlisted(object(5), '20');
  expect([store.objects.size, store.isOvertaken('a', '15')]).toEqual([0, true]);
  expect(store.isOvertaken('a', '21')).toBe(false);
});

test('other content under the same version is a change', () => {
  const { store, changes } = setUp();
  for (const data of ['lost', 'new', 'new']) store.put('a', { ...object(5), data });
  expect([changes.length, store.objects.get('a')?.data]).toEqual([2, 'new']);
});

test('a response is left out before the first list, or if versions have no order', () => {
  for (const [progress, version] of [
    ['', '10'],
    ['9', 'opaque'],
  ]) {
    const { store, changes } = setUp(progress);
    store.accept(object(version), WHOLE);
    expect(changes).toEqual([]);
  }
});

test('what it has passed outlasts a new list, unless the versions of the server went back', () => {
  const { store } = setUp('100');
  store.startOver();
  expect(['99', '100', '101', 'opaque'].map((version) => store.hasPassed(version))).toEqual([
    true,
    true,
    false,
    undefined,
  ]);
  store.forgetVersions();
  expect(store.hasPassed('99')).toBe(false);
});

test('an index gives what a scan would', async () => {
  const values = ['x', 'y', '__proto__'];
  const move = fc.tuple(
    fc.constantFrom('a', 'b', 'c', ''),
    fc.array(fc.constantFrom(...values), { maxLength: 3 }),
  );
  await fc.assert(
    fc.property(fc.array(move, { maxLength: 40, size: 'max' }), (moves) => {
      const index = new KeyIndex();
      const truth = new Map<string, string[]>();
      for (const [key, after] of moves) {
        index.move(key, truth.get(key) ?? [], after);
        truth.set(key, after);
        for (const value of values) {
          const scanned = [...truth.keys()].filter((one) => truth.get(one)?.includes(value));
          expect([...index.get(value)].toSorted()).toEqual(scanned.toSorted());
        }
      }
    }),
    { seed: 1 },
  );
});
