// npm run bench:report
// Draws the chart and rewrites the generated part of docs/performance.md, from bench/results.json.

import { readFileSync, writeFileSync } from 'node:fs';
import { readResults, SAVED_RESULTS } from '../results.ts';
import { drawChart } from './chart.ts';
import { mainResultOf, withResults } from './page.ts';

const PAGE = new URL('../../docs/performance.md', import.meta.url);
const CHART = new URL('../../docs/performance.svg', import.meta.url);

const results = readResults(SAVED_RESULTS);
writeFileSync(PAGE, withResults(readFileSync(PAGE, 'utf8'), results));
writeFileSync(CHART, drawChart(mainResultOf(results)));
