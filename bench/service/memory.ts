import { setTimeout as sleep } from 'node:timers/promises';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { tpchQuery } from '../../dist/tpch/index.js';
import { tableFilesOf } from '../data.ts';
import { type Benchmark, millisecondsOf, openTpch, peaksByQuarter, residentMegabytes, WORKERS } from './harness.ts';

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
  const db = await Database.open({ workers: WORKERS });
  for (const { table, path } of await tableFilesOf({ name: 'scrambled', scale })) await db.load(table, path);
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
  const figures: Record<string, number> = {};
  for (const [index, [name, text]] of queries.entries()) {
    const digest = await digestOf(db, text);
    if (digest !== expected[index]) throw new Error(`${name} gave ${digest} instead of ${expected[index]}.`);
    figures[`${name}, ms`] = await millisecondsOf(async () => {
      const { fragments } = await db.explain(text, [], { analyze: true });
      figures[`${name}, passes`] = Math.max(...fragments.map(({ profile }) => profile?.passes ?? 0));
    });
  }
  return figures;
};

export const slowReader: Benchmark = async ({ scale }) => {
  const db = await openTpch(scale);
  await sleep(1000);
  const before = residentMegabytes();
  let [peak, rows] = [before, 0];
  for await (const batch of db.stream('select * from lineitem')) {
    rows += batch.rowCount;
    await sleep(batch.rowCount / 500);
    peak = Math.max(peak, residentMegabytes());
  }
  return { rows, 'added MB': peak - before };
};

export const replace: Benchmark = async ({ scale, effort }) => {
  const db = await Database.open({ workers: WORKERS });
  const values = Float64Array.from({ length: 12_500_000 * scale }, Math.random);
  const samples: number[] = [];
  for (let round = 0; round < 200 * effort; round++) {
    await db.load('t', { values });
    await db.query('select max("values") from t');
    samples.push(residentMegabytes());
  }
  return { 'table MB': (await db.stats()).tableBytes / 1e6, ...peaksByQuarter(samples) };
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
  return peaksByQuarter(samples);
};
