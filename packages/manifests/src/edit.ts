import { entryOf, isMap } from './maps.ts';
import { textOf, type Manifest, type ManifestDocument } from './documents.ts';
import { SyntaxFault } from './limits.ts';
import { type FieldPath } from './nodes.ts';
import type { ManifestSource } from './sources.ts';
import { patched, spliced, type Patch, type Splice } from './patch.ts';
import { splicesFor } from './splices.ts';
import { parseTree } from './tree.ts';

/** Sets one field of a manifest to a text. Maps on the way to it are made where they are missing. */
export interface ManifestEdit {
  readonly manifest: Pick<Manifest, 'document' | 'path'>;
  readonly field: FieldPath;
  /** Null removes the field or, where its text cannot go, sets it to null. */
  readonly value: string | null;
}

export interface EditedSource<Edit> {
  readonly text: string;
  /** Edits that were left out, because their document would not have read back as intended. */
  readonly refused: readonly Edit[];
}

/**
 * Gives a source's text with these edits, all of which belong to it. Every other character stays,
 * and so does every other value, even one that shares an anchor with an edited map.
 */
export function editSource<Edit extends ManifestEdit>(
  source: ManifestSource,
  edits: readonly Edit[],
): EditedSource<Edit> {
  const splices: Splice[] = [];
  const refused: Edit[][] = [];
  for (const [document, own] of Map.groupBy(edits, (edit) => edit.manifest.document)) {
    const text = editDocument(document, patchOf(own));
    if (text === undefined) refused.push(own);
    else splices.push({ start: document.start, end: document.end, text });
  }
  splices.sort((a, b) => a.start - b.start);
  return { text: spliced(source.text, splices), refused: refused.flat() };
}

function editDocument(document: ManifestDocument, patch: Patch): string | undefined {
  const text = textOf(document);
  const head = headOf(document, patch);
  const splices =
    (head === undefined ? undefined : verifiedSplices(`${text.slice(0, head)}:`, patch)) ??
    verifiedSplices(text, patch);
  return splices && spliced(document.source.text.slice(document.start, document.end), splices);
}

/**
 * Where the first top-level key below every patched field ends. What follows is most of a
 * manifest, and need not be parsed again.
 */
function headOf({ outline }: ManifestDocument, patch: Patch): number | undefined {
  const isPatched = ({ name }: { name: string }) => patch.has(name);
  if (outline.filter(isPatched).length !== patch.size) return undefined;
  return outline[outline.findLastIndex(isPatched) + 1]?.keyEnd;
}

function verifiedSplices(text: string, patch: Patch): Splice[] | undefined {
  try {
    const plan = planOf(text, patch);
    if (!plan) return undefined;
    const result = parseTree(spliced(text, plan.splices))?.root.value;
    return isSame(result, plan.expected) ? plan.splices : undefined;
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}

/** The tree ends with this call, which makes room for that of the edited text. */
function planOf(text: string, patch: Patch) {
  const tree = parseTree(text);
  return (
    tree && { splices: splicesFor(text, tree, patch), expected: patched(tree.root.value, patch) }
  );
}

function patchOf(edits: readonly ManifestEdit[]): Patch {
  const root: Patch = new Map();
  for (const { manifest, field, value } of edits) {
    const path = [...manifest.path, ...field];
    let patch = root;
    for (const [index, step] of path.entries()) {
      const inner = index === path.length - 1 ? value : (patch.get(step) ?? new Map());
      patch.set(step, inner);
      if (inner instanceof Map) patch = inner;
    }
  }
  return root;
}

/** To Kubernetes a null field is the same as none. */
function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSame(item, b[index]));
  }
  if (!isMap(a) || !isMap(b)) return a === b;
  const sameInB = (name: string) => isSame(a[name], entryOf(b, name) ?? null);
  const knownToA = (name: string) => Object.hasOwn(a, name) || b[name] === null;
  return Object.keys(a).every(sameInB) && Object.keys(b).every(knownToA);
}
