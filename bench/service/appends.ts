import { Database } from '../../dist/api/index.js';
import { levelOf } from './figures.ts';
import { type Benchmark, residentMegabytes, WORKERS } from './harness.ts';

const SAMPLES = 400;
const PAGES = 1000;
/** Two ways to find the latest row. */
const LATEST = [
  'select max(id) from events where id >= $1',
  'select id from events where id >= $1 order by id desc limit 1',
];
const ON_PAGE = 'select count(*) from events where page = $1';

/** Appends one row and runs one query, half a million times. What the table itself holds is left out of the samples. */
export const appends: Benchmark = async ({ effort }) => {
  const db = await Database.open({ workers: WORKERS });
  await db.query('create table events (id bigint, happened timestamptz, page text, amount decimal(12, 2))');
  const count = Math.ceil(500_000 * effort);
  const samples: number[] = [];
  const start = performance.now();
  for (let id = 0; id < count; id++) {
    const page = `/articles/${id % PAGES}`;
    await db.load('events', [{ id, happened: new Date(id * 1000), page, amount: id / 100 }], { mode: 'append' });
    const [text, parameter, expected] =
      id % 10 === 0 ? [ON_PAGE, page, Math.floor(id / PAGES) + 1] : [LATEST[id % 2], id - 100, id];
    const [[found]] = (await db.query(text, [parameter])).arrays();
    if (found !== expected) throw new Error(`After ${id + 1} appends, ${text} gave ${found} instead of ${expected}.`);
    if (id % Math.ceil(count / SAMPLES) === 0) samples.push(residentMegabytes() - (await db.stats()).tableBytes / 1e6);
  }
  const microseconds = (1000 * (performance.now() - start)) / count;
  await db.close();
  return [
    { name: 'appends and queries', value: 2 * count },
    { name: 'µs for an append and a query', value: microseconds },
    ...levelOf(samples),
  ];
};
