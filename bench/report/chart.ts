import type { SuiteResult } from '../results.ts';
import { duckdbTime, ratioOf, type Score } from '../scorecard.ts';
import { formatNumber, summaryOf } from './tables.ts';

const WIDTH = 900;
const LEFT = 56;
const RIGHT = 16;
const TOP = 84;
const PLOT_HEIGHT = 260;
const HEIGHT = TOP + PLOT_HEIGHT + 76;

interface Series {
  readonly name: string;
  readonly color: string;
  time(score: Score): number | undefined;
}

const SERIES: readonly Series[] = [
  { name: 'Quoin', color: '#0b6bcb', time: ({ ms }) => ms.quoin },
  { name: 'DuckDB, native, in its better storage mode', color: '#e8a317', time: duckdbTime },
  { name: 'duckdb-wasm, one thread', color: '#b6bcc6', time: ({ ms }) => ms['duckdb-wasm'] },
];

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${attributes}>${content}</text>`;
}

function rectangle(x: number, y: number, width: number, height: number, color: string): string {
  return `<rect x="${x.toFixed(1)}" y="${y.toFixed(1)}" width="${width.toFixed(1)}" height="${height.toFixed(1)}" fill="${color}"/>`;
}

/** Bars of each query's time on each engine, from zero on a linear axis, with the ratios beneath. */
export function drawChart({ title, scores }: SuiteResult): string {
  const series = SERIES.filter(({ time }) => scores.some((score) => time(score) !== undefined));
  const longest = Math.max(...scores.flatMap((score) => series.flatMap(({ time }) => time(score) ?? [])));
  const decade = 10 ** Math.floor(Math.log10(longest / 6));
  const step = decade * ([1, 2, 5].find((factor) => longest / (decade * factor) <= 6) ?? 10);
  const steps = Math.ceil(longest / step);
  const yOf = (ms: number): number => TOP + PLOT_HEIGHT * (1 - ms / (steps * step));
  const bottom = yOf(0);
  const slot = (WIDTH - LEFT - RIGHT) / scores.length;
  const barWidth = (0.8 * slot) / series.length;

  const grid = Array.from({ length: steps + 1 }, (_, index) => [
    rectangle(LEFT, yOf(index * step), WIDTH - LEFT - RIGHT, 1, '#e4e7ec'),
    text(LEFT - 8, yOf(index * step) + 4, String(Number((index * step).toPrecision(3))), 'text-anchor="end"'),
  ]);
  const bars = scores.map((score, index) => [
    ...series.flatMap(({ time, color }, position) => {
      const ms = time(score);
      return ms === undefined
        ? []
        : rectangle(LEFT + slot * (index + 0.1) + position * barWidth, yOf(ms), barWidth - 1, bottom - yOf(ms), color);
    }),
    text(LEFT + slot * (index + 0.5), bottom + 18, score.query, 'text-anchor="middle"'),
    text(
      LEFT + slot * (index + 0.5),
      bottom + 36,
      ratioOf(score)?.toFixed(1) ?? '',
      'text-anchor="middle" font-weight="600"',
    ),
  ]);
  const legend = series.map(({ name, color }, position) => {
    const x = LEFT + series.slice(0, position).reduce((sum, earlier) => sum + 40 + 6.4 * earlier.name.length, 0);
    return [rectangle(x, 48, 12, 12, color), text(x + 18, 58, name)];
  });
  const heading = `${title}: milliseconds a query. Geometric mean of the ratios: ${formatNumber(summaryOf(scores)?.mean)}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="system-ui, sans-serif" font-size="12" fill="#1f2733">`,
    `<title>${heading}</title>`,
    rectangle(0, 0, WIDTH, HEIGHT, '#fff'),
    text(LEFT, 30, heading, 'font-size="16" font-weight="600"'),
    ...[...legend, ...grid, ...bars].flat(),
    text(LEFT - 8, bottom + 36, 'ratio', 'text-anchor="end" font-weight="600"'),
    text(
      LEFT,
      HEIGHT - 12,
      "The ratio is native DuckDB's time over Quoin's. Derived from TPC-H, and not comparable to audited results.",
      'fill="#667085"',
    ),
    '</svg>\n',
  ].join('\n');
}
