import { describe, expect, test } from 'vitest';
import type { LoadSource } from '../../dist/api/index.js';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;
const csv = (...cells: string[]) => Buffer.from(`id,v\n${cells.map((cell) => `1,${cell}\n`).join('')}`);
const js = (...values: unknown[]) => values.map((v) => ({ id: 1, v }));
const append = (source: LoadSource) => load(source, { mode: 'append' });
const lastColumn = ({ types, rows }: { types: string[]; rows: unknown[][] }) => [
  types.at(-1),
  rows.map((row) => row.at(-1)),
];

describe('an append to an inferred column', () => {
  test.each<[string, LoadSource, LoadSource, string, unknown[]]>([
    ['more decimals', csv('12.5'), csv('9.99'), 'DECIMAL(18,2)', ['12.50', '9.99']],
    ['more decimals from JS', csv('12.5'), js(9.99), 'DECIMAL(18,2)', ['12.50', '9.99']],
    ['more decimals from JSON', csv('12.5'), Buffer.from('{"v": 9.99}'), 'DECIMAL(18,2)', ['12.50', '9.99']],
    ['a fraction', csv('7'), csv('0.25'), 'DECIMAL(18,2)', ['7.00', '0.25']],
    ['a whole JS number', csv('7'), js(8), 'BIGINT', [7n, 8n]],
    ['a longer integer', csv('7'), csv('9223372036854775808'), 'DECIMAL(38,0)', [7n, 2n ** 63n]],
    ['NaN', csv('7'), js(Number.NaN), 'DOUBLE', [7, Number.NaN]],
    [
      'a time of day',
      csv('2024-01-02'),
      csv('2024-01-03 04:05'),
      'TIMESTAMP',
      ['2024-01-02 00:00:00', '2024-01-03 04:05:00'],
    ],
    [
      'a zone',
      csv('2024-01-02 03:04'),
      js('2024-01-02T10:00+02:00'),
      'TIMESTAMPTZ',
      ['2024-01-02 03:04:00', '2024-01-02 08:00:00'],
    ],
    ['a date as a JS string', csv('2024-01-02'), js('2024-01-03'), 'DATE', ['2024-01-02', '2024-01-03']],
    ['a time as a JS string', csv('10:00'), js('11:30'), 'TIME', ['10:00:00', '11:30:00']],
    ['an exponent', csv('7'), js('1e3'), 'BIGINT', [7n, 1000n]],
    ['numbers into text', csv('x'), csv('1.50', '2.5'), 'TEXT', ['x', '1.50', '2.5']],
    ['no values', csv('7'), csv(''), 'BIGINT', [7n, null]],
    ['an object', js('x'), js({ a: 1 }), 'JSONB', ['"x"', '{"a": 1}']],
  ])('takes %s', async (_, first, second, type, values) => {
    await load(first);
    expect(lastColumn(await append(second))).toEqual([type, values]);
  });

  test.each<[string, LoadSource, LoadSource, RegExp]>([
    ['a leading zero', csv('10001'), csv('02134'), /"v".*02134/],
    ['a leading zero from JS', csv('10001'), js('02134'), /"v".*02134/],
    ['a phone number', js(1), js('+6421555123'), /"v".*\+6421555123/],
    ['an id that a double rounds', js(0.5), csv('1480000000000000101'), /rounding/],
    ['a double that would round a stored id', csv('1480000000000000101'), js(Number.NaN), /1480000000000000101/],
    ['a number among booleans', js(true), js(1), /BOOLEAN/],
    ['a hash', csv('7'), csv('48210e3'), /48210e3.*code/],
    ['a hash from JS', js(0.5), js('0e5'), /0e5.*code/],
    ['a date among times', csv('10:00'), csv('2024-01-02 10:00'), /time of day alone/],
    ['a zone among times', csv('10:00'), js('10:00+02'), /time of day alone/],
    ['a word', csv('7'), csv('seven'), /seven.*inferred/],
  ])('refuses %s', async (_, first, second, message) => {
    const { types, rows } = await load(first);
    await expect(append(second)).rejects.toMatchObject(failure('INPUT', message));
    expect(await append([])).toMatchObject({ types, rows });
  });

  test('still widens it after SQL has changed the table', async () => {
    await load(csv('12.5'));
    await loader.db.query('insert into t values (2, 1); update t set id = 3; alter table t rename id to n');
    expect(lastColumn(await append([{ v: 0.25 }]))).toEqual(['DECIMAL(18,2)', ['12.50', '1.00', '0.25']]);
  });
});

