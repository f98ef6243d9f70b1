import { join } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { CACHE } from './data.ts';
import { formatResult } from './report/tables.ts';
import { SAVED_RESULTS, type SuiteResult, saveResult } from './results.ts';
import type { Settings } from './settings.ts';
import { appended } from './suites/appended.ts';
import { breakdown } from './suites/breakdown.ts';
import { churn } from './suites/churn.ts';
import { fixedCosts, generateAndLoad } from './suites/fixed-costs.ts';
import { interleaved, isInterleaved } from './suites/interleaved.ts';
import { json } from './suites/json.ts';
import { live } from './suites/live.ts';
import { numbers } from './suites/numbers.ts';
import { isolated } from './suites/own-process.ts';
import { scaling } from './suites/scaling.ts';
import { stored } from './suites/stored.ts';

const SUITES: Record<string, (settings: Settings) => Promise<SuiteResult | SuiteResult[]>> = {
  tpch: (settings) => interleaved('tpch', settings),
  scrambled: (settings) => interleaved('scrambled', settings),
  operators: (settings) => interleaved('operators', settings),
  weblog: (settings) => interleaved('weblog', settings),
  groupings: (settings) => interleaved('groupings', settings),
  everyday: (settings) => interleaved('everyday', settings),
  arrays: (settings) => interleaved('arrays', settings),
  numbers,
  json,
  live,
  churn,
  stored,
  appended,
  isolated,
  scaling,
  fixed: fixedCosts,
  load: generateAndLoad,
};

function number(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[suite]').choices(Object.keys(SUITES)).default('tpch'))
  .option('--scale <n>', 'the size of the data: 10 for isolated, otherwise 1', number)
  .option('--workers <n>', "Quoin's PPs and DuckDB's threads", number, 2)
  .option('--query <list>', 'only these queries and their columns: 1,9,18 or join,group-text', (list) =>
    list.split(','),
  )
  .option('--rounds <n>', 'timed runs of each query', number)
  .option('--quoin-only', 'skip DuckDB, and with it the check of the answers')
  .option('--wasm', 'add duckdb-wasm, which must be installed')
  .option('--breakdown', "show where Quoin's time goes, instead of comparing; for the suites that only query")
  .option('--save', 'keep the result in bench/results.json, for `npm run bench:report`')
  .addHelpText(
    'after',
    `
Suites:
  tpch       the 22 queries against DuckDB, interleaved in one process
  scrambled  the same with shuffled rows and scattered 48-bit keys
  operators  one operator at a time, on ten million rows
  weblog     ClickBench's queries, from the folder that QUOIN_CLICKBENCH names, on a made-up log
  groupings  groupings and joins in the style of the H2O db-benchmark, on ten million rows
  everyday   an analyst's questions: windows, percentiles, time zones, text cleaning, maths and self-joins
  arrays     unnesting, containment and subscripts on two million rows, and array_agg into a million groups
  numbers    NUMERIC beside DECIMAL, and exact quotients, on ten million rows
  json       paths, containment, unnesting and building, on two million drifting documents
  live       a dashboard's six queries between appends, and then between writes to a table with a key
  churn      writes by key as a table grows tenfold, and a scan after a million updates
  stored     commits a second beside DuckDB on a file, and opening stored TPC-H
  appended   TPC-H with a row appended to each table before each query, against still tables
  isolated   TPC-H with each engine in a process of its own, and their peak memory
  scaling    one PP against all, and the share of the time that is serial
  fixed      start-up, and a repeated small query
  load       generating and loading TPC-H, and the bytes that its tables hold`,
  )
  .parse();

const settings = program.opts<Settings>();
const [suite] = program.processedArgs;
if (settings.save && settings.query) program.error('--save keeps whole suites only; leave out --query.');

if (settings.breakdown) {
  if (!isInterleaved(suite)) program.error(`There is no breakdown of ${suite}.`);
  console.log(await breakdown(suite, settings));
} else {
  const command = ['npm run bench --', ...process.argv.slice(2)].join(' ');
  for (const result of [await SUITES[suite](settings)].flat()) {
    console.log(formatResult(result));
    saveResult(settings.save ? SAVED_RESULTS : join(CACHE, 'results.json'), result, command);
    const faults = result.scores.flatMap((score) => score.faults);
    if (faults.some((fault) => !fault.includes('UNSUPPORTED'))) process.exitCode = 1;
  }
}
