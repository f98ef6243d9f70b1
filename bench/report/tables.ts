import type { Figure, SavedResult, SuiteResult } from '../results.ts';
import { duckdbTime, firstRatioOf, ratioOf, type Score } from '../scorecard.ts';
import { geometricMean } from '../statistics.ts';

/** Three significant digits, or all of the whole ones. */
export function formatNumber(value: number | undefined): string {
  if (value === undefined) return '';
  return value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

/** A Markdown table that is also aligned as plain text. All columns but the first are aligned right. */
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
  ['first run, ratio', firstRatioOf],
  ['first run, ms', (score) => firstRatioOf(score) && score.firstMs?.quoin],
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

/** Quoin's time, DuckDB's, and their ratio. */
export const MAIN_COLUMNS: readonly Column[] = COLUMNS.slice(0, 3);

function columnsOf(scores: readonly Score[]): Column[] {
  return COLUMNS.filter(([, value]) => scores.some((score) => value(score) !== undefined));
}

/** Means are over the queries that every engine answered, so that they compare like with like. */
function meansOf(scores: readonly Score[], columns: readonly Column[]): number[] {
  const complete = scores.filter((score) => columns.every(([, value]) => value(score) !== undefined));
  return columns.map(([, value]) => geometricMean(complete.flatMap((score) => value(score) ?? [])));
}

/** The means of a suite that compares Quoin with itself. */
export function meanFigures(scores: readonly Score[]): Figure[] {
  const columns = columnsOf(scores);
  return meansOf(scores, columns).map((value, place) => ({ name: columns[place][0], value, unit: '' }));
}

export function formatFigure({ name, value, unit, target }: Figure): string {
  const amount = unit === '' && Number.isInteger(value) ? String(value) : formatNumber(value);
  return [`${name}: ${amount}`, unit, target && `(target ${target})`].filter(Boolean).join(' ');
}

export function faultsOf(scores: readonly Score[]): string[] {
  return scores.flatMap(({ query, faults }) => faults.map((fault) => `${query} on ${fault}`));
}

export function scoreTable(scores: readonly Score[], columns: readonly Column[] = columnsOf(scores)): string {
  const means = meansOf(scores, columns);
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
  const notes = [...figures.map(formatFigure), ...faultsOf(scores)].map((note) => `- ${note}`);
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
export function headlineTable(results: readonly SavedResult[]): string {
  const rows = results.flatMap(({ title, scores, commit }) => {
    const summary = summaryOf(scores);
    if (!summary) return [];
    const firstRuns = scores.flatMap((score) => firstRatioOf(score) ?? []);
    const worst = `${formatNumber(ratioOf(summary.worst))} (${summary.worst.query})`;
    return [
      [
        title,
        `${summary.count} of ${scores.length}`,
        ...meansOf(scores, MAIN_COLUMNS).map(formatNumber),
        worst,
        firstRuns.length > 0 ? formatNumber(geometricMean(firstRuns)) : '',
        commit,
      ],
    ];
  });
  return markdownTable(
    ['workload', 'queries', ...MAIN_COLUMNS.map(([title]) => title), 'worst ratio', 'first run', 'commit'],
    rows,
  );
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
