import type { SuiteResult } from '../results.ts';
import { duckdbTime, ratioOf, type Score } from '../scorecard.ts';
import { geometricMean } from '../statistics.ts';

/** Three significant digits, or all of the whole ones. */
export function formatNumber(value: number | undefined): string {
  if (value === undefined) return '';
  return value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

/** A Markdown table that is also aligned as plain text. All columns but the first hold numbers. */
export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = header.map((title, column) => Math.max(3, title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]))).join(' | ')} |`;
  const rule = widths.map((width, column) => (column === 0 ? '-'.repeat(width) : `${'-'.repeat(width - 1)}:`));
  return [header, rule, ...rows].map(line).join('\n');
}

export interface Summary {
  readonly mean: number;
  readonly worst: Score;
  /** How many queries have a ratio. */
  readonly count: number;
}

export function summaryOf(scores: readonly Score[]): Summary | undefined {
  const ratios = scores.flatMap((score) => ratioOf(score) ?? []);
  const worst = scores.find((score) => ratioOf(score) === Math.min(...ratios));
  return worst && { mean: geometricMean(ratios), worst, count: ratios.length };
}

type Column = readonly [title: string, value: (score: Score) => number | undefined];

const COLUMNS: readonly Column[] = [
  ['Quoin, ms', ({ ms }) => ms.quoin],
  ['DuckDB, ms', duckdbTime],
  ['ratio', ratioOf],
  ['DuckDB plain', ({ ms }) => ms['duckdb-compressed'] && ms.duckdb],
  ['DuckDB compressed', ({ ms }) => ms['duckdb-compressed']],
  ['duckdb-wasm, one thread', ({ ms }) => ms['duckdb-wasm']],
  ['still, ms', ({ ms }) => ms.still],
  ['after appends, ms', ({ ms }) => ms.appended],
  ['slow-down', ({ ms }) => (ms.still && ms.appended ? ms.appended / ms.still : undefined)],
  ['one PP, ms', ({ ms }) => ms.one],
  ['all PPs, ms', ({ ms }) => ms.all],
  ['speed-up', ({ ms }) => (ms.one && ms.all ? ms.one / ms.all : undefined)],
];

function scoreTable(scores: readonly Score[]): string {
  const columns = COLUMNS.filter(([, value]) => scores.some((score) => value(score) !== undefined));
  // Means are over the queries that every engine answered, so that they compare like with like.
  const complete = scores.filter((score) => columns.every(([, value]) => value(score) !== undefined));
  const means = columns.map(([, value]) => geometricMean(complete.flatMap((score) => value(score) ?? [])));
  return markdownTable(
    ['query', ...columns.map(([title]) => title)],
    [
      ...scores.map((score) => [score.query, ...columns.map(([, value]) => formatNumber(value(score)))]),
      ['geometric mean', ...means.map(formatNumber)],
    ],
  );
}

export function formatResult({ title, scores, figures }: SuiteResult): string {
  const summary = summaryOf(scores);
  const notes = [
    ...figures.map(({ name, value, unit }) => `- ${name}: ${formatNumber(value)} ${unit}`),
    ...scores.flatMap(({ query, faults }) => faults.map((fault) => `- ${query} on ${fault}`)),
  ];
  return [
    `### ${title}`,
    scores.length > 0 && scoreTable(scores),
    summary &&
      `Over ${summary.count} of ${scores.length} queries, all with DuckDB's answers, the mean ratio is ` +
        `${formatNumber(summary.mean)} and the worst ${formatNumber(ratioOf(summary.worst))} (${summary.worst.query}).`,
    notes.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** One line for each suite that was run against DuckDB. */
export function headlineTable(results: readonly SuiteResult[]): string {
  const rows = results.flatMap(({ title, scores }) => {
    const summary = summaryOf(scores);
    if (!summary) return [];
    const worst = `${formatNumber(ratioOf(summary.worst))} (${summary.worst.query})`;
    return [[title, `${summary.count} of ${scores.length}`, formatNumber(summary.mean), worst]];
  });
  return markdownTable(['workload', 'queries', 'geometric mean of ratios', 'worst'], rows);
}

/** The query whose time grows most from one result to the other. */
export function steepestGrowth(small: SuiteResult, large: SuiteResult): string {
  const growths = large.scores.flatMap(({ query, ms }) => {
    const before = small.scores.find((score) => score.query === query)?.ms.quoin;
    return before && ms.quoin ? [{ query, times: ms.quoin / before }] : [];
  });
  const [steepest] = growths.sort((a, b) => b.times - a.times);
  return `From scale 1 to scale 10, the time of ${steepest.query} grows most: ${formatNumber(steepest.times)} times.`;
}
