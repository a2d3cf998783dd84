import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { editSource } from './edit.ts';
import { encodeText } from './encoding.ts';
import { openManifests } from './read.ts';
import { joinStreams } from './split.ts';

/** Edits the field `m.k` of the first manifest. */
async function edit(input, value = 'v', field = ['m', 'k']) {
  const { sources, manifests } = await openManifests(['-'], Readable.from([Buffer.from(input)]));
  const [manifest] = manifests;
  const { text, refused } = editSource(sources[0], [{ manifest, field, value }]);
  return { text, refused: refused.length, bytes: encodeText(text, sources[0].encoding) };
}

function edits(value, rows) {
  test.each(rows)('%s', async (_, input, text) => {
    expect(await edit(input, value)).toMatchObject({ text, refused: 0 });
  });
}

describe('setting a field changes only what it must', () => {
  edits('v', [
    ['a block map', 'm:\n    a: 1 # c\n\n# d\nz: 1\n', 'm:\n    a: 1 # c\n    k: v\n\n# d\nz: 1\n'],
    ['a missing map', 'a:\n- 1\n-', 'a:\n- 1\n-\nm:\n  k: v'],
    ['an empty value', 'm: # c\nz: 1\n', 'm: # c\n  k: v\nz: 1\n'],
    ['null', 'm: null # c\r\nz: 1\r\n', 'm: # c\r\n  k: v\r\nz: 1\r\n'],
    ['an empty flow map', 'm: {}\n', 'm: {"k": "v"}\n'],
    ['a flow map with a last comma', 'm: {a: [1,], }\n', 'm: {a: [1,], "k": "v", }\n'],
    ['a flow key with no value', '{m, z: 1}', '{m: {"k": "v"}, z: 1}'],
    ['JSON', '{\n\t"m": {\n\t\t"a": 1\n\t}\n}', '{\n\t"m": {\n\t\t"a": 1,\n\t\t"k": "v"\n\t}\n}'],
    ['a number', 'm:\n  k: 5 # c\n', 'm:\n  k: v # c\n'],
    ['a quoted text', "m:\n  k: 'a'\n", 'm:\n  k: "v"\n'],
    ['a key with no value', 'm:\n  k:\nz: 1', 'm:\n  k: v\nz: 1'],
    ['a folded text', 'm:\n  k: >- # c\n    a\n    b\nz: 1', 'm:\n  k: v # c\nz: 1'],
    ['a map that ends in a literal text', 'm:\n  a: |\n    b', 'm:\n  k: v\n  a: |\n    b'],
    ['a bracket too far left', 'm:\n  a: [\n1\n]\nz: 1', 'm:\n  a: [\n1\n]\n  k: v\nz: 1'],
    ['a comment with no space', 'm:\n  a: [-]# c\nz: 1', 'm:\n  a: [-]# c\n  k: v\nz: 1'],
    ['a literal text with such a comment', 'm:\n  k: |# c\n    a\nz: 1', 'm:\n  k: v # c\nz: 1'],
    ['a map given twice', 'm: {}\nz: 1\nm: {}', 'm: {}\nz: 1\nm: {"k": "v"}'],
    ['a key given twice', 'm:\n  k: a\n  k: b\n', 'm:\n  k: a\n  k: v\n'],
    [
      'a List',
      'kind: List\nitems:\n- a: 1\n- b: 2\n',
      'kind: List\nitems:\n- a: 1\n  m:\n    k: v\n- b: 2\n',
    ],
    [
      'a stream',
      '\uFEFF%YAML 1.1\n--- # c\nm: {}\n...\n---\nz:   1',
      '\uFEFF%YAML 1.1\n--- # c\nm: {"k": "v"}\n...\n---\nz:   1',
    ],
  ]);
});

describe("editing a shared map leaves its other users' values", () => {
  edits('v', [
    ['an alias', 'z: &z {a: 1}\nm: *z\ny: *z\n', 'z: &z {a: 1}\nm:\n  a: 1\n  k: v\ny: *z\n'],
    [
      'an anchor',
      'm: &m\n  a: 1\nz: *m\nx:\n  <<: *m\n',
      'm: &m\n  a: 1\n  k: v\nz: {"a": 1}\nx:\n  <<: {"a": 1}\n',
    ],
    ['an anchored text', 'm:\n  k: &k a\nz: *k\n', 'm:\n  k: v\nz: "a"\n'],
    ['an anchored null', 'm: &m\nz: *m\n', 'm:\n  k: v\nz: null\n'],
    ['a merged key', 'z: &z {k: a}\nm:\n  <<: *z\n', 'z: &z {k: a}\nm:\n  <<: *z\n  k: v\n'],
    [
      'a merged map',
      'z: &z {m: {a: 1}}\n<<: *z\n',
      'z: &z {m: {a: 1}}\n<<: *z\nm:\n  a: 1\n  k: v\n',
    ],
    [
      'an item used twice',
      'kind: List\nitems: [&i {a: 1}, *i]',
      'kind: List\nitems: [&i {a: 1, "m": {"k": "v"}}, {"a": 1}]',
    ],
  ]);
});

describe('removing a field', () => {
  edits(null, [
    ['takes its line', 'm:\r\n  a: 1\r\n  k: 2\r\nz: 1', 'm:\r\n  a: 1\r\nz: 1'],
    ['keeps its comment', 'm:\n  k: 2 # c\n  a: 1\n', 'm:\n  # c\n  a: 1\n'],
    ['takes the comma after it', 'm: {k: 2, a: 1}', 'm: {a: 1}'],
    ['takes the comma before it', 'm: {a: 1, k: 2}', 'm: {a: 1}'],
    ['does not uncover a merged value', 'm: {<<: {k: 1}, k: 2}', 'm: {<<: {k: 1}, k: null}'],
  ]);
});

test.each(['0', 'yes', 'a: b', 'a\n"b" #c', '\u2028'])('the text %j is quoted', async (value) => {
  const { text } = await edit('m:\n  k: a\n', value);
  expect(JSON.parse(text.slice('m:\n  k: '.length))).toBe(value);
  expect(text).toMatch(/^[\n -~]*$/);
});

test('an edit that would not read back as intended is refused, and changes nothing', async () => {
  const input = 'm:\n  ? a\n  : |\n    b\n';
  expect(await edit(input)).toMatchObject({ text: input, refused: 1 });
});

test('UTF-16 is written back as it came', async () => {
  const encode = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16();
  expect((await edit(encode('m: {é: 1}'))).bytes).toEqual(encode('m: {é: 1, "k": "v"}'));
});

test('files are joined into a stream that any YAML reader takes whole', () => {
  expect(joinStreams(['{"a": 1} {"b": 2}', '\uFEFF---\nc: 3\n---\nd: 4\n', 'e: 5'])).toBe(
    '---\n{"a": 1} \n---\n{"b": 2}\n---\nc: 3\n---\nd: 4\n---\ne: 5\n',
  );
});
