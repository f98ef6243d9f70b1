import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';
import { SAMPLES } from './statements.ts';

const folder = mkdtempSync(join(tmpdir(), 'quoin-arrays-'));
let db: Database;
let duck: Duck;
beforeAll(async () => {
  [db, duck] = await Promise.all([Database.open({ workers: 1 }), Duck.open()]);
});
afterAll(async () => {
  duck.close();
  await db.close();
  rmSync(folder, { recursive: true });
});

const rowsOf = async (sql: string, parameters?: unknown[], from = db): Promise<unknown[][]> =>
  (await from.query(sql, parameters)).arrays();

const TYPES = Object.keys(SAMPLES).filter((type) => type !== 'timestamptz(0)');
const SCHEMA = Object.fromEntries(TYPES.map((type, place) => [`c${place}`, `${type}[]`]));
const AS_TEXTS = `select id, ${Object.keys(SCHEMA).map((name) => `${name}::text`)}`;

/** Each column has an array with a NULL, an empty one, a NULL one and a long one. */
function everyType(table: string): string {
  const arrays = TYPES.map((type, place) => {
    const [a, b] = SAMPLES[type].map((text) => `'${text.replace('10.50', '10.5').replace(/^-0$/, '0')}'::${type}`);
    const cases = [`array[${a}, null, ${b}]`, "'{}'", 'null', `array_fill(${b}, '{20}')`];
    return `(case id % 4 ${cases.map((array, id) => `when ${id} then ${array}`).join(' ')} end)::${type}[] as c${place}`;
  });
  return `create table ${table} as select id, ${arrays} from generate_series(0, 39) id`;
}

describe('arrays of every type', () => {
  let expected: unknown[][];
  beforeAll(async () => {
    await db.query(everyType('made'));
    expected = await rowsOf(`${AS_TEXTS} from made order by id`);
  });

  test.each(['parquet', 'arrow', 'csv', 'jsonl'])('come back from %s', async (extension) => {
    const path = join(folder, `made.${extension}`);
    await db.save(path, 'select * from made');
    const isTyped = extension === 'parquet' || extension === 'arrow';
    await db.load(`from_${extension}`, path, isTyped ? {} : { schema: SCHEMA });
    expect(await rowsOf(`${AS_TEXTS} from from_${extension} order by id`)).toEqual(expected);
    const typesOf = async (table: string) =>
      (await db.query(`select * from ${table}`)).columns.slice(1).map(({ type }) => type);
    expect(await typesOf(`from_${extension}`)).toEqual(await typesOf('made'));
  });

  test('last in a stored database, before and after a checkpoint', async () => {
    const path = join(folder, 'stored');
    let stored = await Database.open({ path, workers: 0 });
    await stored.query(everyType('made'));
    for (let opening = 0; opening < 2; opening++) {
      await stored.close();
      stored = await Database.open({ path, workers: 0 });
      expect(await rowsOf(`${AS_TEXTS} from made order by id`, [], stored)).toEqual(expected);
      await stored.checkpoint();
    }
    await stored.close();
  });
});

test('DuckDB reads the lists of a saved Parquet file, over many pages', async () => {
  const path = join(folder, 'many.parquet');
  const lists = "case when i % 7 > 0 then (array[md5(i::text), null, 'x'])[1:i % 4] end";
  await db.save(path, `select i, ${lists} as texts, array[i, -i] as numbers from generate_series(1, 60000) i`);
  const { reader } = await duck.read(
    `select count(*)::int, count(*) filter (texts is not distinct from ${lists} and numbers = [i, -i])::int from '${path}'`,
  );
  expect(reader.getRows()).toEqual([[60_000, 60_000]]);
});

test('many lists load as DuckDB reads them, with and without a dictionary or NULL items', async () => {
  const path = join(folder, 'many.parquet');
  const items = {
    recurring: "repeat('é', (i + k) % 20)",
    varied: 'md5((i + k)::text)',
    numbers: '(i * k)::int',
    gaps: 'nullif((i + k) % 5, 0)',
  };
  const lists = Object.entries(items).map(
    ([name, item]) => `case when i % 7 > 0 then [${item} for k in range(i % 5)] end as ${name}`,
  );
  await duck.run(`copy (select i::int as i, ${lists} from range(70000) t(i)) to '${path}'`);
  const schema = { recurring: 'text[]', varied: 'text[]', numbers: 'integer[]', gaps: 'smallint[]' };
  await db.load('many', path, { schema });
  const { rows } = await duck.read(`select * replace (gaps::int[] as gaps) from '${path}' order by i`);
  expect(JSON.stringify(await rowsOf('select * from many order by i')) === JSON.stringify(rows)).toBe(true);
});

