import { entryOf, isMap, setEntry, type FieldPath } from '../objects/fields.ts';
import { isSecret, LAST_APPLIED, type KindRef, type KubeObject } from '../objects/object.ts';

/** Computes something small from a whole object, so that the object need not be kept. */
export interface Derivation {
  /** Watches with the same id share a cache, so it must name all that `compute` depends on. */
  readonly id: string;
  /** Whether `compute` reads more than metadata. */
  readonly needsBody: boolean;
  /** Its result is cached as the object's `derived` field. */
  compute(object: KubeObject): unknown;
}

/** Which parts of an object a cache keeps. */
export interface Projection {
  /** Equal for projections that keep the same. */
  readonly id: string;
  readonly metadataOnly: boolean;
  apply(object: KubeObject): KubeObject;
}

/** A map keeps the listed keys, and `true` keeps everything below. */
type Shape = true | Map<string, Shape>;

const IDENTITY: readonly FieldPath[] = [
  'name',
  'namespace',
  'uid',
  'resourceVersion',
  'deletionTimestamp',
].map((field) => ['metadata', field]);
const SECRET_FIELDS = ['data', 'stringData'];

/** Keeps identity and `fields`, but never a Secret's data or the last applied configuration. */
export function project(
  kind: KindRef,
  fields: readonly FieldPath[],
  derive?: Derivation,
): Projection {
  const wanted = fields.filter(
    (path) => path[0] !== 'apiVersion' && path[0] !== 'kind' && !isNeverCached(kind, path),
  );
  const shape = [...IDENTITY, ...wanted].reduce<Shape>(widen, new Map());
  const { apiVersion, kind: kindName } = kind;
  const hidden = isSecret(kind) ? SECRET_FIELDS : [];
  return {
    id: `${describe(shape)} ${derive?.id ?? ''}`,
    metadataOnly: !derive?.needsBody && wanted.every(([first]) => first === 'metadata'),
    apply(object) {
      const kept: Record<string, unknown> =
        shape === true ? { ...object } : pickInto({ apiVersion, kind: kindName }, object, shape);
      // One string for all objects of the kind, and the real kind on a metadata-only event.
      kept.apiVersion = apiVersion;
      kept.kind = kindName;
      kept.metadata = withoutLastApplied(kept.metadata);
      for (const field of hidden) delete kept[field];
      if (derive) kept.derived = derive.compute(object);
      return kept as KubeObject;
    },
  };
}

/** Whether a path leads into something that no cache holds. */
export function isNeverCached(kind: KindRef, [first, second, third]: FieldPath): boolean {
  if (first === 'metadata') return second === 'annotations' && third === LAST_APPLIED;
  return isSecret(kind) && first !== undefined && SECRET_FIELDS.includes(first);
}

function widen(shape: Shape, [step, ...rest]: FieldPath): Shape {
  if (shape === true || step === undefined) return true;
  return shape.set(step, widen(shape.get(step) ?? new Map(), rest));
}

function describe(shape: Shape): string {
  if (shape === true) return '';
  const parts = [...shape].map(([key, inner]) => JSON.stringify(key) + describe(inner));
  return `{${parts.toSorted().join()}}`;
}

function pickInto(
  kept: Record<string, unknown>,
  source: Readonly<Record<string, unknown>>,
  shape: ReadonlyMap<string, Shape>,
): Record<string, unknown> {
  for (const [key, inner] of shape) {
    const value = entryOf(source, key);
    if (value !== undefined)
      setEntry(kept, key, inner !== true && isMap(value) ? pickInto({}, value, inner) : value);
  }
  return kept;
}

function withoutLastApplied(metadata: unknown): unknown {
  if (!isMap(metadata) || !isMap(metadata.annotations) || !(LAST_APPLIED in metadata.annotations))
    return metadata;
  const { [LAST_APPLIED]: _dropped, ...annotations } = metadata.annotations;
  return { ...metadata, annotations };
}
