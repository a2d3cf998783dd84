import { describe, expect, test } from 'vitest';
import { feedsBack } from './cycles.ts';
import { authorOf, catchUp, firstSeen, isPastOf, later } from './history.ts';
import { derivationFor, digestWithout } from './marks.ts';
import { writersOf } from './writers.ts';

const writer = (manager, second, size = 10) => ({ manager, time: `00:0${second}`, size });
const at = (resourceVersion, more = {}) => ({ uid: 'u', resourceVersion, ...more });

describe('the author of a step', () => {
  const before = [writer('operator', 1), writer('human', 1)];
  test.for([
    ['a later time of a foreign', [writer('operator', 1, 5), writer('human', 2)], 'foreign'],
    ['more fields within one second', [writer('operator', 1), writer('human', 1, 20)], 'foreign'],
    ['a new manager', [...before, writer('other', 1)], 'foreign'],
    ['a pure removal', [writer('operator', 1), writer('human', 1, 5)], 'applier'],
    ['both at once', [writer('operator', 2), writer('human', 2)], 'applier'],
  ])('is told from %s', ([, writers, author]) => {
    expect(authorOf({ writers: before }, { writers }, ['operator'])).toBe(author);
  });
});

describe('a history', () => {
  test('knows nothing of the past of a member with a status, or with a foreign', () => {
    expect(firstSeen(at('9', { digest: 'a' }), undefined).staleBelow).toBeUndefined();
    expect(
      firstSeen(at('9', { writers: [writer('human', 1)] }), ['op']).staleBelow,
    ).toBeUndefined();
    expect(firstSeen(at('9', { writers: [writer('op', 1)] }), ['op']).staleBelow).toBe('9');
  });

  test('accuses only the versions from before a gap', () => {
    expect(catchUp(at('99', { digest: 'a' }), at('150', { digest: 'b' }), undefined)).toMatchObject(
      {
        resourceVersion: '150',
        staleBelow: '100',
      },
    );
  });

  test('accuses none where versions are not numbers', () => {
    const history = catchUp(at('x', { digest: 'a' }), at('y', { digest: 'b' }), undefined);
    expect(history).toEqual(at('y', { digest: 'b' }));
  });

  test("is not a member's past if the same version now has other content", () => {
    const stored = at('9', { digest: 'a' });
    expect(isPastOf(stored, at('9', { digest: 'a' }))).toBe(true);
    expect(isPastOf(stored, at('9', { digest: 'b' }))).toBe(false);
  });

  test('that is stored gives way only to an applied write after it', () => {
    const stored = at('10');
    expect(later(stored, at('12'))).toBe(stored);
    expect(later(stored, at('12', { staleBelow: '8' }))).toBe(stored);
    expect(later(stored, at('12', { staleBelow: '11' }))?.resourceVersion).toBe('12');
  });
});

describe('marks', () => {
  const object = (metadata, more = {}) => ({
    metadata: { name: 'a', ...metadata },
    spec: 1,
    ...more,
  });
  const revision = { 'f:metadata': { 'f:annotations': { 'f:revision': {} } } };
  const managedFields = [{ manager: 'controller', subresource: 'status', fieldsV1: revision }];

  test('pass over the status, and keys that a status write set', () => {
    const plain = digestWithout('status', object({}));
    const annotations = { revision: '2' };
    expect(digestWithout('status', object({ annotations, managedFields }, { status: 1 }))).toBe(
      plain,
    );
    expect(digestWithout('status', object({ annotations }))).not.toBe(plain);
    expect(writersOf(object({ managedFields }))).toEqual([]);
  });

  test('name no writer that holds only a map that others fill', () => {
    const holding = (manager, labels) => ({
      manager,
      fieldsV1: { 'f:metadata': { 'f:labels': labels } },
    });
    const entries = [holding('first', {}), holding('second', { 'f:a': {}, 'f:b': {} })];
    expect(writersOf(object({ managedFields: entries }))).toEqual([
      { manager: 'second', time: '', size: 2 },
    ]);
  });

  test('name no writer that holds only a status, also without a subresource', () => {
    const status = { 'f:status': { '.': {}, 'f:phase': {} } };
    const entries = [
      { manager: 'probe', fieldsV1: status },
      { manager: 'operator', fieldsV1: { ...status, 'f:spec': {} } },
    ];
    expect(writersOf(object({ managedFields: entries }))).toEqual([
      { manager: 'operator', time: '', size: 1 },
    ]);
  });

  test('in a cycle pass over only the versions that a list states', () => {
    const digest = (name, resourceVersion) =>
      digestWithout(
        'listedVersions',
        object({}, { status: { list: [{ name, resourceVersion }] } }),
      );
    expect(digest('b', '1')).toBe(digest('b', '2'));
    expect(digest('b', '1')).not.toBe(digest('c', '1'));
  });

  test('need no body of a kind without a status subresource', () => {
    const secret = { apiVersion: 'v1', kind: 'Secret' };
    expect(derivationFor({ track: 'Applied' }, secret, false)).toBeUndefined();
    expect(derivationFor({ track: 'Applied', appliedBy: ['a'] }, secret, false)?.needsBody).toBe(
      false,
    );
  });
});

test('a list feeds back only through a chain of policies that write', () => {
  const [a, b, c] = ['A', 'B', 'C'].map((kind) => ({ apiVersion: 'x.io/v1', kind }));
  const lists = (parent, member, mode = 'Write') => ({
    parent,
    members: [member],
    parentStatus: { mode },
  });
  expect(feedsBack(a, b, [lists(a, b), lists(b, c), lists(c, a)])).toBe(true);
  expect(feedsBack(a, b, [lists(a, b), lists(b, c), lists(c, a, 'Audit')])).toBe(false);
  expect(feedsBack(a, b, [lists(a, b), lists(b, c)])).toBe(false);
});
