import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Document, stringify, visit } from 'yaml';
import {
  checked,
  deployment,
  fixed,
  FORCE,
  HELM_HOOK,
  HELM_POLICY,
  HOOK,
  job,
  objectsOf,
  OPTIONS,
  POLICY,
  WAITS,
  WAVE,
  WEIGHT,
} from '../test/fixtures/manifests.ts';

const RUNS = { seed: 7, numRuns: 150 };
const NAMES = ['a', 'b', 'c', 'd', 'e'];

const wave = fc.constantFrom('-2', '0', '1', 3, 'soon');
const annotations = fc.oneof(
  { weight: 1, arbitrary: fc.constantFrom(undefined, null, {}) },
  {
    weight: 4,
    arbitrary: fc.record(
      {
        note: fc.constantFrom('kept', 'two\nlines\n', 'a: #b'),
        [HELM_HOOK]: fc.constantFrom('post-install', 'post-install', 'pre-install', 'test'),
        [HELM_POLICY]: fc.constantFrom('hook-succeeded', 'before-hook-creation,hook-failed'),
        [OPTIONS]: fc.constantFrom(
          'Prune=false',
          'Replace=true,Prune=false',
          'Prune=false\n',
          null,
        ),
        [POLICY]: fc.constantFrom('HookSucceeded', 'BeforeHookCreation'),
        [WAVE]: wave,
        [WEIGHT]: wave,
      },
      { requiredKeys: [], noNullPrototype: true },
    ),
  },
);
const seldom = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, arbitrary);
const jobParts = fc.record({
  own: annotations,
  hook: seldom(fc.constantFrom('PreSync', 'Sync', 'PostSync', 'Skip')),
  waits: seldom(fc.subarray(NAMES, { maxLength: 2 })),
  ttl: seldom(fc.constant(60)),
});
const objects = fc
  .tuple(fc.array(jobParts, { minLength: 1, maxLength: 5 }), fc.subarray(NAMES), wave)
  .map(([parts, awaited, apiWave]) => [
    deployment({ [WAITS]: awaited.join(','), [WAVE]: apiWave }),
    ...parts.map(({ own, hook, waits, ttl }, index) => {
      const all = hook || waits ? { ...own, [HOOK]: hook, [WAITS]: waits?.join(',') } : own;
      return job(NAMES[index], {}, { ttlSecondsAfterFinished: ttl }, { annotations: all });
    }),
  ]);

function commented(object, options) {
  const document = new Document(object, { aliasDuplicateObjects: false });
  let count = 0;
  visit(document, {
    Pair(_, { key, value }) {
      if (count++ % 2 === 0) key.commentBefore = ` above ${count}`;
      else if ('value' in value) value.comment = ` beside ${count}`;
    },
  });
  return document.toString(options);
}

const STYLES = [
  (object) => stringify(object),
  (object) => stringify(object, { indent: 4, indentSeq: false, nullStr: '' }),
  (object) => stringify(object, { collectionStyle: 'flow' }),
  (object) => stringify(object, { defaultStringType: 'QUOTE_SINGLE', nullStr: '~' }),
  (object) => `${JSON.stringify(object)}\n`,
  (object) => `${JSON.stringify(object, null, '\t')}\n`,
  (object) => commented(object, { nullStr: '' }),
  (object) => stringify({ kind: 'List', items: [object] }),
];
const scenario = fc
  .record({
    list: objects,
    styles: fc.array(fc.constantFrom(...STYLES), { minLength: 6, maxLength: 6 }),
    lineEnd: fc.constantFrom('\n', '\r\n'),
    bom: fc.constantFrom('', '\uFEFF'),
    options: fc.constantFrom({}, {}, { strategy: 'hook' }, { for: 'flux' }, { for: 'helm' }),
  })
  .map(({ list, styles, lineEnd, bom, options }) => {
    const text = list.map((object, index) => styles[index](object)).join('---\n');
    return { input: bom + text.replaceAll('\n', lineEnd), options };
  });

function holds(name, property) {
  test(name, () =>
    fc.assert(
      fc.asyncProperty(scenario, async ({ input, options }) =>
        property({ input, options, fix: await fixed(input, options) }),
      ),
      RUNS,
    ),
  );
}

holds('fix twice equals fix once', async ({ fix, options }) => {
  expect(await fixed(fix.text, options)).toMatchObject({ text: fix.text, failed: fix.failed });
});

holds('fix exits 0 exactly when no error and no immutable is left', async ({ fix, options }) => {
  const { brief } = await checked(fix.text, options);
  expect(brief.some((finding) => /^error|immutable/.test(finding))).toBe(fix.failed);
  // What is left needs a person, and is never an edit that went wrong.
  expect(fix.stderr).not.toMatch(/Fix: (?:set|remove spec)/);
});

holds('documents whose values do not change keep their bytes', ({ input, fix }) => {
  const after = fix.text.split(/^---\r?\n/m);
  const valuesOf = (text) => JSON.stringify(objectsOf(text));
  const before = input.split(/^---\r?\n/m);
  expect(after.map((text, n) => text === before[n])).toEqual(
    before.map((text, n) => valuesOf(text) === valuesOf(after[n])),
  );
});

holds('comments, line ends, key order and other values survive', ({ input, fix }) => {
  const comments = (text) => text.match(/# (?:above|beside) \d+/g);
  const lineEnds = (text) => new Set(text.match(/\r?\n/g));
  expect(comments(fix.text)).toEqual(comments(input));
  expect(lineEnds(fix.text)).toEqual(lineEnds(input));
  expect(fix.text.match(/Prune=false/g)).toEqual(input.match(/Prune=false/g));

  const ours = [HOOK, POLICY, WAVE, OPTIONS, HELM_POLICY, FORCE, 'ttlSecondsAfterFinished'];
  const theirs = (text) =>
    JSON.stringify(objectsOf(text), (key, value) => {
      if (key === 'annotations' && Object.keys(value ?? {}).every((name) => ours.includes(name)))
        return undefined;
      if (key === 'name') return value.replace(/-[0-9a-f]{8}$/, '');
      return ours.includes(key) ? undefined : value;
    });
  expect(theirs(fix.text)).toBe(theirs(input));
});

test('annotations shared through an anchor change only on the Job that needs it', async () => {
  const input = `kind: List
items:
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: a
      annotations: &shared
        team: shop # ours
    spec:
      template:
        metadata: { annotations: *shared }
  - kind: ConfigMap
    metadata:
      annotations:
        <<: *shared
`;
  const { text } = await fixed(input);
  const expected = JSON.parse(JSON.stringify(objectsOf(input)));
  expected[0].metadata.annotations[OPTIONS] = 'Force=true,Replace=true';
  expect(objectsOf(text)).toEqual(expected);
  expect(text).toContain('team: shop # ours');
});
