// npm run bench:report -- [results.json] [chart.svg]
// Draws the chart and prints the Markdown tables of the performance page, from saved results.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readResults, SAVED_RESULTS } from '../results.ts';
import { drawChart } from './chart.ts';
import { formatResult, headlineTable, steepestGrowth } from './tables.ts';

const [source = SAVED_RESULTS, chart = fileURLToPath(new URL('../../docs/performance.svg', import.meta.url))] =
  process.argv.slice(2);
const results = readResults(source);
const headline = results.find(({ title }) => title === 'TPC-H, scale 1');
if (!headline) throw new Error('There is no result for TPC-H at scale 1. Run `npm run bench -- --save` first.');
const large = results.find(({ title }) => title === 'TPC-H, scale 10, own processes');

mkdirSync(dirname(chart), { recursive: true });
writeFileSync(chart, drawChart(headline));
console.log(`Measured on ${[...new Set(results.map(({ machine }) => machine))].join(' and on ')}.\n`);
console.log(`${headlineTable(results)}\n`);
if (large) console.log(`${steepestGrowth(headline, large)}\n`);
for (const result of results) console.log(`${formatResult(result)}\n\nFrom \`${result.command}\`.\n`);
