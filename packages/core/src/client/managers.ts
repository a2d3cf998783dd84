import { fieldAt, type FieldPath } from '../objects/fields.ts';
import { compareText, type KubeObject } from '../objects/object.ts';

/** The latest field manager other than `us` that holds one of `paths`. A removal leaves none. */
export function otherManagerOf(
  object: KubeObject,
  paths: readonly FieldPath[],
  us: string,
): string | undefined {
  const marked = paths.map((path) => path.map((step) => `f:${step}`));
  return (object.metadata.managedFields ?? [])
    .filter(
      (entry) =>
        entry.manager !== us && marked.some((path) => fieldAt(entry.fieldsV1, path) !== undefined),
    )
    .toSorted((a, b) => compareText(b.time ?? '', a.time ?? ''))[0]?.manager;
}
