import type { Database } from '../../dist/api/index.js';
import { tableFilesOf } from '../data.ts';
import { loadQuoin, quoinEngine, type Row } from '../engines.ts';
import type { SuiteResult } from '../results.ts';
import { scoresOf } from '../scorecard.ts';
import { type Settings, warmSchedule } from '../settings.ts';
import { geometricMean } from '../statistics.ts';
import { workloadOf } from '../workloads/workload.ts';

/** The columns of each table's new row that hold a new key. So the new line is of the new order, part and supplier. */
const KEYS: Record<string, readonly string[]> = {
  region: ['r_regionkey'],
  nation: ['n_nationkey'],
  supplier: ['s_suppkey'],
  customer: ['c_custkey'],
  part: ['p_partkey'],
  partsupp: ['ps_partkey', 'ps_suppkey'],
  orders: ['o_orderkey'],
  lineitem: ['l_orderkey', 'l_partkey', 'l_suppkey'],
};
/** A query picks a region or a nation by its name, so a new one must not take an old one's. */
const NAMES: Record<string, string> = { region: 'r_name', nation: 'n_name' };
const MODEL_ROWS = 1000;

/** Makes a table's new rows, counted from 1: each is like one that it has, but for its keys. */
async function newRowsOf(db: Database, table: string): Promise<(count: number) => Row> {
  const models = (await db.query(`select * from ${table} limit ${MODEL_ROWS}`)).rows() as Row[];
  const [lastKeys] = (await db.query(`select ${KEYS[table].map((key) => `max(${key})`)} from ${table}`)).arrays();
  return (count) => ({
    ...models[count % models.length],
    ...Object.fromEntries(KEYS[table].map((key, index) => [key, Number(lastKeys[index]) + count])),
    ...(table in NAMES && { [NAMES[table]]: `NEW ${count}` }),
  });
}

/** What writes cost the queries after them: two databases take turns, and one gets a row in each table before each query. */
export async function appended(settings: Settings): Promise<SuiteResult> {
  const { scale = 1, workers } = settings;
  const files = await tableFilesOf({ name: 'tpch', scale });
  const [still, growing] = [await loadQuoin(files, workers), await loadQuoin(files, workers)];
  const engines = { still: quoinEngine(still), appended: quoinEngine(growing) };
  const newRows = await Promise.all(files.map(({ table }) => newRowsOf(growing, table)));
  let count = 0;
  const write = async (): Promise<void> => {
    count++;
    for (const [index, { table }] of files.entries()) await engines.appended.append(table, [newRows[index](count)]);
  };
  const { queries } = workloadOf({ name: 'tpch', scale, only: settings.query });
  const schedule = warmSchedule({ ...settings, rounds: settings.rounds ?? 12 }, scale);
  const scores = await scoresOf(engines, queries, { ...schedule, write });
  const value = geometricMean(scores.map(({ ms }) => ms.appended / ms.still));
  const figures = [{ name: 'A query after appends takes', value, unit: 'times as long' }];
  return { title: `TPC-H between appends, scale ${scale}`, scores, figures };
}
