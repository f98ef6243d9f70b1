import { setTimeout as sleep } from 'node:timers/promises';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { tpchQuery } from '../../dist/tpch/index.js';
import { type Figure, levelOf } from './figures.ts';
import {
  type Benchmark,
  millisecondsOf,
  openWorkload,
  residentMegabytes,
  type TpchBenchmark,
  WORKERS,
} from './harness.ts';

const HEADROOM_BYTES = 64e6;

/** The row count and a hash of the rows that does not depend on their order. */
async function digestOf(db: Database, text: string): Promise<string> {
  let [count, sum] = [0, 0];
  for await (const batch of db.stream(text)) {
    for (const row of batch.arrays({ exact: true })) {
      const line = row.join();
      let hash = 0;
      for (let at = 0; at < line.length; at++) hash = Math.imul(hash, 31) + line.charCodeAt(at);
      sum = (sum + Math.imul(hash, hash | 1)) | 0;
    }
    count += batch.rowCount;
  }
  return `${count} rows, hash ${sum}`;
}

/** Each query must give the same rows in a tight limit as it does in one pass. */
export const passes: Benchmark = async ({ scale }) => {
  const db = await openWorkload({ name: 'scrambled', scale });
  const queries = Object.entries({
    Q18: tpchQuery(18, { scale }),
    'text groups': 'select l_comment, count(*) from lineitem group by 1',
    'self-join': `
      select a.l_orderkey, a.l_quantity, b.l_quantity from lineitem a
      join lineitem b on a.l_orderkey = b.l_orderkey and a.l_linenumber = b.l_linenumber + 1`,
  });
  const expected: string[] = [];
  for (const [, text] of queries) expected.push(await digestOf(db, text));
  await hooksOf(db).setMemoryLimit((await db.stats()).tableBytes + HEADROOM_BYTES * scale);
  const figures: Figure[] = [];
  for (const [index, [name, text]] of queries.entries()) {
    const digest = await digestOf(db, text);
    if (digest !== expected[index]) throw new Error(`${name} gave ${digest} instead of ${expected[index]}.`);
    const elapsedMs = await millisecondsOf(async () => {
      const { fragments } = await db.explain(text, [], { analyze: true });
      const value = Math.max(...fragments.map(({ profile }) => profile?.passes ?? 0));
      figures.push({ name: `${name}, passes`, value, atLeast: 2 });
    });
    figures.push({ name: `${name}, ms`, value: elapsedMs });
  }
  return figures;
};

export const slowReader: TpchBenchmark = async (db) => {
  // The load's garbage goes meanwhile, which must not hide what the stream adds: so the rise is from the lowest point.
  await sleep(2000);
  let [lowest, added, rows] = [residentMegabytes(), 0, 0];
  for await (const batch of db.stream('select * from lineitem')) {
    rows += batch.rowCount;
    await sleep(batch.rowCount / 500);
    const resident = residentMegabytes();
    lowest = Math.min(lowest, resident);
    added = Math.max(added, resident - lowest);
  }
  return [
    { name: 'rows', value: rows },
    { name: 'added MB', value: added, below: 100 },
  ];
};

export const replace: Benchmark = async ({ scale, effort }) => {
  const db = await Database.open({ workers: WORKERS });
  const column = (value: (row: number) => number): Float64Array =>
    new Float64Array(3_125_000 * scale).map((_, row) => value(row));
  const amount = (): number => Math.round(Math.random() * 1e5) / 100;
  const table = { id: column((row) => row + 0.5), price: column(amount), cost: column(amount), tax: column(amount) };
  const samples: number[] = [];
  for (let round = 0; round < 200 * effort; round++) {
    await db.load('t', table);
    await db.query('select max(id), sum(price - cost + tax) from t');
    samples.push(residentMegabytes());
  }
  return [{ name: 'table MB', value: (await db.stats()).tableBytes / 1e6 }, ...levelOf(samples)];
};

/** The digits of the round's number choose the operators, so that no two queries share a compiled module. */
export const shapes: Benchmark = async ({ effort }) => {
  const db = await Database.open({ workers: WORKERS, joinMode: 'distributed' });
  await db.load('t', [
    { a: 1, b: 2 },
    { a: 3, b: 5 },
  ]);
  const terms = [' + a', ' - a', ' * a', ' + b', ' - b', ' * b'];
  const samples: number[] = [];
  for (let round = 0; round < 100_000 * effort; round++) {
    const expression = [...round.toString(terms.length)].map((digit) => terms[Number(digit)]).join('');
    await db.query(`select a${expression} from t`);
    if (round % 100 === 0) samples.push(residentMegabytes());
  }
  return levelOf(samples);
};
