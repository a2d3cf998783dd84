export function startOfLine(text: string, offset: number, floor = 0): number {
  let start = Math.max(offset, 0);
  while (start > floor && text[start - 1] !== '\n' && text[start - 1] !== '\r') start--;
  return start;
}

export function endOfLine(text: string, offset: number): number {
  let end = offset;
  while (end < text.length && text[end] !== '\n' && text[end] !== '\r') end++;
  return end;
}

/** Turns offsets into line numbers. Rising offsets cost one pass over the text in all. */
export function lineCounter(text: string, firstLine = 1): (offset: number) => number {
  const lineEnd = text.includes('\n') ? '\n' : '\r';
  const firstEnd = text.indexOf(lineEnd);
  let line = firstLine;
  let next = firstEnd;
  let reached = 0;
  return (offset) => {
    if (offset < reached) [line, next] = [firstLine, firstEnd];
    reached = offset;
    for (; next !== -1 && next < offset; next = text.indexOf(lineEnd, next + 1)) line++;
    return line;
  };
}
