import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  identityOf,
  RelatedObjects,
  toObjectReference,
  toOpenShiftReference,
} from './related-objects.ts';

const object = (
  name,
  resourceVersion,
  more = {},
  kind = { apiVersion: 'v1', kind: 'ConfigMap' },
) => ({
  ...kind,
  metadata: { name, namespace: 'ns', uid: `uid-${name}`, resourceVersion, ...more },
});
const role = (apiVersion, version) => object('r', version, {}, { apiVersion, kind: 'Role' });

test('an entry states the version of the last response, and a late one is ignored', () => {
  const related = new RelatedObjects();
  for (const version of ['9', '10', '9']) related.record(object('a', version));
  expect(related.list).toEqual([toObjectReference(object('a', '10'))]);
});

test('a recreated object replaces its entry, whatever its version', () => {
  const related = new RelatedObjects([toObjectReference(object('a', '900'))]);
  related.record(object('a', '5', { uid: 'new' }));
  expect(related.list).toMatchObject([{ uid: 'new', resourceVersion: '5' }]);
});

test('another API version leaves no duplicate, and another group is another object', () => {
  const related = new RelatedObjects([toObjectReference(role('a.io/v1beta1', '1'))]);
  related.record(role('a.io/v1', '1'));
  related.record(role('b.io/v1', '1'));
  expect(related.list.map(({ apiVersion }) => apiVersion)).toEqual(['a.io/v1', 'b.io/v1']);
});

test('the status needs a write only if the list differs from the stored one', () => {
  const [a, b] = [object('a', '1'), object('b', '2')].map(toObjectReference);
  const related = new RelatedObjects([a, b]);
  related.record(object('a', '1'));
  expect(related.hasChanged).toBe(false);
  related.record(object('a', '3'));
  expect(related.hasChanged).toBe(true);
  expect(new RelatedObjects([a, a, b]).hasChanged).toBe(true);
  expect(new RelatedObjects().hasChanged).toBe(false);
});

test('forgetting by UID leaves a newer namesake', () => {
  const old = toObjectReference(object('a', '1'));
  const related = new RelatedObjects([old]);
  related.record(object('a', '2', { uid: 'new' }));
  related.forget(old);
  expect(related.get(old)?.uid).toBe('new');
  related.forget({ ...old, uid: undefined });
  expect(related.list).toEqual([]);
});

test('a cluster-scoped object has no namespace in either shape', () => {
  const reference = toObjectReference(object('a', '1', { namespace: undefined }));
  expect(reference).not.toHaveProperty('namespace');
  expect(toOpenShiftReference({ group: '', plural: 'nodes' }, reference)).toStrictEqual({
    group: '',
    resource: 'nodes',
    name: 'a',
  });
});

test('identities sort as group, kind, namespace and name do', async () => {
  const part = fc.stringMatching(/^[ab.-]{0,3}$/);
  const parts = fc.tuple(part, part, part, part);
  const identity = ([group, kind, namespace, name]) =>
    identityOf({ apiVersion: group ? `${group}/v1` : 'v1', kind, namespace, name });
  await fc.assert(
    fc.property(parts, parts, (a, b) => {
      const first = a.findIndex((value, index) => value !== b[index]);
      expect(identity(a) < identity(b)).toBe(first >= 0 && a[first] < b[first]);
    }),
    { seed: 6, numRuns: 500 },
  );
});
