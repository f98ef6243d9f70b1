import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { SaveOptions } from '../../dist/api/index.js';
import { failure, useLoader } from '../load/support.ts';
import { Duck, quoteText } from '../support/duckdb.ts';

const loader = useLoader();
let duck: Duck;
beforeAll(async () => {
  duck = await Duck.open();
});
afterAll(() => duck.close());

async function saved(name: string, sql: string, options?: SaveOptions): Promise<Buffer> {
  await loader.db.save(loader.file(name), sql, [], options);
  return readFileSync(loader.file(name));
}

const ROW = `select 1.5 as "a.b", 'x;y' as b, null::text as c, 'none?' as d, 0 as e`;

test.each([
  [{ delimiter: ';', bom: true }, '\ufeffa.b;b;c;d;e\n1.5;"x;y";;none?;0\n'],
  [{ delimiter: '.' }, '"a.b".b.c.d.e\n"1.5"."x;y"..none?.0\n'],
  [{ header: false, nulls: 'none?' }, '1.5,"x;y",none?,"none?",0\n'],
  [{ header: false, nulls: '0' }, '1.5,"x;y",0,none?,"0"\n'],
])('CSV with %j', async (csv, text) => {
  expect((await saved('options.csv', ROW, { csv })).toString()).toBe(text);
});

test.each([
  ['csv', 'a\n'],
  ['json', '[]\n'],
  ['jsonl', ''],
])('%s without rows', async (extension, text) => {
  expect(gunzipSync(await saved(`empty.${extension}.gz`, 'select 1 as a where false')).toString()).toBe(text);
});

test('format wins over the extension', async () => {
  expect((await saved('rows.txt', 'values (1), (2)', { format: 'json' })).toString()).toBe(
    '[\n{"column1":1},\n{"column1":2}\n]\n',
  );
});

test.each(['snappy', 'zstd', 'gzip', 'none'] as const)(
  'Parquet with %s, in groups of a set size',
  async (compression) => {
    const rows = `select i, 'k' || i % 3 as k from generate_series(1, 30000) as g(i) where i % 6 > 0`;
    await saved('groups.parquet', rows, { parquet: { compression, rowGroupRows: 10_001 } });
    const path = quoteText(loader.file('groups.parquet'));
    const codec = compression === 'none' ? 'UNCOMPRESSED' : compression.toUpperCase();
    expect(
      await duck.arrays(`select row_group_num_rows, compression, stats_min_value, stats_max_value
      from parquet_metadata(${path}) where column_id = 0 order by row_group_id`),
    ).toEqual([
      [10_001, codec, '1', '12001'],
      [10_001, codec, '12002', '24002'],
      [4998, codec, '24003', '29999'],
    ]);
    const expected = await duck.arrays(rows);
    expect(await duck.arrays(`from ${path}`)).toEqual(expected);
    expect((await loader.load(loader.file('groups.parquet'))).rows).toEqual(expected);
  },
);

test('Parquet of several pages, some of which will not shrink, is read and filtered right', async () => {
  const rows = `select md5(i::text)::uuid as id, case when i % 9 > 0 then repeat('é', 9) || md5(i::text) end as note
    from generate_series(1, 50000) as g(i)`;
  await saved('pages.parquet', rows, { parquet: { rowGroupRows: 30_000 } });
  const summary = (source: string) =>
    duck.arrays(`select count(*), sum(hash(id, note))::text from ${source} where note > repeat('é', 9) || '8'`);
  expect(await summary(quoteText(loader.file('pages.parquet')))).toEqual(await summary(`(${rows})`));
});

test('Parquet gives away no dictionary entry that the query left out', async () => {
  await loader.db.load('people', {
    role: Array.from({ length: 900 }, (_, row) => ['a secret', 'open', 'z secret'][row % 3]),
  });
  const bytes = await saved('open.parquet', `select * from people where role = 'open'`, {
    parquet: { compression: 'none' },
  });
  expect([bytes.includes('open'), bytes.includes('secret')]).toEqual([true, false]);
});

