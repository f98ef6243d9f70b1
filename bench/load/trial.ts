import { setTimeout } from 'node:timers/promises';
import { DuckDBInstance, DuckDBTimestampTZValue } from '@duckdb/node-api';
import { Database } from '../../dist/api/index.js';
import { quoteText } from '../../test/support/duckdb.ts';

/* One timed load with two threads. It takes a Trial as its argument, and prints what it measured. */

export interface Trial {
  readonly kind: 'file' | 'objects' | 'appends';
  readonly engine: 'quoin' | 'duckdb';
  readonly path?: string;
  readonly rows?: number;
}

export interface LoadMeasure {
  readonly ms: number;
  readonly checksum: string;
  readonly tableBytes?: number;
  readonly peakBytes?: number;
}

/** Medians: of the first and last twentieth of the appends, and of scans of the same rows in two tables. */
export interface AppendMeasure {
  readonly firstMs: number;
  readonly lastMs: number;
  readonly appendedScanMs: number;
  readonly wholeScanMs: number;
}

const CHECKSUMS = {
  file: `select concat_ws(' ', count(*), sum(l_extendedprice), max(l_shipdate), sum(length(l_comment)), min(l_shipmode)) from t`,
  objects: `select concat_ws(' ', count(*), max(email), count(coupon), count(distinct placed), sum(quantity)::bigint) from t`,
};
/** Lets an engine's threads start, and V8 finish with the source objects, before the clock does. */
const SETTLE_MS = 1000;
const COUNTRIES = ['NZ', 'DE', 'US', 'JP', 'BR', 'IN', 'NG'];
const STATES = ['placed', 'paid', 'shipped', 'returned'];

function orders(first: number, count: number) {
  return Array.from({ length: count }, (_, index) => {
    const id = first + index;
    const userId = (id * 7919) % 200_003;
    return {
      id,
      userId,
      total: ((id * 31) % 100_000) / 100,
      quantity: 1 + (id % 9),
      country: COUNTRIES[id % COUNTRIES.length],
      state: STATES[userId % STATES.length],
      email: `user${userId}@example.com`,
      coupon: id % 5 === 0 ? `C${id % 900}` : null,
      isGift: id % 11 === 0,
      placed: new Date(1.7e12 + id * 1000),
    };
  });
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function median(times: readonly number[]): number {
  return [...times].sort((a, b) => a - b)[times.length >> 1];
}

async function loadQuoin({ path, rows = 0 }: Trial): Promise<LoadMeasure> {
  await using db = await Database.open({ workers: 2 });
  await db.query('select 1');
  const source = path ?? orders(0, rows);
  await setTimeout(SETTLE_MS);
  const before = process.memoryUsage.rss();
  const ms = await timed(() => db.load('t', source));
  const peakBytes = process.resourceUsage().maxRSS * 1024 - before;
  const [[checksum]] = (await db.query(CHECKSUMS[path ? 'file' : 'objects'])).arrays();
  return { ms, checksum: String(checksum), peakBytes, tableBytes: (await db.stats()).tableBytes };
}

async function loadDuck({ path, rows = 0 }: Trial): Promise<LoadMeasure> {
  const connection = await (await DuckDBInstance.create(':memory:', { threads: '2' })).connect();
  const objects = orders(0, rows);
  await setTimeout(SETTLE_MS);
  const ms = await timed(async () => {
    if (path) return connection.run(`create table t as from ${quoteText(path)}`);
    await connection.run(`create table t (id double, userId double, total double, quantity double, country text,
      state text, email text, coupon text, isGift boolean, placed timestamptz)`);
    const appender = await connection.createAppender('t');
    for (const { id, userId, total, quantity, country, state, email, coupon, isGift, placed } of objects) {
      for (const number of [id, userId, total, quantity]) appender.appendDouble(number);
      for (const text of [country, state, email, coupon]) {
        if (text === null) appender.appendNull();
        else appender.appendVarchar(text);
      }
      appender.appendBoolean(isGift);
      appender.appendTimestampTZ(new DuckDBTimestampTZValue(BigInt(placed.getTime()) * 1000n));
      appender.endRow();
    }
    appender.closeSync();
  });
  // DuckDB reads the prices in a CSV file as DOUBLE.
  const sql = CHECKSUMS[path ? 'file' : 'objects'].replace('sum(l_extendedprice', '$&::decimal(15, 2)');
  return { ms, checksum: String((await connection.runAndReadAll(sql)).getRows()[0][0]) };
}

async function append({ rows = 0 }: Trial): Promise<AppendMeasure> {
  await using db = await Database.open({ workers: 2 });
  // Warms the code up, so that the first appends are not slow for that reason.
  for (let turn = 0; turn < 500; turn++) await db.load('warm', orders(turn * 100, 100), { mode: 'append' });
  const times: number[] = [];
  for (let first = 0; first < rows; first += 100) {
    const page = orders(first, 100);
    times.push(await timed(() => db.load('appended', page, { mode: 'append' })));
  }
  await db.load('whole', orders(0, rows));
  const scans = { appended: [] as number[], whole: [] as number[] };
  for (let round = 0; round < 31; round++) {
    for (const table of ['appended', 'whole'] as const) {
      const sql = `select country, sum(total), max(placed) from ${table} where quantity > 2 group by 1`;
      scans[table].push(await timed(() => db.query(sql)));
    }
  }
  const span = Math.ceil(times.length / 20);
  return {
    firstMs: median(times.slice(0, span)),
    lastMs: median(times.slice(-span)),
    appendedScanMs: median(scans.appended),
    wholeScanMs: median(scans.whole),
  };
}

const trial: Trial = JSON.parse(process.argv[2]);
const run = trial.kind === 'appends' ? append : trial.engine === 'quoin' ? loadQuoin : loadDuck;
console.log(JSON.stringify(await run(trial)));
