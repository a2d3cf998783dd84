import { parseVersioned } from '@trueup/core/state';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { digest } from '../keys/digest.ts';
import { RECORD_FORMAT } from './format.ts';

const parseRecord = (text) => parseVersioned(RECORD_FORMAT, text);

const VERSION_1 =
  '{"version":1,"paths":[{"apiVersion":"apps/v1","kind":"Deployment","path":"spec.template.metadata","allowRollout":true}],"rollouts":[["TQBMbDRfzFu","AAAAAAAAAAA"]]}';

test('a record of version 1 is read', () => {
  const record = {
    paths: [
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        path: 'spec.template.metadata',
        allowRollout: true,
      },
    ],
    rollouts: [[digest('Deployment.apps shop/web'), 'AAAAAAAAAAA']],
  };
  expect(parseRecord(VERSION_1)).toEqual(record);
});

test.each([
  ['cut short', VERSION_1.slice(0, -3)],
  ['of a later version', VERSION_1.replace('"version":1', '"version":2')],
  ['with an unsafe path', VERSION_1.replace('spec.template', '__proto__')],
])('a record %s is not read', (_what, text) => {
  expect(parseRecord(text)).toBeUndefined();
});

const { paths, rollouts } = JSON.parse(VERSION_1);
const orAnything = (value) =>
  fc.oneof({ weight: 4, arbitrary: value }, { weight: 1, arbitrary: fc.jsonValue() });
const nearly = (value) => orAnything(fc.constant(value));
const nearPath = fc.record({
  apiVersion: nearly(paths[0].apiVersion),
  kind: nearly(paths[0].kind),
  path: orAnything(fc.constantFrom('metadata', 'spec.x', 'spec..x', '', '__proto__.x')),
  allowRollout: nearly(true),
});
const nearRecord = fc
  .record({
    version: nearly(1),
    paths: orAnything(fc.array(nearPath, { maxLength: 2 })),
    rollouts: nearly(rollouts),
  })
  .map((value) => JSON.stringify(value));
const mangled = fc
  .tuple(fc.nat(VERSION_1.length), fc.nat(3), fc.string({ maxLength: 2 }))
  .map(([at, cut, text]) => VERSION_1.slice(0, at) + text + VERSION_1.slice(at + cut));

test('any text is either not read, or gives just the safe paths that it lists', async () => {
  let read = 0;
  await fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.json(), nearRecord, mangled), (text) => {
      const record = parseRecord(text);
      if (!record) return;
      read++;
      expect(JSON.parse(text)).toMatchObject({ version: 1, ...record });
      const steps = record.paths.flatMap(({ path }) => path.split('.'));
      expect(steps.filter((step) => step === '' || step === '__proto__')).toEqual([]);
    }),
    { seed: 3, numRuns: 400 },
  );
  expect(read).toBeGreaterThan(10);
});
