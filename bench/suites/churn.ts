import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { Database } from '../../dist/api/index.js';
import { quoinEngine } from '../engines.ts';
import type { Figure, SuiteResult } from '../results.ts';
import { scoresOf } from '../scorecard.ts';
import type { Settings } from '../settings.ts';
import { geometricMean } from '../statistics.ts';
import type { BenchQuery } from '../workloads/workload.ts';

const KEYS = {
  integer: { type: 'bigint', sql: 'i', of: (row: number) => row },
  UUID: {
    type: 'uuid',
    sql: 'md5(i::text)::uuid',
    of: (row: number) => createHash('md5').update(String(row)).digest('hex'),
  },
};
type Key = (typeof KEYS)[keyof typeof KEYS];

const UPDATES_AT_ONCE = 1000;
/** Long enough for the merges that the last writes call for. */
const SETTLING_MS = 1000;

async function openOrders(rows: number, key: Key, workers: number): Promise<Database> {
  const db = await Database.open({ workers });
  await db.query(`
    create table orders (id ${key.type} primary key, customer integer, status text, total decimal(12, 2));
    insert into orders select ${key.sql}, i * 7919 % 100000, 'status ' || i % 5, i * 31 % 50000 * 0.01
    from generate_series(0::bigint, ${rows - 1}) as numbers (i)`);
  return db;
}

/** The same writes on two tables that take turns. Only rows that both have are chosen, so the answers are alike. */
async function growthOf(name: keyof typeof KEYS, rows: number, settings: Settings): Promise<Figure[]> {
  const key = KEYS[name];
  const engines = {
    small: quoinEngine(await openOrders(rows, key, settings.workers)),
    large: quoinEngine(await openOrders(10 * rows, key, settings.workers)),
  };
  const scattered = (count: number): string | number => key.of((count * 1_000_003) % rows);
  const writes: BenchQuery[] = [
    {
      name: 'insert',
      sql: () => "insert into orders values ($1, 1, 'new', 1)",
      parameters: (seed) => [key.of(10 * rows + seed)],
    },
    {
      name: 'update',
      sql: () => 'update orders set total = total + 1 where id = $1',
      parameters: (seed) => [scattered(2 * seed)],
    },
    { name: 'delete', sql: () => 'delete from orders where id = $1', parameters: (seed) => [scattered(2 * seed + 1)] },
  ];
  const scores = await scoresOf(engines, writes, { warmUps: 300, rounds: settings.rounds ?? 1000, firstSeed: 1 });
  const mean = (size: keyof typeof engines): number => geometricMean(scores.map(({ ms }) => ms[size]));
  return [
    { name: `A write by ${name} key`, value: mean('small'), unit: 'ms' },
    {
      name: 'With ten times the rows',
      value: mean('large') / mean('small'),
      unit: 'times as long',
      target: 'at most 2',
    },
  ];
}

async function afterUpdates(rows: number, settings: Settings): Promise<Figure[]> {
  const [fresh, updated] = [
    await openOrders(rows, KEYS.integer, settings.workers),
    await openOrders(rows, KEYS.integer, settings.workers),
  ];
  const update = `update orders set total = total + 1 from generate_series($1::bigint, $1 + ${UPDATES_AT_ONCE - 1}) as numbers (i)
    where id = i * 1000003 % ${rows}`;
  for (let first = 0; first < rows / 3; first += UPDATES_AT_ONCE) await updated.query(update, [first]);
  await setTimeout(SETTLING_MS);
  const growth = (await updated.stats()).tableBytes / (await fresh.stats()).tableBytes;

  const scans: BenchQuery[] = [
    { name: 'whole', sql: () => 'select status, count(*), sum(total) from orders group by status' },
    {
      name: 'filtered',
      sql: () => 'select count(*), sum(total) from orders where customer < $1',
      parameters: (seed) => [20_000 + seed],
    },
  ];
  const engines = { fresh: quoinEngine(fresh), updated: quoinEngine(updated) };
  const scores = await scoresOf(engines, scans, { warmUps: 20, rounds: 100, firstSeed: 1 });
  const value = geometricMean(scores.map(({ ms }) => ms.updated / ms.fresh));
  return [
    {
      name: 'A scan after scattered updates of a third of the rows',
      value,
      unit: 'times as long',
      target: 'at most 1.3',
    },
    { name: 'The table and its index then take', value: growth, unit: 'times the memory' },
  ];
}

/** Whether writes cost what they change, on three million rows at scale 1. */
export async function churn(settings: Settings): Promise<SuiteResult> {
  const { scale = 1 } = settings;
  const rows = Math.round(3_000_000 * scale);
  const figures = [
    ...(await growthOf('integer', rows, settings)),
    ...(await growthOf('UUID', rows, settings)),
    ...(await afterUpdates(rows, settings)),
  ];
  return { title: `Churn, scale ${scale}`, scores: [], figures };
}
