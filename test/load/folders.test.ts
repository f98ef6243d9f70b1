import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;

function place(name: string, contents?: string): string {
  mkdirSync(dirname(file(name)), { recursive: true });
  return file(name, contents);
}

test('a folder gives its files and those below it, but not what writers leave beside them', async () => {
  for (const name of ['_SUCCESS', '.a.csv.crc', '_temporary/0/a.csv', 'README.md']) place(`out/${name}`, 'n\n9\n');
  place('out/a.csv', 'n\n1\n');
  place('out/more/b.csv', 'n\n2\n');
  const rowsOf = async (source: string) => (await load(file(source))).rows.flat();
  expect(await rowsOf('out')).toEqual([1n, 2n]);
  expect(await rowsOf('out/**')).toEqual([1n, 2n]);
  expect(await rowsOf('out/*')).toEqual([1n]);
  expect(await rowsOf('out/_temp*/*/*')).toEqual([9n]);
  await expect(load(dirname(place('bare/_SUCCESS', '')))).rejects.toMatchObject(failure('INPUT', /no files/));
});

test('a Delta table is refused, since its folder holds deleted rows', async () => {
  place('delta/_delta_log/0.json', '{}');
  place('delta/a.csv', 'n\n1\n');
  await expect(load(file('delta'))).rejects.toMatchObject(failure('INPUT', /Delta Lake/));
});

test.each(['csv', 'jsonl', 'parquet', 'arrow'])('key=value folders give columns to %s', async (extension) => {
  const folders = [
    'year=2023/month=01/day=2023-01-31/_city=S%C3%A3o%20Paulo%2F100%',
    'year=2024/month=11/day=__HIVE_DEFAULT_PARTITION__/_city=a=b',
  ];
  for (const [n, folder] of folders.entries()) {
    await loader.db.save(place(`${extension}/${folder}/part.${extension}`), `select ${n}::bigint as n`);
  }
  for (const source of [extension, `${extension}/year=*`, `${extension}/**/*.${extension}`]) {
    expect(await load(file(source))).toEqual({
      names: ['n', 'year', 'month', 'day', '_city'],
      types: ['BIGINT', 'BIGINT', 'TEXT', 'DATE', 'TEXT'],
      rows: [
        [0n, 2023n, '01', '2023-01-31', 'São Paulo/100%'],
        [1n, 2024n, '11', null, 'a=b'],
      ],
      notes: '',
    });
  }
  const chosen = await load(file(extension), { columns: ['month'], schema: { month: 'integer' } });
  expect(chosen.rows).toEqual([[1], [11]]);
});

test('a column inside the file wins over its folder', async () => {
  place('both/year=2024/a.csv', 'Year,n\n2024.5,1\n');
  expect(await load(file('both'))).toMatchObject({ names: ['Year', 'n'], rows: [['2024.5', 1n]] });
});

test('one partition may be appended to a table without its key, but not several', async () => {
  for (const day of [1, 2]) place(`days/day=${day}/a.csv`, `n\n${day}\n`);
  await load([{ n: 0n }]);
  expect((await load(file('days/day=1'), { mode: 'append' })).rows).toEqual([[0n], [1n]]);
  await expect(load(file('days'), { mode: 'append' })).rejects.toMatchObject(failure('INPUT', /no column "day"/));
});

test.each<[string, string, string, unknown[]]>([
  ['3::bigint', '2.5::float8', 'DOUBLE', [3, 2.5]],
  ['2.5::float8', '0.1::decimal(9,1)', 'DOUBLE', [2.5, 0.1]],
  ['40012345', "'XX12'", 'TEXT', ['40012345', 'XX12']],
  ["'XX12'", '40012345', 'TEXT', ['XX12', '40012345']],
  ["date '2024-01-02'", "timestamp '2024-01-03 04:05'", 'TIMESTAMP', ['2024-01-02 00:00:00', '2024-01-03 04:05:00']],
])('%s in one file and %s in the next are %s', async (first, second, type, values) => {
  await loader.db.save(place('clash/1.parquet'), `select ${first} as v`);
  await loader.db.save(place('clash/2.parquet'), `select ${second} as v`);
  const { types, rows } = await load(file('clash'));
  expect([types, rows.flat()]).toEqual([[type], values]);
});

test('an id is not rounded to join the doubles of another file', async () => {
  await loader.db.save(place('ids/1.parquet'), 'select 1480000000000000101 as v');
  await loader.db.save(place('ids/2.parquet'), 'select 2.5::float8 as v');
  await expect(load(file('ids'))).rejects.toMatchObject(failure('INPUT', /1480000000000000101.*rounding/));
});
