/**
 * `npm run bench:limits [-- word]`: runs statements at a quarter of each stated limit, at the limit and past it.
 * Time must grow no faster than the input, and a refusal must come within a second and leave the database working.
 */

import { Database, QuoinError } from '../dist/api/index.js';
import { LIMITS } from '../dist/core/limits.js';

interface Shape {
  readonly name: string;
  readonly limit: number;
  /** How much of the limit the rest of the statement takes. */
  readonly overhead?: number;
  sql(size: number): string;
  parameters?(size: number): unknown[];
  answer(size: number): number;
}

const GROWTH = 4;
/** Allows for caches that a larger input outgrows, and for noise. Quadratic time would give 16. */
const MOST_TIME_GROWTH = 2 * GROWTH;
/** A time below this says too little about its growth. */
const SHORTEST_JUDGED_MS = 50;
const MOST_REFUSAL_MS = 1000;

const list = (count: number, item: (index: number) => string, separator = ', '): string =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);
const nested = (depth: number, open: string, core: string, close: string): string =>
  open.repeat(depth) + core + close.repeat(depth);
const countTo = (size: number): number[] => Array.from({ length: size }, (_, index) => index + 1);

function deep(name: string, open: string, close: string, answer: Shape['answer']): Shape {
  const sql = (size: number): string => `select max(${nested(size, open, 'n', close)}) from t`;
  return { name: `depth of ${name}`, limit: LIMITS.expressionDepth, overhead: 4, sql, answer };
}

const SHAPES: readonly Shape[] = [
  {
    name: 'bytes of SQL',
    limit: LIMITS.sqlBytes,
    overhead: 20,
    sql: (size) => `select length('${'x'.repeat(size)}')`,
    answer: (size) => size,
  },
  {
    name: 'items in an IN list',
    limit: LIMITS.listItems,
    sql: (size) => `select count(*) from t where n in (${list(size, (i) => `${i % 10_000}`, ',')})`,
    answer: () => 3,
  },
  {
    name: 'items in VALUES',
    limit: LIMITS.listItems,
    overhead: 4,
    sql: (size) => `select count(b) from (values ${list(size / 4, (i) => `(${i % 1000},'v',1.5,1)`, ',')}) v (a, b)`,
    answer: (size) => Math.floor(size / 4),
  },
  {
    name: 'items in an array parameter',
    limit: LIMITS.listItems,
    sql: () => 'select count(*) from t where n = any($1)',
    parameters: (size) => [countTo(size)],
    answer: () => 3,
  },
  {
    name: 'parameters',
    limit: LIMITS.parameters,
    sql: (size) => `select count(*) from t where n in (${list(size, (i) => `$${i + 1}`)})`,
    parameters: countTo,
    answer: () => 3,
  },
  {
    name: 'columns of a select list',
    limit: LIMITS.columns,
    sql: (size) => `select ${list(size, (i) => `n + ${i}`)} from t order by n`,
    answer: () => 1,
  },
  {
    name: 'columns of aggregates',
    limit: LIMITS.columns,
    sql: (size) => `select ${list(size, (i) => `count(*) filter (where n > ${i})`)} from t`,
    answer: () => 3,
  },
  {
    name: 'columns of a table',
    limit: LIMITS.columns,
    sql: (size) =>
      `create table wide (${list(size, (i) => `c${i} int`)}); insert into wide values (${list(size, () => '7')}); select * from wide`,
    answer: () => 7,
  },
  deep('a sum', '', ' + n', (size) => 3 * (size + 1)),
  deep('calls', 'abs(', ')', () => 3),
  deep('CASE', 'case when n > 2 then 0 else ', ' end', () => 2),
  deep('coalesce', 'coalesce(nothing, ', ')', () => 2),
  deep('coalesce, on the left', 'coalesce(', ', n)', () => 3),
  {
    name: 'depth of subqueries',
    limit: LIMITS.queryDepth,
    overhead: 1,
    sql: (size) => `select max(n) from ${nested(size, '(select n + 1 as n from ', 't', ' where n > 0) s')}`,
    answer: (size) => size + 3,
  },
  {
    name: 'tables in a join',
    limit: LIMITS.joinedTables,
    sql: (size) =>
      `select count(*) from ${list(size, (i) => `t t${i}`)} where ${list(size - 1, (i) => `t${i}.n = t${i + 1}.n`, ' and ')}`,
    answer: () => 3,
  },
  {
    name: 'grouping sets',
    limit: LIMITS.groupingSets,
    sql: (size) =>
      `select count(*) from (select sum(n) from t group by grouping sets (${list(size, (i) => (i % 2 ? 'n' : '(n, nothing)'))})) s`,
    answer: (size) => 3 * size,
  },
];

const db = await Database.open();
await db.query('create table t (n int, nothing int); insert into t values (1, null), (2, null), (3, 0)');

/** The first value of the result, or the error's code. */
async function time(shape: Shape, size: number): Promise<{ outcome: unknown; ms: number }> {
  const [sql, parameters] = [shape.sql(size), shape.parameters?.(size)];
  const scope = await db.scope();
  const start = performance.now();
  const outcome = await scope.query(sql, parameters).then(
    (result) => result.arrays()[0][0],
    (error: unknown) => (error instanceof QuoinError ? error.code : error),
  );
  const ms = performance.now() - start;
  await scope.close();
  return { outcome, ms };
}

async function check(shape: Shape): Promise<Record<string, string | number>> {
  const largest = shape.limit - (shape.overhead ?? 0);
  const smaller = Math.floor(largest / GROWTH);
  const [quarter, full] = [await time(shape, smaller), await time(shape, largest)];
  const past = await time(shape, Math.ceil(shape.limit * 1.01));
  const growth = full.ms / Math.max(quarter.ms, SHORTEST_JUDGED_MS);
  const [[rows]] = (await db.query('select count(*) from t')).arrays();
  const faults = [
    quarter.outcome !== shape.answer(smaller) && `gave ${quarter.outcome} at a quarter`,
    full.outcome !== shape.answer(largest) && `gave ${full.outcome} at the limit`,
    growth > MOST_TIME_GROWTH && 'grows too fast',
    past.outcome !== 'LIMIT' && `gave ${past.outcome} past the limit`,
    past.ms > MOST_REFUSAL_MS && 'is refused too late',
    rows !== 3 && 'breaks the database',
  ].filter(Boolean);
  if (faults.length > 0) process.exitCode = 1;
  return {
    limit: shape.limit,
    'a quarter, ms': Math.round(quarter.ms),
    'the limit, ms': Math.round(full.ms),
    [`growth (at most ${MOST_TIME_GROWTH})`]: Number((full.ms / quarter.ms).toFixed(1)),
    [`refusal, ms (at most ${MOST_REFUSAL_MS})`]: Math.round(past.ms),
    verdict: faults.join(', ') || 'met',
  };
}

// The first statement of a kind also pays for loading and warming the code that it runs.
const WARM_UP_SIZE = 16;
for (const shape of SHAPES) await time(shape, WARM_UP_SIZE);

const report: Record<string, unknown> = {};
for (const shape of SHAPES) if (shape.name.match(process.argv[2] ?? '')) report[shape.name] = await check(shape);
console.table(report);
await db.close();
