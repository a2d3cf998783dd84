import type { Figure } from './statistics.ts';
import { rounded } from './table.ts';

const [WIDTH, LEFT, TOP, ROW] = [860, 390, 52, 22];
/** The width of a bar that is exactly at its target. */
const AT_TARGET = 240;
const LONGEST = 1.4;

/** An SVG with a bar for each figure that has a target, drawn as a share of that target. */
export function toChart(figures: readonly Figure[]): string {
  const bars = figures.filter((figure) => figure.atMost !== undefined);
  const height = TOP + bars.length * ROW + 12;
  const line = LEFT + AT_TARGET;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="12" y="22" font-size="14" font-weight="bold">Each median as a share of its target; the thin line spans the rounds</text>`,
    ...bars.map((figure, index) => bar(figure, TOP + index * ROW)),
    `<path d="M${line} ${TOP - 6}V${height - 8}" stroke="#1f2328" stroke-dasharray="3"/>`,
    `<text x="${line}" y="${TOP - 10}" text-anchor="middle">target</text>`,
    '</svg>\n',
  ].join('\n');
}

function bar({ title, unit, summary, atMost = 1, met }: Figure, y: number): string {
  const { median, least, most } = summary.ratio ?? summary.ours;
  const width = (value: number): number =>
    Math.round(Math.min(value && value / atMost, LONGEST) * AT_TARGET);
  return [
    `<text x="${LEFT - 8}" y="${y + 12}" text-anchor="end">${title}</text>`,
    `<rect x="${LEFT}" y="${y}" width="${width(median)}" height="16" fill="${met ? '#54aeff' : '#fb8f44'}"/>`,
    `<path d="M${LEFT + width(least)} ${y + 8}H${LEFT + width(most)}" stroke="#1f2328"/>`,
    `<text x="${LEFT + LONGEST * AT_TARGET + 8}" y="${y + 12}">${rounded(median)}${summary.ratio ? 'x' : ` ${unit}`}${met ? '' : ', missed'}</text>`,
  ].join('');
}
