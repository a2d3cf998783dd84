// Pure: a new list -> a patch that touches no other field and overwrites no one's change.
import { fieldAt, isMap, type FieldPath, type KubeObject } from '@trueup/core';
import { jsonPointer, type JsonPatchOperation } from '@trueup/core/client';

/** Text that every JSON encoder writes alike. */
const PLAIN_TEXT = /^[\w .:/@-]*$/;

export interface ListPatch {
  readonly operations: readonly JsonPatchOperation[];
  readonly resourceVersion?: string;
}

/**
 * A list that exists is its own precondition, so an operator that keeps writing its conditions
 * causes no conflict. Where it is absent or cannot be tested for, the write names the parent's version.
 */
export function listPatch(parent: KubeObject, path: FieldPath, list: unknown): ListPatch {
  const before = fieldAt(parent, path);
  if (Array.isArray(before) && before.every(isTestable)) {
    const pointer = jsonPointer(path);
    return {
      operations: [
        { op: 'test', path: pointer, value: before },
        { op: 'replace', path: pointer, value: list },
      ],
    };
  }
  const depth = path.findIndex((_, index) => !isMap(fieldAt(parent, path.slice(0, index + 1)))) + 1;
  const value = path.slice(depth).reduceRight((inner, step) => ({ [step]: inner }), list);
  return {
    operations: [{ op: 'add', path: jsonPointer(path.slice(0, depth)), value }],
    resourceVersion: parent.metadata.resourceVersion,
  };
}

/**
 * The server's `test` compares encoded bytes, so it always fails on what Go writes in another way
 * than JavaScript: `&`, `<` and `>`, for example.
 */
function isTestable(entry: unknown): boolean {
  const isPlain = (value: unknown): boolean => typeof value === 'string' && PLAIN_TEXT.test(value);
  return isMap(entry) && Object.values(entry).every(isPlain);
}