test("another program's lists are JSONB, unless the schema asks for arrays", async () => {
  const path = join(folder, 'foreign.parquet');
  await duck.run(`copy (from (values ([1, null, 3]), ([]), (null)) t(xs)) to '${path}'`);
  await db.load('plain', path);
  await db.load('typed', path, { schema: { xs: 'bigint[]' } });
  expect(await rowsOf('select xs::text from plain')).toEqual([['[1, null, 3]'], ['[]'], [null]]);
  expect(await rowsOf('select xs::text from typed')).toEqual([['{1,NULL,3}'], ['{}'], [null]]);
  await expect(db.load('wrong', path, { schema: { xs: 'date[]' } })).rejects.toThrow(/row 1, column "xs"/i);
});

test('JS arrays load, and a misfit names its row', async () => {
  const schema = { tags: 'varchar(2)[]', at: 'timestamptz[]' };
  await db.load('objects', [{ tags: ['a', null], at: [new Date(5)] }, { tags: [] }, { tags: '{b}' }], { schema });
  expect(await rowsOf('select * from objects')).toEqual([
    [['a', null], [new Date(5)]],
    [[], null],
    [['b'], null],
  ]);
  await expect(db.load('objects', [{ tags: [] }, { tags: ['abc'] }], { mode: 'append' })).rejects.toThrow(
    /row 2.*too long/i,
  );
  const path = join(folder, 'broken.csv');
  writeFileSync(path, 'xs\n"{1}"\n"{1,}"\n');
  await expect(db.load('broken', path, { schema: { xs: 'int[]' } })).rejects.toThrow(/line 3.*at character 4/i);
});

test('a result has Arrow lists', async () => {
  const table = await (await db.query("select array['a', null] as texts, array[1.5::float8] as numbers")).toArrow();
  expect(JSON.stringify(table.toArray())).toBe('[{"texts":["a",null],"numbers":[1.5]}]');
});

test('a parameter takes the type of its place, and the plan serves other values', async () => {
  await db.query('create table tagged (id int, tags text[], days date[])');
  await db.query('insert into tagged values (1, $1, $2), (2, $3, $4)', [['a', 'b'], ['2024-02-29'], [], [null]]);
  for (const [tags, ids] of [
    [['a'], [[1]]],
    [['c'], []],
    [[], [[1], [2]]],
  ]) {
    expect(await rowsOf('select id from tagged where tags @> $1 order by id', [tags])).toEqual(ids);
  }
  expect(await rowsOf('select days from tagged order by id')).toEqual([[['2024-02-29']], [[null]]]);
  expect(await rowsOf('select * from unnest($1::int[], $2::text[])', [[1, 2], ['x']])).toEqual([
    [1, 'x'],
    [2, null],
  ]);
  expect(await rowsOf('select $1, $2', [[1, 2.5], [true]])).toEqual([[[1, 2.5], [true]]]);
});

test("a function of the user's own takes and gives arrays", async () => {
  const module = join(folder, 'doubled.mjs');
  writeFileSync(module, 'export const doubled = (xs) => xs.map((x) => x && 2 * x);');
  await db.defineFunction('doubled', { module, export: 'doubled', args: ['bigint[]'], returns: 'float8[]' });
  expect(await rowsOf("select doubled(array[1, null]), doubled('{4}')")).toEqual([[[2, null], [8]]]);
});

test.each([
  ['select array_fill(1, array[50000001])', 'LIMIT'],
  ["select cardinality(array_fill(repeat('x', 1000), array[2000000]))", 'LIMIT'],
  ["select '{{1}}'::int[]", 'UNSUPPORTED'],
  ['create table grid (cells int[][])', 'UNSUPPORTED'],
  ['select array[array[1]]', 'UNSUPPORTED'],
  ['select array_fill(1, array[2, 2])', 'UNSUPPORTED'],
  ['select array_agg(array[1])', 'UNSUPPORTED'],
  ["select '{1,x}'::int[]", 'DATA'],
])('%s is refused', async (sql, code) => {
  await expect(db.query(sql)).rejects.toMatchObject({ code });
});

test('a search that would take minutes ends at its deadline', async () => {
  const slow = "select array_fill(1, '{2000000}') && array_fill(2, '{2000000}')";
  await expect(db.query(slow, [], { timeoutMs: 200 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(await rowsOf('select array[1]')).toEqual([[[1]]]);
});
