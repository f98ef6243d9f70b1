import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Twins } from './twins.ts';

/** Each type, from a number `n` between -50 and 150, with values that a 64-bit approximation cannot tell apart. */
const VALUES = {
  integer: 'n::integer',
  extremes: 'case when n < -40 then -9223372036854775807 - 1 when n > 140 then 9223372036854775807 else n end',
  wide: '(n::decimal(30, 0) * case when n % 3 = 0 then 1 else 18446744073709551616 end)::decimal(38, 0)',
  double: `case when n > 140 then 'NaN' when n < -40 then '-Infinity' when n = 1 then '-0.0' else n::text end::double precision`,
  date: `date '1970-01-01' + n::integer`,
  interval: `n::integer * interval '7 hours'`,
  text: `case when n < 0 then 'é' when n < 50 then 'a long shared start ' else '' end || n::text`,
  boolean: 'n > 30',
};

const CONDITIONS = [
  'large.lo between small.lo and small.hi',
  'small.lo > large.lo and small.lo < large.hi',
  'large.lo < small.hi and small.lo < large.hi and (large.id + small.id) % 3 > 0',
  'large.lo >= small.hi',
  'small.hi > large.hi',
];

describe.each([
  ['at the UM', { workers: 0 }],
  ['with tiny vectors on the PPs', { workers: 2, joinMode: 'distributed', tuning: { vectorSize: 7 } }],
] as const)('joins on inequalities, %s', (_, options) => {
  let twins: Twins;
  beforeAll(async () => {
    twins = await Twins.open(options);
  });
  afterAll(() => twins.close());

  async function intervals(name: string, rows: number, value: string): Promise<void> {
    const at = (n: string, nulls: number) =>
      `case when i % ${nulls} > 0 then ${value.replaceAll(/\bn\b/g, `(${n})`)} end`;
    const start = `i * ${rows + 7} % 199 - 50`;
    await twins.table(name, rows, `i as id, ${at(start, 11)} as lo, ${at(`${start} + i * i % 23 - 2`, 13)} as hi`);
  }

  it.each(Object.entries(VALUES))('find every pair of %s values', async (_, value) => {
    await intervals('small', 60, value);
    await intervals('large', 150, value);
    for (const on of CONDITIONS) {
      const sql = `select large.id, small.id from large join small on ${on}`;
      expect((await twins.db.explain(sql)).text).toContain('by a range of');
      await twins.expectSame(sql);
    }
  });

  it.each(CONDITIONS)('keep the rows without a match for %s', async (on) => {
    await intervals('small', 60, VALUES.integer);
    await intervals('large', 150, VALUES.integer);
    await twins.expectSame(`select large.id, small.id from large full join small on ${on}`);
    for (const [outer, inner] of [
      ['large', 'small'],
      ['small', 'large'],
    ]) {
      await twins.expectSame(`select id from ${outer} where not exists (select 1 from ${inner} where ${on})`);
      await twins.expectSame(`select id, exists (select 1 from ${inner} where ${on}) from ${outer}`);
    }
  });

  it('raise only for a pair that no other condition rejects', async () => {
    await twins.table('small', 20, 'i as id');
    await twins.table('large', 50, 'i as id');
    const join = 'select large.id, small.id from large full join small on 100 / large.id > 90 / small.id';
    const guard = 'large.id * small.id > 0';
    const guarded = await twins.db.query(`${join} and ${guard} order by 1, 2`);
    await twins.expectSame(`${join.replaceAll(/\/ (\w+\.id)/g, '/ nullif($1, 0)')} and ${guard}`);
    const nulled = await twins.db.query(`${join.replaceAll(/\/ (\w+\.id)/g, '/ nullif($1, 0)')} order by 1, 2`);
    expect(guarded.arrays()).toEqual(nulled.arrays());
    await expect(twins.db.query(join)).rejects.toMatchObject({ code: 'DATA' });
  });

  it('try every pair of a few rows, and cope with none', async () => {
    await twins.table('large', 50, 'i as id');
    const sql = 'select count(*) from large join small on large.id < small.id';
    await twins.table('small', 7, 'i as id');
    expect((await twins.db.explain(sql)).text).toContain('with no keys');
    await twins.table('small', 8, 'i as id');
    expect((await twins.db.explain(sql)).text).toContain('by a range of');
    await twins.expectSame(`${sql} and small.id * small.id = 50`);
  });
});

it('links a small side that takes several tasks, with a long interval among its first', async () => {
  const twins = await Twins.open({ workers: 2 });
  await twins.table('small', 40_000, 'i * 7919 % 40000 * 10 as lo, i * 7919 % 40000 * 10 + 12 as hi');
  await twins.run('insert into small values (163000, 164500)');
  await twins.table('large', 100_000, 'i * 4 as point');
  await twins.expectSame('select count(*), sum(point - lo) from large join small on point between lo and hi');
  await twins.close();
});
