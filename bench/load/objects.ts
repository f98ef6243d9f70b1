import { DuckDBInstance, DuckDBTimestampTZValue } from '@duckdb/node-api';
import { Database } from '../../dist/api/index.js';
import type { Figure } from '../results.ts';
import { median } from '../statistics.ts';
import type { Plan } from './against-duckdb.ts';
import { timed } from './operations.ts';

/* Loading JS objects, all at once and a page at a time. */

const CHECKSUM = `select concat_ws(' ', count(*), max(email), count(coupon), count(distinct placed), sum(quantity)::bigint) from t`;
const PAGE_ROWS = 100;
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

/** DuckDB takes objects through its appender, which is slow enough to be timed only once. */
async function appendToDuck(objects: ReturnType<typeof orders>): Promise<{ ms: number; checksum: string }> {
  const instance = await DuckDBInstance.create(':memory:', { threads: '2' });
  const connection = await instance.connect();
  const ms = await timed(async () => {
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
  const checksum = String((await connection.runAndReadAll(CHECKSUM)).getRows());
  connection.closeSync();
  instance.closeSync();
  return { ms, checksum };
}

export async function objectFigures({ rows, rounds }: Plan): Promise<Figure[]> {
  await using db = await Database.open({ workers: 2 });
  const objects = orders(0, rows);
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await timed(() => db.load('t', objects)));
  const checksum = String((await db.query(CHECKSUM)).arrays());
  const duck = await appendToDuck(objects);
  if (checksum !== duck.checksum) throw new Error(`Of the objects Quoin has ${checksum}, DuckDB ${duck.checksum}.`);
  return [
    { name: 'Loading as many objects of ten fields', value: median(times), unit: 'ms' },
    { name: "The same through DuckDB's appender", value: duck.ms, unit: 'ms' },
  ];
}

export async function appendFigures({ rows }: Plan): Promise<Figure[]> {
  await using db = await Database.open({ workers: 2 });
  // Warms the code up, so that the first appends are not slow for that reason.
  for (let turn = 0; turn < 500; turn++) await db.load('warm', orders(turn * PAGE_ROWS, PAGE_ROWS), { mode: 'append' });
  const times: number[] = [];
  for (let first = 0; first < rows; first += PAGE_ROWS) {
    const page = orders(first, PAGE_ROWS);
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
  const twentieth = Math.ceil(times.length / 20);
  return [
    {
      name: `An append of ${PAGE_ROWS} objects, among the first`,
      value: median(times.slice(0, twentieth)),
      unit: 'ms',
    },
    { name: 'The same among the last', value: median(times.slice(-twentieth)), unit: 'ms' },
    {
      name: 'A scan of the appended rows, beside one of the same rows loaded at once',
      value: median(scans.appended) / median(scans.whole),
      unit: 'times as long',
    },
  ];
}
