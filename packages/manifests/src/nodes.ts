import { isMap } from './maps.ts';
import type { Scalar } from './scalars.ts';

export type Fields = Readonly<Record<string, unknown>>;
export type FieldPath = readonly (string | number)[];

interface Located {
  /** Offsets in the document's text. A scalar's include its quotes, tag and anchor. */
  readonly start: number;
  readonly end: number;
}

export interface ScalarNode extends Located {
  readonly kind: 'scalar';
  readonly value: Scalar;
  /** A `|` or `>` scalar, which ends after its last line break. */
  readonly block: boolean;
}

export interface AliasNode extends Located {
  readonly kind: 'alias';
  readonly value: unknown;
  readonly target: Node;
}

export interface SequenceNode extends Located {
  readonly kind: 'sequence';
  readonly value: readonly unknown[];
  readonly flow: boolean;
  readonly items: readonly Node[];
}

export interface MappingNode extends Located {
  readonly kind: 'mapping';
  readonly value: Fields;
  readonly flow: boolean;
  readonly entries: readonly Entry[];
}

export interface Entry {
  /** Undefined for a merge key. */
  readonly name: string | undefined;
  readonly key: Node;
  readonly node: Node;
}

/** A value, and where it is written. */
export type Node = ScalarNode | AliasNode | SequenceNode | MappingNode;

/** The entry that gives a key its value, unless that comes from a merge key. */
export function ownEntry(mapping: MappingNode, name: string): Entry | undefined {
  const entry = mapping.entries.findLast((each) =>
    each.name === undefined
      ? [each.node.value].flat().some((merged) => isMap(merged) && Object.hasOwn(merged, name))
      : each.name === name,
  );
  return entry?.name === undefined ? undefined : entry;
}

/** Where the field at `path` is written, or else its nearest ancestor that is. */
export function offsetOf(root: Node, path: FieldPath): number {
  let node = root;
  let offset = root.start;
  for (const step of path) {
    const found = childOf(node, step);
    if (!found) break;
    node = found.node;
    offset = found.key.start;
  }
  return offset;
}

function childOf(node: Node, step: string | number): Pick<Entry, 'key' | 'node'> | undefined {
  if (node.kind === 'alias') return childOf(node.target, step);
  if (node.kind === 'mapping') return ownEntry(node, String(step));
  const item = node.kind === 'sequence' ? node.items[Number(step)] : undefined;
  return item && { key: item, node: item };
}
