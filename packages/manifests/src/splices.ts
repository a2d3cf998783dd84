import { isMap } from './maps.ts';
import { endOfLine, startOfLine } from './lines.ts';
import { ownEntry, type MappingNode, type Node } from './nodes.ts';
import { indented, renderBlock, renderBlockValue, renderFlow, renderFlowEntry } from './render.ts';
import { patched, type Patch, type Splice } from './patch.ts';
import { removalOf } from './removal.ts';
import type { Tree } from './tree.ts';

/** The smallest changes of text that carry out a patch, in the order of the text. */
export function splicesFor(text: string, tree: Tree, patch: Patch): Splice[] {
  const splicer = new Splicer(text);
  splicer.visit(tree.root, patch, undefined);
  // The other users of an anchor that is changed get a copy of what it held.
  for (const alias of tree.aliases) {
    if (!splicer.changed.has(alias.target) || splicer.changed.has(alias)) continue;
    splicer.splices.push({ start: alias.start, end: alias.end, text: renderFlow(alias.value) });
  }
  // The sort is stable, so at one offset an inner map's new lines stay before an outer map's.
  return splicer.splices.toSorted((a, b) => a.start - b.start || b.end - a.end);
}

class Splicer {
  readonly splices: Splice[] = [];
  readonly changed = new Set<Node>();
  readonly #text: string;
  readonly #lineEnd: string;

  constructor(text: string) {
    this.#text = text;
    this.#lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  }

  visit(node: Node, patch: Patch | string | null, parent: MappingNode | undefined): void {
    this.changed.add(node);
    if (!(patch instanceof Map) || node.kind === 'scalar' || node.kind === 'alias') {
      this.#replace(node, patched(node.value, patch), parent);
    } else if (node.kind === 'mapping') {
      this.#visitMapping(node, patch);
    } else {
      for (const [index, inner] of patch) {
        const item = node.items[Number(index)];
        if (item) this.visit(item, inner, undefined);
      }
    }
  }

  #visitMapping(mapping: MappingNode, patch: Patch): void {
    const added: [string, unknown][] = [];
    for (const [step, inner] of patch) {
      const name = String(step);
      const entry = ownEntry(mapping, name);
      const merged = Object.hasOwn(mapping.value, name) ? mapping.value[name] : null;
      const cut = entry && inner === null ? removalOf(this.#text, mapping, entry) : undefined;
      if (entry && cut) {
        this.changed.add(entry.node);
        this.splices.push(cut);
      } else if (entry) this.visit(entry.node, inner, mapping);
      else added.push([name, patched(merged, inner)]);
    }
    if (added.length === 0) return;
    if (mapping.flow) this.#appendFlow(mapping, added.map(renderFlowEntry));
    else this.#appendBlock(mapping, renderBlock(added));
  }

  #replace(node: Node, value: unknown, parent: MappingNode | undefined): void {
    const { start, end } = node;
    const inBlock = parent !== undefined && !parent.flow;
    if (inBlock && isMap(value)) {
      const gap = this.#text[start - 1] === ' ' ? 1 : 0;
      this.splices.push({ start: start - gap, end, text: '' });
      this.#insertLines(end, parent, indented(renderBlock(Object.entries(value))));
      return;
    }
    const old = this.#text.slice(start, end);
    const bare = inBlock && !/^["']/.test(old);
    let text = bare ? renderBlockValue(value) : renderFlow(value);
    if (node.kind === 'scalar' && node.block) {
      const comment = /^[^\r\n#]*?([ \t]*#.*)/.exec(old)?.[1]?.replace(/^#/, ' #') ?? '';
      text += comment + (/[\r\n]$/.test(old) ? this.#lineEnd : '');
    }
    // An empty value lies right after its colon or, in `{key}`, right after its key.
    const empty = node.kind === 'scalar' && !node.block && !/^\S/.test(old);
    if (empty) text = (this.#text[start - 1] === ':' ? ' ' : ': ') + text;
    this.splices.push({ start, end, text });
  }

  #appendFlow(mapping: MappingNode, entries: readonly string[]): void {
    const last = mapping.entries.at(-1);
    if (!last) {
      this.#insert(mapping.start + 1, entries.join(', '));
      return;
    }
    const lineStart = startOfLine(this.#text, last.key.start, mapping.start);
    const lead = this.#text.slice(lineStart, last.key.start);
    const separator = lead.trim() === '' ? `,${this.#lineEnd}${lead}` : ', ';
    const gap = this.#text[last.node.end - 1] === ':' ? ' ' : '';
    this.#insert(last.node.end, gap + entries.map((entry) => separator + entry).join(''));
  }

  #appendBlock(mapping: MappingNode, lines: readonly string[]): void {
    const last = mapping.entries.at(-1);
    if (last && endsInBlockScalar(last.node)) {
      // What follows a `|` scalar decides how it ends, so the new lines go before it.
      const lineBreak = this.#lineBreakIn(mapping);
      this.#insert(last.key.start, lines.map((line) => line + lineBreak).join(''));
    } else {
      this.#insertLines(mapping.end, mapping, lines);
    }
  }

  /** Adds lines below the one that holds `offset`, so that its comment stays with it. */
  #insertLines(offset: number, mapping: MappingNode, lines: readonly string[]): void {
    const lineBreak = this.#lineBreakIn(mapping);
    this.#insert(endOfLine(this.#text, offset), lines.map((line) => lineBreak + line).join(''));
  }

  #lineBreakIn(mapping: MappingNode): string {
    return this.#lineEnd + ' '.repeat(mapping.start - startOfLine(this.#text, mapping.start));
  }

  #insert(offset: number, text: string): void {
    this.splices.push({ start: offset, end: offset, text });
  }
}

function endsInBlockScalar(node: Node | undefined): boolean {
  if (node?.kind === 'mapping') return endsInBlockScalar(node.entries.at(-1)?.node);
  if (node?.kind === 'sequence') return endsInBlockScalar(node.items.at(-1));
  return node?.kind === 'scalar' && node.block;
}
