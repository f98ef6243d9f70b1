import { join } from 'node:path';
import { program } from 'commander';
import { CACHE } from '../data.ts';
import { formatResult } from '../report/tables.ts';
import { type Figure, SAVED_RESULTS, type SuiteResult, saveResult } from '../results.ts';
import { type Plan, scoreOperations } from './against-duckdb.ts';
import { growthFigures } from './growth.ts';
import { appendFigures, objectFigures } from './objects.ts';
import { KEYED_LOADS, OPERATIONS, type Operation, PLAIN_COPIES } from './operations.ts';

const { only, tenfold, save, ...plan } = program
  .name('npm run bench:load --')
  .description('Times loading, saving and CREATE TABLE AS beside DuckDB. Fails if an answer differs.')
  .option('--rows <n>', 'the rows of each table', Number, 1_000_000)
  .option('--rounds <n>', 'timed runs of each operation', Number, 3)
  .option('--only <pattern>', 'only what matches: "load csv", "save.*flat", "objects|appends"', (text) =>
    RegExp(text, 'i'),
  )
  .option('--cpu', 'compare processor time, for tuning on a busy machine')
  .option('--tenfold', "instead, show how time and a save's memory grow with ten times the rows")
  .option('--save', 'keep the result in bench/results.json, for `npm run bench:report`')
  .parse()
  .opts<Plan & { only?: RegExp; tenfold?: boolean; save?: boolean }>();
if (save && (only || plan.cpu)) program.error('--save keeps whole runs by the clock; leave out --only and --cpu.');

const wants = (name: string): boolean => only?.test(name) ?? true;
const operations = OPERATIONS.filter(({ name }) => wants(name));
const count = (rows: number): string => rows.toLocaleString('en-US');

/** For operations that stay out of the mean. */
async function figuresApart(all: readonly Operation[], target?: string): Promise<Figure[]> {
  const scores = await scoreOperations(
    all.filter(({ name }) => wants(name)),
    plan,
  );
  return scores.flatMap(({ query, ms, faults }) => {
    if (faults.length > 0) throw new Error(`${query} on ${faults}`);
    return [
      { name: query, value: ms.quoin, unit: 'ms' },
      { name: 'The same in DuckDB', value: ms.duckdb, unit: 'ms' },
      ...(target ? [{ name: "DuckDB's time over Quoin's", value: ms.duckdb / ms.quoin, unit: '', target }] : []),
    ];
  });
}

const result: SuiteResult = tenfold
  ? {
      title: `Loading and saving, from ${count(plan.rows)} to ${count(10 * plan.rows)} rows`,
      scores: [],
      figures: growthFigures(operations, plan),
    }
  : {
      title: `Loading and saving ${count(plan.rows)} rows`,
      scores: await scoreOperations(operations, plan),
      figures: [
        ...(await figuresApart(PLAIN_COPIES)),
        ...(await figuresApart(KEYED_LOADS, '1.0 or more')),
        ...(wants('objects') ? await objectFigures(plan) : []),
        ...(wants('appends') ? await appendFigures(plan) : []),
      ],
    };
console.log(formatResult(result));
const command = ['npm run bench:load --', ...process.argv.slice(2)].join(' ');
saveResult(save ? SAVED_RESULTS : join(CACHE, 'results.json'), result, command);
if (result.scores.some(({ faults }) => faults.length > 0)) process.exitCode = 1;
