/** Where one document lies in its file's text. The markers between documents belong to none. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const BYTE_ORDER_MARK = '\uFEFF';

/**
 * Cuts a stream at `---` and `...` before any parsing, as Kubernetes does, and between JSON
 * objects that follow each other. Files joined with `cat` may each bring a byte order mark.
 */
export function* splitDocuments(text: string): Generator<Span> {
  const marker =
    /(?<![^\r\n])\uFEFF?(?:---|\.\.\.)(?![^ \t\r\n#])[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n)?/y;
  const candidate = /[\r\n]\uFEFF?(?:---|\.\.\.)/g;
  let start = 0;
  for (let line = 0; line !== -1; line = (candidate.exec(text)?.index ?? -2) + 1) {
    marker.lastIndex = line;
    if (!marker.test(text)) continue;
    yield* splitJson(text, start, line);
    start = marker.lastIndex;
  }
  yield* splitJson(text, start, text.length);
}

function* splitJson(text: string, from: number, end: number): Generator<Span> {
  const opening = /\s*\{\s*"/y;
  const opensAt = (offset: number) => {
    opening.lastIndex = offset;
    return offset < end && opening.test(text) && opening.lastIndex <= end;
  };
  let start = from;
  while (opensAt(start)) {
    const close = endOfJsonObject(text, start, end);
    if (!opensAt(close)) break;
    yield { start: text[start] === BYTE_ORDER_MARK ? start + 1 : start, end: close };
    start = text.indexOf('{', close);
  }
  if (text[start] === BYTE_ORDER_MARK) start++;
  if (start < end) yield { start, end };
}

/** Gives `end` when the object is not closed, or turns out to be YAML. */
function endOfJsonObject(text: string, start: number, end: number): number {
  let depth = 0;
  let quoted = false;
  for (let offset = start; offset < end; offset++) {
    const character = text[offset];
    if (character === '"') quoted = !quoted;
    else if (character === '\\') offset++;
    else if (quoted) continue;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return offset + 1;
    else if (character === "'" || character === '#') break;
  }
  return end;
}

/**
 * Makes one YAML stream of several files' texts. JSON objects in a row get a `---` between them,
 * since a YAML reader would stop after the first.
 */
export function joinStreams(texts: readonly string[]): string {
  const parts = texts.flatMap((text) => {
    const body = text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
    const spans = [...splitDocuments(body)];
    const cuts = spans.filter(({ start }, index) => {
      const previous = spans[index - 1];
      return previous && body.slice(previous.end, start).trim() === '';
    });
    const starts = [0, ...cuts.map(({ start }) => start)];
    return starts.map((start, index) => body.slice(start, starts[index + 1]));
  });
  return parts
    .map((part) => (/^---\s/.test(part) ? '' : '---\n') + part + (part.endsWith('\n') ? '' : '\n'))
    .join('');
}
