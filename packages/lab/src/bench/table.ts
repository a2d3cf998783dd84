import type { Figure, Spread } from './statistics.ts';

const HEADINGS = ['Work', 'Measured', 'Against', 'Theirs', 'Ratio', 'Target', 'Result'];

/** Three significant digits. */
export const rounded = (value: number): string => String(Number(value.toPrecision(3)));

/** A Markdown table that also reads well on a terminal. Each cell is a median, with the least and the most. */
export function toTable(figures: readonly Figure[]): string {
  const rows = [HEADINGS, ...figures.map(toRow)];
  const widths = HEADINGS.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  rows.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return rows
    .map((row) => `| ${row.map((text, at) => text.padEnd(widths[at] ?? 0)).join(' | ')} |\n`)
    .join('');
}

function toRow({ title, unit, against, atMost, summary, met }: Figure): string[] {
  const target = atMost === undefined ? '' : `${atMost}${against ? 'x' : ` ${unit}`}`;
  const result = met === undefined ? '' : met ? 'met' : 'MISSED';
  return [
    title,
    cell(summary.ours, ` ${unit}`),
    against?.name ?? '',
    cell(summary.against, ` ${unit}`),
    cell(summary.ratio, 'x'),
    target,
    result,
  ];
}

function cell(spread: Spread | undefined, unit: string): string {
  return spread
    ? `${rounded(spread.median)}${unit} (${rounded(spread.least)} to ${rounded(spread.most)})`
    : '';
}
