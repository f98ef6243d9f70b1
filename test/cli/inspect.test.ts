import { describe, expect, it } from 'vitest';
import { folderWith, runQuoin } from './command.ts';

const ODD = `x"'); drop table t; --`;
const folder = folderWith({
  "it's.jsonl": [1, 2, 3, 10, null].map((n) => JSON.stringify({ n, [ODD]: n && `'${n}\\`, doc: { n } })).join('\n'),
});
const rowsOf = async (sql: string) => {
  const { stdout, stderr } = await runQuoin(folder, ['-c', sql, '-f', 'json']);
  return stdout === '' ? stderr : JSON.parse(stdout);
};

describe.concurrent('the command', () => {
  it('describes a table', async () => {
    const made = `create table "T 1" (id serial primary key, s varchar(3) unique default 'a''b', n numeric not null)`;
    expect((await rowsOf(`${made}; DESCRIBE /* which? */ "T 1";`)).map(Object.values)).toEqual([
      ['id', 'INTEGER', 'NO', 'PRI', 'SERIAL'],
      ['s', 'VARCHAR(3)', 'YES', 'UNI', "'a''b'"],
      ['n', 'NUMERIC', 'NO', null, null],
    ]);
  });

  it('describes a query', async () => {
    expect(await rowsOf('desc select 1 as a -- one')).toMatchObject([{ column_name: 'a', column_type: 'INTEGER' }]);
  });

  it('summarizes a file, whose names and values stay text', async () => {
    const std = expect.closeTo(Math.sqrt(50 / 3));
    expect(await rowsOf("summarize 'it''s.jsonl'")).toMatchObject([
      { min: '1', max: '10', distinct: 4, avg: 4, std, q25: '1', q50: '2', q75: '3', count: 5, null_percentage: 20 },
      { column_name: ODD, min: "'10\\", max: "'3\\", avg: null, q50: null },
      { column_type: 'JSONB', min: null, distinct: 5, null_percentage: 0 },
    ]);
  });

  it('summarizes every type, also without rows', async () => {
    const query = `select true, 1.5::numeric as n, now()::date, now()::time as t, now() as z, interval '1 day', gen_random_uuid(),
      'a'::bytea, 'a'::char(3), '1'::json, null as nothing, 1e300::float8 * g as huge from generate_series(-1, 1) g`;
    expect((await rowsOf(`summarize ${query}`)).map(({ count }) => count)).toEqual(new Array(12).fill(3));
    expect((await rowsOf(`summarize ${query} where false`)).map(({ count }) => count)).toEqual(new Array(12).fill(0));
  });

  it.each([
    ['describe', /takes a table/],
    ['describe nope', /no table nope/],
    ["summarize 'nope.csv'", /nope\.csv/],
    ['describe t; select 1', /must come last/],
    ['create table t (a int); describe with d as (delete from t returning a) table d', /Error/],
  ])('refuses %s', async (sql, message) => {
    expect(await rowsOf(sql)).toMatch(message);
  });
});
