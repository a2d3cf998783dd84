import { endOfLine, startOfLine } from './lines.ts';
import type { Entry, MappingNode } from './nodes.ts';
import type { Splice } from './patch.ts';

/**
 * The cut that takes an entry out of its map and keeps every comment. There is none where that
 * would empty the map or uncover another value for the key.
 */
export function removalOf(text: string, mapping: MappingNode, entry: Entry): Splice | undefined {
  const others = mapping.entries.filter((each) => each !== entry);
  const shadows = others.some(({ name }) => name === undefined || name === entry.name);
  const { node } = entry;
  if (others.length === 0 || shadows || node.kind !== 'scalar' || node.block) return undefined;
  return mapping.flow ? flowRemoval(text, mapping, entry) : blockRemoval(text, entry);
}

function flowRemoval(text: string, { entries }: MappingNode, entry: Entry): Splice | undefined {
  const index = entries.indexOf(entry);
  const start = entries[index - 1]?.node.end ?? entry.key.start;
  const end = (index === 0 ? entries[1]?.key.start : undefined) ?? entry.node.end;
  return text.slice(start, end).includes('#') ? undefined : { start, end, text: '' };
}

function blockRemoval(text: string, { key, node }: Entry): Splice | undefined {
  const lineStart = startOfLine(text, key.start);
  const lineEnd = endOfLine(text, node.end);
  const sharesLine = lineStart === 0 || text.slice(lineStart, key.start).trim() !== '';
  if (sharesLine || text.slice(key.start, node.end).includes('#')) return undefined;
  const comment = text.slice(node.end, lineEnd).indexOf('#');
  if (comment !== -1) return { start: key.start, end: node.end + comment, text: '' };
  const lineBreak = text.startsWith('\r\n', lineStart - 2) ? 2 : 1;
  return { start: lineStart - lineBreak, end: lineEnd, text: '' };
}
