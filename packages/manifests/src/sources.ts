import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMessage } from 'node:util';
import { UsageError } from './usage-error.ts';
import { decodeText, type DecodedText } from './encoding.ts';
import { inputTooLarge, type Budget } from './limits.ts';
import { HEAP_COST } from './memory.ts';

/** The whole text of one file, or of standard input. */
export interface ManifestSource extends DecodedText {
  readonly file: string;
}

const STDIN_PATH = '-';
const STDIN_NAME = '<stdin>';
const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
const READ_BYTES = 1024 * 1024;

/** Reads each file once, in the order given. A folder gives its YAML and JSON files, by name. */
export async function readSources(
  paths: readonly string[],
  stdin: AsyncIterable<Uint8Array>,
  budget: Budget,
): Promise<ManifestSource[]> {
  const files = new Set<string>();
  for (const path of paths) {
    const found = path === STDIN_PATH ? [path] : await explained(path, () => filesAt(path));
    for (const file of found) files.add(file);
  }
  const sources: ManifestSource[] = [];
  for (const path of files) {
    const file = path === STDIN_PATH ? STDIN_NAME : path;
    const open = () =>
      path === STDIN_PATH ? stdin : createReadStream(path, { highWaterMark: READ_BYTES });
    const bytes = await explained(file, () => collect(file, open(), budget));
    const cost = isAscii(bytes) ? 0 : bytes.length * HEAP_COST.kept.nonAsciiFileByte;
    if (!budget.heap.admits(cost)) throw new UsageError(`${file}:1: ${budget.heap.refusal}`);
    sources.push({ file, ...decodeText(file, bytes) });
  }
  return sources;
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files = await filesUnder(path, new Set());
  if (files.length > 0) return files;
  throw new UsageError(`${path}: the folder holds no .yaml, .yml or .json file`);
}

/** Hidden entries are passed over: `.git`, and the second copy in a mounted ConfigMap. */
async function filesUnder(folder: string, visited: Set<string>): Promise<string[]> {
  const real = await realpath(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  const files: string[] = [];
  for (const name of (await readdir(folder)).toSorted()) {
    if (name.startsWith('.')) continue;
    const path = join(folder, name);
    // A manifest that cannot be read is reported when it is opened.
    const entry = await stat(path).catch(() => undefined);
    if (entry?.isDirectory()) files.push(...(await filesUnder(path, visited)));
    else if (MANIFEST_FILE.test(name)) files.push(path);
  }
  return files;
}

async function collect(
  file: string,
  stream: AsyncIterable<Uint8Array>,
  budget: Budget,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) {
    budget.bytes -= chunk.length;
    if (budget.bytes < 0) throw new UsageError(`${file}:1: ${inputTooLarge()}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function explained<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof Error && 'errno' in error && typeof error.errno === 'number')) {
      throw error;
    }
    const where = 'path' in error && typeof error.path === 'string' ? error.path : path;
    throw new UsageError(`${where}: cannot be read: ${getSystemErrorMessage(error.errno)}`);
  }
}
