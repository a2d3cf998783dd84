import { expect, test } from 'vitest';
import { markedKeys, markerFor, policyOfMarker } from './markers.ts';

const TEAM = { section: 'labels', key: 'team' };
const NOTE = { section: 'annotations', key: 'note' };
const VERSION_1 = {
  '5cd74d015cf4.owned.trueup.dev/us': '{"version":1,"label":"team"}',
  'edb465624291.owned.trueup.dev/us': '{"version":1,"annotation":"note","digest":"ui30kDosFOh"}',
};
const web = { name: 'web', labels: { team: 'a' }, annotations: { note: 'x', ...VERSION_1 } };

test('markers of version 1 are read, and written byte for byte', () => {
  expect(markedKeys('us', web)).toEqual([TEAM, NOTE]);
  expect([markerFor('us', 'web', TEAM, 'a'), markerFor('us', 'web', NOTE, 'x')]).toEqual(
    Object.entries(VERSION_1),
  );
  expect(Object.keys(web.annotations).map(policyOfMarker)).toEqual([undefined, 'us', 'us']);
});

test("a label's marker holds only on its object, and an annotation's only for its value", () => {
  expect(markedKeys('us', { ...web, name: 'other' })).toEqual([NOTE]);
  expect(markedKeys('us', { ...web, annotations: { ...web.annotations, note: 'y' } })).toEqual([
    TEAM,
  ]);
  expect(markedKeys('them', web)).toEqual([]);
});
