/** Queries that repeat a join or an aggregate, against PostgreSQL. */

import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';
import { Postgres, rowDifference } from '../support/postgres.ts';

const SETUP = `
  create table sale as select i as id, nullif(i * 7 % 53, 3) as buyer, i % 11 as item, nullif(i % 9, 8) as units from generate_series(1, 600) i;
  create table person as select i as pid, i % 6 as home, nullif(i % 13, 0) as age from generate_series(0, 49) i;
  create table town as select i as tid, i % 3 as size from generate_series(0, 4) i`;

const FILTERS = ['true', 'age = 1', 'age < 3', 'item = 2', 'units > 6', 'units <> 0 and 8 / units = 2', 'age = item'];

function randomQuery(random: Random): string {
  const usual = random.pick(FILTERS);
  const rows = (): string => {
    const tables = random.pick([
      'sale, person where buyer = pid',
      'person join sale on pid = buyer where true',
      'sale, person, town where buyer = pid and home = tid and size = 1',
    ]);
    return `from ${tables} and ${random.chance(0.7) ? usual : 'true'} and ${random.chance(0.3) ? random.pick(FILTERS) : 'true'}`;
  };
  const total = (): string => random.pick(['sum(units)', 'count(*)', 'count(distinct item)', 'sum(age)']);
  const key = random.pick(['home', 'pid', 'item']);
  return random.pick([
    () => random.several(2, 4, () => `select ${total()} ${rows()}`).join(' union all '),
    () => `select id, age ${rows()} ${random.pick(['union', 'union all', 'except'])} select id, home ${rows()}`,
    () => `select (select ${total()} ${rows()}), (select ${total()} ${rows()})`,
    () =>
      `select * from (select item, ${total()} ${rows()} group by 1) a full join (select item, ${total()} ${rows()} group by 1) b using (item)`,
    () => `select id from (select * ${rows()}) o where units >= (select avg(units) ${rows()} and ${key} = o.${key})`,
    () => `select id from (select * ${rows()}) o where 5 < (select count(*) ${rows()} and ${key} = o.${key})`,
    () => `select id ${rows()} and id + 1 in (select id ${rows()})`,
  ])();
}

let db: Database;
let postgres: Postgres;
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 0 }), Postgres.open()]);
  await Promise.all([db.query(SETUP), postgres.run(`${SETUP}; create index on sale (buyer); analyze`)]);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

test('a shared subplan gives each reader its own rows', async () => {
  let shared = 0;
  for (let seed = 0; seed < 80; seed++) {
    const sql = randomQuery(new Random(`common ${seed}`));
    // PostgreSQL may divide before it has tested the divisor.
    const expected = await postgres.arrays(sql.replaceAll('8 / units', '8 / nullif(units, 0)'));
    expect(rowDifference(expected, (await db.query(sql)).arrays()), sql).toBeUndefined();
    if ((await db.explain(sql)).text.includes('Shared')) shared++;
  }
  expect(shared).toBeGreaterThan(25);
});
