import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { PreparedQueries } from '../../planner/prepare/prepared-queries.ts';
import { RelationIndex } from '../../planner/relation-index.ts';
import { Twins } from '../engine/twins.ts';
import { bindSelect, madeUpTable } from '../support/planning.ts';

describe('a plan is kept', () => {
  const tables = [
    madeUpTable('large', 1_000_000, { id: 'int', ref: 'int' }),
    madeUpTable('small', 5000, { key: 'int', size: 'int' }),
  ];
  const join = 'select id from large join small on ref = key where';

  /** Whether the second query gets the first one's plan, when their filters match so many rows of a sample. */
  function isShared(first: string, second: string, matches = [100, 100], secondTables = tables): boolean {
    const cache = new PreparedQueries(() => undefined);
    const [a, b] = [first, second].map((sql, index) => {
      const evaluator = { fold: () => [], trySample: () => ({ matched: matches[index], sampled: 2000 }) };
      const present = index === 0 ? tables : secondTables;
      const catalog = { own: RelationIndex.of(present) };
      const { query, context } = bindSelect(sql, present, { evaluator });
      return cache.plan(query, catalog, context, { joinMode: 'auto', shares: 1 }).plan;
    });
    return a.root === b.root;
  }

  it('for other constants', () => expect(isShared(`${join} size < 5`, `${join} size < 7`)).toBe(true));
  it('for other values in a list', () =>
    expect(isShared(`${join} size in (1, 2)`, `${join} size in (3, 4)`)).toBe(true));

  it('not when a filter is far more or less selective', () => {
    expect(isShared(`${join} size < 5`, `${join} size < 7`, [100, 300])).toBe(true);
    expect(isShared(`${join} size < 5`, `${join} size < 7`, [100, 500])).toBe(false);
    expect(isShared(`${join} size < 5`, `${join} size < 7`, [100, 10])).toBe(false);
  });

  it('not when constants that were equal differ', () =>
    expect(isShared(`${join} size < 5 and id > 5`, `${join} size < 5 and id > 6`)).toBe(false));

  const afterWrite = (change) =>
    isShared(
      `${join} size < 5`,
      `${join} size < 5`,
      [100, 100],
      [{ ...tables[0], versionId: 1000, ...change }, tables[1]],
    );

  it('after an append', () => expect(afterWrite({ rowCount: 1_200_000 })).toBe(true));
  it('not once a table has doubled', () => expect(afterWrite({ rowCount: 2_100_000 })).toBe(false));
  it('not once a column has another type', () =>
    expect(afterWrite(madeUpTable('large', 1_000_000, { id: 'bigint', ref: 'int' }))).toBe(false));
});

describe('a kept plan and its code give the right rows for other constants', () => {
  let twins: Twins;
  beforeAll(async () => {
    twins = await Twins.open({ workers: 2 });
    await twins.table(
      'facts',
      30_000,
      `i as id, (i * 7919) % 500 as ref, (i % 100)::decimal(10, 2) as price, (i % 7)::double precision as ratio,
       'kind ' || (i % 5)::text as kind, 'note ' || (i * 31)::text as note`,
    );
    // Its first rows have unique keys in a narrow range; then come duplicates, and then a key far away.
    await twins.table(
      'dim',
      400,
      'i as id, case when i < 200 then i when i < 399 then i - 200 else 9000000000000 end as key',
    );
  });
  afterAll(() => twins.close());

  const NUMBERS = [3, 0, 150, 1, 300, 400, 2, 29_999, 77, 3];
  it.each<[string, (n: number) => string]>([
    ['hash maps', (n) => `select count(*), sum(dim.id) from facts join dim on ref = key where dim.id < ${n}`],
    [
      'outer joins',
      (n) =>
        `select count(*), count(ref) from (select ref from facts where id < ${n}) as f right join dim on ref = key`,
    ],
    ['ranges', (n) => `select count(*), min(id) from facts where id between ${n} and ${n * n} and ratio < ${n}`],
    [
      'lists',
      (n) => `select count(*) from facts where ref in (${n}, ${n + 1000}, 499) and kind in ('kind ${n % 5}', 'x${n}')`,
    ],
    [
      'text',
      (n) => `select count(*) from facts where note = 'note ${n * 31}' or kind = 'kind ${n}' or note like '%${n}9%'`,
    ],
    ['patterns', (n) => `select count(*) from facts where note like '%e ${n}%'`],
    ['growing products', (n) => `select sum(id * ${n} * price * ${n ** 3}.5)::text from facts`],
    ['group keys', (n) => `select ref % 4 * ${n} as k, count(*), max(price + ${n}) from facts group by k`],
    ['sort keys', (n) => `select id * ${n} - ref as k, id from facts order by k desc, id limit 3`],
    [
      'windows',
      (n) => `select max(r), count(*) from (select rank() over (order by ref) as r from facts where id < ${n}) as w`,
    ],
    ['divisors', (n) => `select sum(id / ${n + 1}), sum(id % ${n + 2}) from facts`],
  ])('in %s', async (_, queryFor) => {
    for (const number of NUMBERS) await twins.expectSame(queryFor(number));
  });

  it('while other runs of it are under way', async () => {
    const sql = 'select count(*) from facts join dim on ref = key where dim.id < $1';
    const counts = await Promise.all([10, 50, 120, 200].map((limit) => twins.db.query(sql, [limit])));
    expect(counts.map((result) => result.arrays()[0][0])).toEqual([600, 3000, 7200, 12_000]);
  });
});
