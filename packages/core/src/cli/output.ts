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
