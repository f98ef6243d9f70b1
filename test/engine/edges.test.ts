import { describe, it } from 'vitest';
import { FAST_PATHS } from '../../planner/physical/fast-paths.ts';
import { Twins } from './twins.ts';

const COLUMNS = `
  i as id, i / 3 as run, (i * 7919) % 13 as small, (i * 2654435761) % 4294967291 * 1000 as scattered,
  case when i % 5 <> 1 then (i * 31) % 11 end as gappy, (i % 1000)::decimal(12, 2) * 0.25 as price, (i % 17)::double precision as ratio,
  'kind ' || (i % 4)::text as kind, case when i % 7 <> 3 then 'note ' || (i * 7919)::text || ' of the row' end as note`;

/** Between them they use every source, step and sink. */
const QUERIES = [
  'select id, gappy, kind, note from t where id % 97 = 0 or id > (select max(id) - 3 from t)',
  "select count(*), count(gappy), sum(price), min(note), max(ratio) from t where small < 9 and kind <> 'kind 2'",
  "select count(*), min(id) from t where note like '%19 of%' and gappy >= 2",
  "select count(*) from t where note not like '%79%the%'",
  'select kind, gappy, count(*), sum(price), avg(small) from t group by kind, gappy',
  'select count(*), sum(n * run), max(n) from (select run, count(*) as n from t group by run) as runs',
  'select count(*), max(n), min(note) from (select note, count(*) as n from t group by note) as notes',
  'select count(distinct scattered), count(distinct gappy) from t',
  'select count(*), sum(t.id), sum(d.id) from t join d on t.small = d.key',
  'select count(*), count(d.id), sum(t.id), min(d.label) from t left join d on t.gappy = d.key and d.id <> t.small',
  'select count(*), count(t.id), count(d.id) from t full join d on t.scattered = d.key * 1000',
  'select count(*), sum(a.id - b.id) from t as a join t as b on a.note = b.note',
  'select count(*), sum(id) from t where not exists (select 1 from d where key = gappy and d.id > small)',
  'select id from d where exists (select 1 from t where small = key and t.id > d.id)',
  'select id, key in (select gappy from t) from d',
  `select id, exists (select 1 from t where small = key),
     exists (select 1 from t as a where a.small = d.id % 2), (select count(*) from t where run = d.id) from d`,
  'select count(*), sum(t.id) from t join d on t.small < d.key - 9',
  'select count(*) from t where price > (select avg(price) from t as same where same.small = t.small)',
  'select id, note from t order by small desc, note, id limit 5 offset 2',
  'select id from t where id % 3 = 0 order by ratio, scattered desc, id',
  'select count(*) from (select id from t where small > 2 limit 9000 offset 1) as first',
  'select kind, count(*) from (select kind from t union all select label from d) as every group by kind',
];

async function expectSameAtSizes(sizes: readonly number[], options: Parameters<typeof Twins.open>[0]): Promise<void> {
  const twins = await Twins.open(options);
  await twins.table('d', 20, "i as id, case when i <> 4 then i % 14 end as key, 'label ' || i::text as label");
  for (const rows of sizes) {
    await twins.table('t', rows, COLUMNS);
    for (const query of QUERIES) await twins.expectSame(query);
  }
  await twins.close();
}

describe('kernels give the same rows as DuckDB', () => {
  it('with buffers of one row, in morsels of four', () =>
    expectSameAtSizes([0, 1, 3, 4, 5, 70], { workers: 2, joinMode: 'distributed', tuning: { vectorSize: 1 } }));

  it('at the edges of SIMD blocks and of short vectors', () =>
    expectSameAtSizes([15, 16, 17, 79, 80, 81], { workers: 0, tuning: { vectorSize: 20 } }));

  it('at the edges of vectors', () => expectSameAtSizes([8191, 8192, 8193], { workers: 2, joinMode: 'distributed' }));

  it('at the edges of morsels', () => expectSameAtSizes([32_767, 32_768, 32_769], { workers: 0 }));

  it('at the edges of batches', () => expectSameAtSizes([65_535, 65_536, 65_537], { workers: 2 }));

  it('with every fast path off', () =>
    expectSameAtSizes([40_000], { workers: 2, tuning: { disabled: [...FAST_PATHS] } }));

  it('in passes over shares of the hash range', () =>
    expectSameAtSizes([0, 5000], { workers: 2, tuning: { shares: 3 } }));
});

it('does not fail on a NULL that a later join drops', async () => {
  const twins = await Twins.open({ workers: 0 });
  await twins.table('lefts', 3, 'case when i > 0 then i end::integer as k');
  await twins.table('middles', 300, '(i % 3)::integer as k');
  await twins.table('rights', 2, 'i::integer as n');
  await twins.expectSame(`select n from (
      select concat('', coalesce(lefts.k, 0))::integer as c from lefts join middles on lefts.k = middles.k
    ) as joined join rights on n = c`);
  await twins.close();
});
