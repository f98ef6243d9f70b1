import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { gunzipSync } from 'node:zlib';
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