test('a declared type never widens', async () => {
  await loader.db.save(file('typed.parquet'), 'select 1 as id, 12.5::decimal(9,1) as v');
  for (const declare of [
    () => load(csv('12.5'), { schema: { v: 'decimal(9,1)' } }),
    () => load(file('typed.parquet')),
    () => loader.db.query('drop table t; create table t (id int, v decimal(9,1))'),
  ]) {
    await declare();
    await expect(append(csv('9.99'))).rejects.toMatchObject(failure('INPUT', /9\.99.*rounding/));
  }
});

test.each([[[]], [[{ a: 1 }]], [[5]]])('a JS string means the same beside %j', async (neighbours) => {
  const lastRow = async () => (await append(js(...neighbours, '[1]'))).rows.at(-1)?.[1];
  await load(js({}), { schema: { v: 'jsonb' } });
  expect(await lastRow()).toBe('[1]');
  await expect(append(js(...neighbours, 'word'))).rejects.toMatchObject(failure('INPUT', /"v".*word/));
  await load(js({}));
  expect(await lastRow()).toBe('"[1]"');
});

test('an append of nothing to no table makes none', async () => {
  expect(await loader.db.load('absent', [], { mode: 'append' })).toMatchObject({ rowCount: 0, columns: [] });
  expect((await loader.db.schema()).map(({ name }) => name)).not.toContain('absent');
});

test('replacing a table keeps NOT NULL, and checks it', async () => {
  const { db } = loader;
  await db.query('create table kept (id int, v int not null)');
  await db.load('kept', js(1));
  const late = [...new Array(70_000).fill({ id: 1 }), { id: 1, v: 1 }];
  for (const source of [js(2, null), csv('2', ''), [{ id: 1 }], late]) {
    await expect(db.load('kept', source)).rejects.toMatchObject(failure('DATA', /"v".*NOT NULL.*drop it/));
  }
  await expect(db.query('insert into kept values (1, null)')).rejects.toMatchObject({ code: 'DATA' });
  expect((await db.query('select v from kept')).arrays()).toEqual([[1]]);
});

test('a stream of strings may cut an emoji in two', async () => {
  expect((await load(new Set(['a\n\ud83d', '\ude00\n']))).rows).toEqual([['😀']]);
});

test.each<[string, LoadSource, RegExp]>([
  ['half an emoji', js('whole 😀', '😀'.slice(0, 1)), /Row 2, column "v".*half/],
  ['half an emoji in an object', js({ a: ['\ude00'] }), /Row 1, column "v".*half/],
  ['half an emoji in a key', js({ '\ud83d': 1 }), /Row 1, column "v".*half/],
  ['half an emoji in a name', [{ '\ud83d': 1 }], /column name/],
  ['half an emoji in a stream', new Set(['a\n', '\ud83d']), /half/],
  ['a NUL in an object', js({ a: 'x\0' }), /Row 1, column "v".*NUL/],
  ['a NUL in a key', js(new Map([['\0', 1]])), /Row 1, column "v".*NUL/],
  ['a NUL in a name', [{ 'a\0': 1 }], /column name/],
])('%s is refused', async (_, source, message) => {
  await expect(load(source)).rejects.toMatchObject(failure('INPUT', message));
});
