import type { ASTNode } from '@marcbachmann/cel-js';
import type { FieldPath } from '../objects/fields.ts';
import { bindingOf, childrenOf, isAccess, literalOf } from './syntax.ts';

/** The one variable that an expression is given. */
export const SELF = 'self';

/** The paths of `self` that an expression can read. None lies inside another. */
export function fieldsOf(root: ASTNode): FieldPath[] {
  const paths = pathsRead(root);
  return paths.filter(
    (path, at) =>
      !paths.some(
        (other, otherAt) => startsWith(path, other) && (other.length < path.length || otherAt < at),
      ),
  );
}

function pathsRead(node: ASTNode): FieldPath[] {
  const path = constantPath(node);
  if (path) return [path];
  const binding = bindingOf(node);
  return (binding?.name === SELF ? binding.outside : childrenOf(node)).flatMap(pathsRead);
}

function constantPath(node: ASTNode): FieldPath | undefined {
  if (node.op === 'id') return node.args === SELF ? [] : undefined;
  if (!isAccess(node)) return undefined;
  const [operand, index] = node.args;
  const key = typeof index === 'string' ? index : literalOf(index);
  if (key === undefined) return undefined;
  const parent = constantPath(operand);
  return parent && [...parent, key];
}

function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((key, at) => path[at] === key);
}
