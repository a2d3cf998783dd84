import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldAt, isMap } from '../objects/fields.ts';
import { jsonPointer, keyPatch } from './key-patch.ts';
import { otherManagerOf } from './managers.ts';

const KEYS = ['a', 'example.com/b', '~0', '__proto__', 'constructor'];
const MAPS = [['labels'], ['template', 'labels']];
const key = fc.constantFrom(...KEYS);
const text = fc.constantFrom('', 'x', 'null');
const map = fc.oneof(
  fc.constantFrom(undefined, null),
  fc.array(fc.tuple(key, text)).map(Object.fromEntries),
);
const objects = fc.record({ labels: map, template: fc.option(fc.record({ labels: map })) });
const editLists = fc.uniqueArray(
  fc.record({ map: fc.constantFrom(...MAPS), key, value: fc.option(text, { freq: 2 }) }),
  {
    selector: (edit) => `${edit.map.join()} ${edit.key}`,
  },
);

/** RFC 7386. */
function merge(target, patch) {
  if (!isMap(patch)) return patch;
  const result = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) result.delete(name);
    else result.set(name, merge(result.get(name), value));
  }
  return Object.fromEntries(result);
}

test('a patch makes its edits, touches no other key, and is not needed twice', async () => {
  await fc.assert(
    fc.property(objects, editLists, (object, edits) => {
      const patch = keyPatch(object, edits);
      const after = merge(object, JSON.parse(JSON.stringify(patch ?? {})));
      for (const path of MAPS)
        for (const name of KEYS) {
          const edit = edits.find((one) => one.map.join() === path.join() && one.key === name);
          const expected = edit ? (edit.value ?? undefined) : fieldAt(object, [...path, name]);
          expect(fieldAt(after, [...path, name])).toBe(expected);
        }
      expect(keyPatch(after, edits)).toBeUndefined();
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a pointer escapes ~ before /', () => {
  expect(jsonPointer(['a/b', '~1', ''])).toBe('/a~1b/~01/');
});

test('the rival is the latest other manager of one of the fields', () => {
  const entry = (manager, time, label) => ({
    manager,
    time,
    fieldsV1: { 'f:labels': { [`f:${label}`]: {} } },
  });
  const managedFields = [
    entry('old', '1', 'a'),
    entry('new', '2', 'a'),
    entry('us', '3', 'a'),
    entry('bystander', '4', 'b'),
  ];
  const object: any = { metadata: { managedFields } };
  expect(otherManagerOf(object, [['labels', 'a']], 'us')).toBe('new');
  expect(otherManagerOf(object, [['labels', 'c']], 'us')).toBeUndefined();
});
