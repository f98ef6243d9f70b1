import { afterAll, beforeAll, expect, test } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { failure, useLoader } from './support.ts';

/* Large row groups, whose columns the PPs hand over ready to keep. */

const loader = useLoader({ workers: 2 });
const ROWS = `select i, case when i % 1000 > 0 then 'a note that is long enough to keep, number ' || i end as note,
  'one of forty thousand that come round again: ' || i % 40000 as cycle, case when i % 3 = 0 then 'c' || i % 500 end as code,
  case when i < 100000 then i % 100 else i * i end as wide, case when i % 7 > 0 then i / 4.0::double end as part
  from range(150000) as r(i)`;
const CHECK = `select count(*), count(note), sum(i * length(note)), max(note), count(distinct cycle), min(cycle), count(code),
  sum(i * length(code)), sum(wide), sum(part), count(*) filter (where i between 65000 and 70000 and note like '%77') from t`;

let duck: Duck;
beforeAll(async () => {
  duck = await Duck.open();
  await duck.run(`create table t as ${ROWS}`);
});
afterAll(() => duck.close());

async function fileWith(groupRows: number): Promise<string> {
  const path = loader.file(`${groupRows}.parquet`);
  await duck.run(`copy t to ${quoteText(path)} (row_group_size ${groupRows})`);
  return path;
}

test('a table has the same rows, and about the same size, whatever its row groups', async () => {
  const sizes: number[] = [];
  for (const groupRows of [10_000, 70_000, 1_000_000]) {
    await loader.db.load('t', await fileWith(groupRows));
    expect((await loader.db.query(CHECK)).arrays()).toEqual(await duck.arrays(CHECK));
    sizes.push((await loader.db.stats()).tableBytes);
  }
  expect(Math.max(...sizes) / Math.min(...sizes)).toBeLessThan(1.1);
});

test('large groups can be converted and appended, and a failure gives their memory back', async () => {
  const { db } = loader;
  const path = await fileWith(122_880);
  await db.load('t', path, { schema: { wide: 'decimal(20,1)' } });
  const { tableBytes } = await db.stats();
  await expect(db.load('t', path, { schema: { wide: 'integer' } })).rejects.toMatchObject(
    failure('INPUT', /row 100001/),
  );
  expect((await db.stats()).tableBytes).toBe(tableBytes);
  await db.load('t', path, { mode: 'append' });
  const twice = CHECK.replace(/t$/, '(select * from t union all select * from t)');
  expect((await db.query(CHECK)).arrays()).toEqual(await duck.arrays(twice));
});
