import {
  COLLECTION_STYLE,
  EVENT_ID,
  SCALAR_STYLE,
  type Event,
  type MappingEvent,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { isMap, setEntry } from './maps.ts';
import { Anchors } from './anchors.ts';
import { eventsOf } from './events.ts';
import { scalarText } from './leniency.ts';
import {
  endlessBudget,
  MANIFEST_LIMITS,
  nestedTooDeep,
  SyntaxFault,
  type Budget,
} from './limits.ts';
import { type AliasNode, type Entry, type Node } from './nodes.ts';
import { resolvePlain, resolveTagged } from './scalars.ts';

export interface Tree {
  readonly root: Node;
  readonly aliases: readonly AliasNode[];
  /** Keys that their map already had. The last one counts, as it does for kubectl and Helm. */
  readonly repeated: readonly Entry[];
}

/** Parses one document. Gives undefined when it holds only comments. */
export function parseTree(text: string, budget: Budget = endlessBudget()): Tree | undefined {
  const events = eventsOf(text);
  if (events.length === 0) return undefined;
  budget.nodes -= events.length;
  if (budget.nodes < 0) {
    const limit = MANIFEST_LIMITS.inputNodes.toLocaleString('en');
    throw new SyntaxFault(0, `the input passes the limit of ${limit} keys and values`);
  }
  return new TreeBuilder(text, events, budget).build();
}

class TreeBuilder {
  readonly #text: string;
  readonly #events: readonly Event[];
  readonly #anchors: Anchors;
  readonly #repeated: Entry[] = [];
  /** Maps with a merge key, where a key that is there already is an override. */
  readonly #merged = new Set<object>();
  /** The first event only opens the document. */
  #next = 1;
  /** The end of the last token. Events place neither empty values nor closing brackets. */
  #cursor = 0;

  constructor(text: string, events: readonly Event[], budget: Budget) {
    this.#text = text;
    this.#events = events;
    this.#anchors = new Anchors(budget);
  }

  build(): Tree {
    const root = this.#node(0, '');
    if (this.#next + 1 < this.#events.length) {
      throw new SyntaxFault(this.#cursor, 'a second document starts here without a `---` line');
    }
    return { root, aliases: this.#anchors.aliases, repeated: this.#repeated };
  }

  /** `indicator` is the punctuation that may come before the node. */
  #node(depth: number, indicator: string): Node {
    const event = this.#events[this.#next++];
    if (!event || event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) {
      throw new Error('the YAML parser gave events out of order');
    }
    const anchor =
      event.anchorStart < 0 ? '' : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      this.#cursor = event.anchorEnd;
      return this.#anchors.resolve(anchor, event.anchorStart - 1, depth);
    }
    const node =
      event.type === EVENT_ID.SCALAR
        ? this.#scalar(event, indicator)
        : this.#collection(event, depth + 1);
    if (anchor !== '') this.#anchors.define(anchor, node);
    return node;
  }

  #scalar(event: ScalarEvent, indicator: string): Node {
    const { style, valueStart, valueEnd, tagStart, tagEnd, anchorStart, anchorEnd } = event;
    const plain = style === SCALAR_STYLE.PLAIN;
    const block = style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK;
    const quote = plain || block ? 0 : 1;
    let start = valueStart - quote;
    let end = valueEnd + quote;
    if (block) {
      start = this.#skipBlank(this.#after(indicator));
    } else if (valueStart < 0) {
      start = this.#after(indicator);
      end = Math.max(start, tagEnd, anchorEnd);
    }
    if (tagStart >= 0) start = Math.min(start, tagStart);
    if (anchorStart >= 0) start = Math.min(start, anchorStart - 1);
    this.#cursor = end;
    const text = scalarText(this.#text, event);
    const tag = tagStart < 0 ? '' : this.#text.slice(tagStart, tagEnd);
    const value = tag ? resolveTagged(tag, text) : plain ? resolvePlain(text) : text;
    return { kind: 'scalar', start, end, value, block };
  }

  #collection(event: MappingEvent | SequenceEvent, depth: number): Node {
    const { start } = event;
    if (depth > MANIFEST_LIMITS.depth) throw new SyntaxFault(start, nestedTooDeep());
    const flow = event.style === COLLECTION_STYLE.FLOW;
    // The map in `[a: b]` has no brackets of its own.
    const bracketed = flow && (event.type === EVENT_ID.SEQUENCE || this.#text[start] === '{');
    this.#cursor = bracketed ? start + 1 : start;
    if (event.type === EVENT_ID.SEQUENCE) {
      const items: Node[] = [];
      while (this.#hasChild()) items.push(this.#node(depth, flow ? ',' : '-'));
      const value = items.map((item) => item.value);
      return { kind: 'sequence', start, end: this.#close(bracketed), value, flow, items };
    }
    const entries: Entry[] = [];
    const value: Record<string, unknown> = {};
    while (this.#hasChild()) this.#entry(value, entries, depth);
    return { kind: 'mapping', start, end: this.#close(bracketed), value, flow, entries };
  }

  #entry(fields: Record<string, unknown>, entries: Entry[], depth: number): void {
    const key = this.#node(depth, '?');
    const node = this.#node(depth, ':');
    if (typeof key.value === 'object' && key.value !== null) {
      throw new SyntaxFault(key.start, 'a key must be text; is this a template, not yet rendered?');
    }
    if (key.value === '<<' && this.#text[key.end - 1] === '<') {
      merge(fields, node);
      this.#merged.add(fields);
      entries.push({ name: undefined, key, node });
      return;
    }
    const name = typeof key.value === 'string' ? key.value : JSON.stringify(key.value);
    const entry = { name, key, node };
    if (Object.hasOwn(fields, name) && !this.#merged.has(fields)) this.#repeated.push(entry);
    setEntry(fields, name, node.value);
    entries.push(entry);
  }

  #hasChild(): boolean {
    return this.#events[this.#next]?.type !== EVENT_ID.POP;
  }

  #close(bracketed: boolean): number {
    this.#next++;
    if (bracketed) this.#cursor = this.#skipBlank(this.#after(',')) + 1;
    return this.#cursor;
  }

  #after(indicator: string): number {
    const offset = this.#skipBlank(this.#cursor);
    return this.#text[offset] === indicator ? offset + 1 : this.#cursor;
  }

  #skipBlank(from: number): number {
    let comment = false;
    for (let offset = from; offset < this.#text.length; offset++) {
      const character = this.#text[offset];
      if (character === '\n' || character === '\r') comment = false;
      else if (character === '#') comment = true;
      else if (!comment && character !== ' ' && character !== '\t') return offset;
    }
    return this.#text.length;
  }
}

/** As in Kubernetes, a merge key overrides the keys above it, and the first of its maps wins. */
function merge(fields: Record<string, unknown>, node: Node): void {
  for (const merged of [node.value].flat().toReversed()) {
    if (!isMap(merged)) throw new SyntaxFault(node.start, '`<<` takes a map or a list of maps');
    for (const [name, value] of Object.entries(merged)) setEntry(fields, name, value);
  }
}
