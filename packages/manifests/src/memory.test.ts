import { Readable } from 'node:stream';
import { afterEach, expect, test, vi } from 'vitest';
import { HeapAllowance, heapLimit } from './memory.ts';
import { openManifests } from './read.ts';

const MIB = 1024 * 1024;
const read = async (text, heap) => [
  ...(await openManifests(['-'], Readable.from([Buffer.from(text)]), heap)).manifests,
];
const small = () => new HeapAllowance(48 * MIB);

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['values', `a: 1\n---\nb: [${'1,'.repeat(20_000)}]`, '3'],
  ['items', `a:\n${'-\n'.repeat(20_000)}`, '1'],
  ['lines of one text', `a: |\n${' x\n'.repeat(100_000)}`, '1'],
  ['escapes', `a: "${'\\n'.repeat(100_000)}"`, '1'],
  ['objects', '{}\n---\n'.repeat(5000), String.raw`\d{4}`],
  ['aliases', `a: &a ${'x'.repeat(1000)}\nb: [${'*a,'.repeat(1000)}]`, '2'],
  ['characters outside ASCII', `# ${'é'.repeat(1.5 * MIB)}`, '1'],
])('a heap too small for so many %s is named, with the line', async (_, text, line) => {
  await expect(read(text, small())).rejects.toThrow(
    new RegExp(`^<stdin>:${line}: .*heap limit of 48 MiB`),
  );
  await expect(read(text, new HeapAllowance(512 * MIB))).resolves.toBeInstanceOf(Array);
});

test('documents are parsed in turn, so only the largest needs room for its tree', async () => {
  expect(await read(`a: [${'1,'.repeat(8000)}]\n---\n`.repeat(4), small())).toHaveLength(4);
});

test('inputs that are held together share one allowance', async () => {
  const [text, heap] = ['{}\n---\n'.repeat(2000), small()];
  expect(await read(text, heap)).toHaveLength(2000);
  await expect(read(text, heap)).rejects.toThrow('heap limit');
});

test('the last cap in NODE_OPTIONS is the limit', () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=100 --max_old_space_size=200');
  expect(heapLimit()).toBe(200 * MIB);
});
