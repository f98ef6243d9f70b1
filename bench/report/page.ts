// The generated part of docs/performance.md. Only the main suite is shown by query; results.json has the rest.

import type { SavedResult } from '../results.ts';
import {
  faultsOf,
  formatFigure,
  headlineTable,
  MAIN_COLUMNS,
  meanFigures,
  scoreTable,
  steepestGrowth,
  summaryOf,
} from './tables.ts';

const START = '<!-- From here, `npm run bench:report` writes this page from bench/results.json. -->';
const END = '<!-- End of the generated part. -->';

/** Results whose titles start with one of these and a colon get a section of that name. */
const SECTIONS = ['Service', 'Optimizer'];

export function mainResultOf(results: readonly SavedResult[]): SavedResult {
  const main = results.find(({ title }) => title === 'TPC-H, scale 1');
  if (!main) throw new Error('There is no result for TPC-H at scale 1. Run `npm run bench -- --save` first.');
  return main;
}

/** One item of a list, with what the headline table does not say of a suite. */
function itemOf({ title, scores, figures, commit }: SavedResult): string[] {
  const means = summaryOf(scores) ? [] : meanFigures(scores);
  const notes = [...[...means, ...figures].map(formatFigure), ...faultsOf(scores)];
  return notes.length > 0 ? [`- **${title}** (${commit}). ${notes.join('; ')}.`] : [];
}

function section(heading: string, results: readonly SavedResult[]): string[] {
  const items = results.flatMap(itemOf);
  return items.length > 0 ? [`## ${heading}`, items.join('\n')] : [];
}

function generatedPart(results: readonly SavedResult[]): string {
  const main = mainResultOf(results);
  const large = results.find(({ title }) => title === 'TPC-H, scale 10, own processes');
  const inSection = (name: string): SavedResult[] =>
    results
      .filter(({ title }) => title.startsWith(`${name}: `))
      .map((result) => ({ ...result, title: result.title.slice(name.length + 2) }));
  const others = results.filter(({ title }) => !SECTIONS.some((name) => title.startsWith(`${name}: `)));
  return [
    `Measured on ${[...new Set(results.map(({ machine }) => machine))].join(' and on ')}.`,
    "Times and ratios are geometric means over a suite's queries. Each suite names the commit at which it was measured.",
    headlineTable(results),
    ...(large && large.commit === main.commit ? [steepestGrowth(main, large)] : []),
    `## ${main.title}`,
    '![TPC-H at scale 1, query by query](performance.svg)',
    scoreTable(main.scores, MAIN_COLUMNS),
    ...section('Other figures', others),
    ...SECTIONS.flatMap((name) => section(name, inSection(name))),
  ].join('\n\n');
}

/** The page with its generated part written anew. */
export function withResults(page: string, results: readonly SavedResult[]): string {
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`The page must have the line ${START} and later ${END}`);
  return [page.slice(0, start) + START, generatedPart(results), page.slice(end)].join('\n\n');
}