test.each([
  ['a.csv', { csv: { delimiter: '"' } }, /csv.delimiter must be one ASCII character/],
  ['a.csv', { csv: { nulls: 'a,b' } }, /must not hold the delimiter/],
  ['a.csv', { csv: { quote: "'" } }, /Unknown option "csv.quote"/],
  ['a.csv', { parquet: {} }, /parquet does not apply to the format csv/],
  ['a.parquet', { parquet: { compression: 'lzo' } }, /one of "snappy", "zstd"/],
  ['a.parquet', { parquet: { rowGroupRows: 0 } }, /at least 1/],
  [new PassThrough(), {}, /give the option format/],
  [{}, {}, /a file or a writable stream/],
])('%s refuses %j', async (target, options, message) => {
  const where = typeof target === 'string' ? loader.file(target) : (target as PassThrough);
  await expect(loader.db.save(where, 'select 1', [], options as SaveOptions)).rejects.toMatchObject(
    failure('INPUT', message),
  );
});

const LATE_MIDNIGHT = `select case when i = 300000 then time '24:00' else time '12:00' end as t from generate_series(1, 300000) as g(i)`;

test('a TIME column goes out as text if it has 24:00, however late', async () => {
  await saved('late.parquet', LATE_MIDNIGHT);
  expect(
    await duck.arrays(`select typeof(max(t)), max(t), count(*) from ${quoteText(loader.file('late.parquet'))}`),
  ).toEqual([['VARCHAR', '24:00:00', 300_000]]);
  expect(
    tableFromIPC(await saved('late.arrow', LATE_MIDNIGHT))
      .getChild('t')
      ?.get(299_999),
  ).toBe('24:00:00');
  const streamed = loader.db.save(new PassThrough().resume(), LATE_MIDNIGHT, [], { format: 'arrows' });
  await expect(streamed).rejects.toMatchObject(failure('DATA', /"t" has a TIME/));
});

test('a save that starts over makes its writes once', async () => {
  await loader.db.query('create table log (t time)');
  await saved('log.parquet', `insert into log values ('24:00'); select * from log`);
  expect((await loader.db.query('select count(*) from log')).arrays()).toEqual([[1]]);
});

test.each([
  ['select id, id as again, id + 1 as next, note from kept where note is not null order by 1', 'id again'],
  ['select a.id, b.id as other from kept a left join kept b on a.id = b.id + 1', 'id'],
  ['select a.id, b.id as other from kept a full join kept b on a.id = b.id + 1', ''],
  ['with k as materialized (select * from kept) select id, count(*) from k group by id', 'id'],
  ['select id, count(*) from kept group by rollup (id)', ''],
  ['select id, id as other from kept union all select id, null from kept', 'id'],
  ['select (select id from kept where id > 5) as id', ''],
  ['select id from kept union select max(id) from kept where false', ''],
  ['select k.id from (values (1)) v left join lateral (select id from kept where id > 5) k on true', ''],
])('NOT NULL is written only where it is declared and holds: %s', async (sql, expected) => {
  await loader.db.query(`drop table if exists kept; create table kept (id integer not null, note text);
    insert into kept values (1, 'a'), (2, 'b')`);
  await saved('kept.parquet', sql);
  const required = await duck.arrays(`select name from parquet_schema(${quoteText(loader.file('kept.parquet'))})
    where repetition_type = 'REQUIRED' and type is not null`);
  expect(required.join(' ')).toBe(expected);
});

test.each(['parquet', 'arrow'])(
  '%s remembers lengths and collations, and files that differ in them load together',
  async (format) => {
    const sql = `select 'a'::char(3) as code, 'b' collate "de-x-icu" as name`;
    await saved(`first.${format}`, sql);
    await saved(`second.${format}`, `select 'longer '::varchar(9) as code, 'B' as name`);
    const paths = ['first', 'second'].map((name) => loader.file(`${name}.${format}`));
    expect(await loader.load(paths[0])).toMatchObject({ types: ['CHAR(3)', 'TEXT'], rows: [['a  ', 'b']] });
    expect((await loader.db.query(`select code = 'a', name < 'C' from t`)).arrays()).toEqual([[true, true]]);
    expect(await loader.load(paths)).toMatchObject({
      types: ['TEXT', 'TEXT'],
      rows: [
        ['a', 'b'],
        ['longer ', 'B'],
      ],
    });
  },
);
