import { palette, printable, printableJson, type Palette } from '../terminal.ts';

/** Prints a command's result: as JSON under `-o json`, else as `asText` draws it. */
export function printResult<T>(
  output: 'json' | undefined,
  result: T,
  asText: (result: T, colours: Palette) => string,
): void {
  process.stdout.write(
    output === 'json'
      ? printableJson(result)
      : asText(result, palette(process.stdout, process.env)),
  );
}

/** Prints lines that may hold anyone's text. */
export function printLines(lines: readonly string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

/** Prints rows of anyone's text in columns, as kubectl does. */
export function printTable(
  headings: readonly string[],
  rows: readonly (readonly string[])[],
  ifEmpty: string,
): void {
  if (rows.length === 0) return printLines([ifEmpty]);
  const cells = [headings, ...rows].map((row) => row.map(printable));
  const widths = headings.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const line = (row: readonly string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ');
  process.stdout.write(cells.map((row) => `${line(row).trimEnd()}\n`).join(''));
}
