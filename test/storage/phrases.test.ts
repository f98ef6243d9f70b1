import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compressText } from '../../core/phrases/compress.ts';
import { expandText } from '../../core/phrases/expand.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';

const compressed = (parts: Uint8Array[]) =>
  withWorkbench((bench) => {
    const text = compressText(bench, parts);
    return text && { ...text, bytes: new Uint8Array(text.bytes) };
  });

test('any stretch of any repetitive bytes comes back', () => {
  const words = fc.array(fc.uint8Array({ minLength: 8, maxLength: 40 }), { minLength: 1, maxLength: 60 });
  const property = fc.property(words, fc.nat(3000), fc.array(fc.tuple(fc.nat(), fc.nat(600))), (list, extra, cuts) => {
    const picks = Array.from(
      { length: 35_000 + extra },
      (_, index) => list[(index * index + (index >> 3)) % list.length],
    );
    const plain = Buffer.concat(picks);
    const text = compressed([plain.subarray(0, extra), plain.subarray(extra)]);
    const bounds = [
      [0, plain.length],
      ...cuts.map(([at, length]) => [at % (plain.length - length), (at % (plain.length - length)) + length]),
    ];
    const expected = Buffer.concat(bounds.map(([start, end]) => plain.subarray(start, end)));
    expect(text && expected.equals(expandText(text, bounds.flat()))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test('noise stays as it is', () => {
  let state = 1;
  const noise = Uint8Array.from({ length: 400_000 }, () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    return state >>> 24;
  });
  expect(compressed([noise])).toBeUndefined();
});

const ROWS = `select i::integer as id, (i * 7919 % 1009)::integer as n, 'https://shop.example/products/' || i * 31 as url,
  case when i % 11 = 0 then null when i % 13 = 0 then '' else repeat('größer als ' || i % 97 || ' ', (1 + i % 7)::integer) || i end as note
  from generate_series(1, 150000) as g(i)`;
const folder = mkdtempSync(join(tmpdir(), 'quoin-phrases-'));
let db: Database;
let duck: Duck;

async function onBoth(sql: string): Promise<void> {
  await Promise.all([db.query(sql), duck.run(sql)]);
}

async function expectSame(sql: string): Promise<void> {
  expect((await db.query(sql)).arrays()).toEqual(await duck.arrays(sql));
}

const digest = (from: string) =>
  `select count(*), count(note), md5(string_agg(url || coalesce(note, '-'), '' order by t.id)) from ${from}`;

beforeAll(async () => {
  [db, duck] = await Promise.all([Database.open({ workers: 2, path: folder }), Duck.open()]);
  await onBoth(`create table t (id integer, n integer, url text unique, note text); insert into t ${ROWS};
    create table twice as select (i * 613 % 1009 % 40)::integer as n from generate_series(1, 150) as g(i)`);
});
afterAll(async () => {
  duck.close();
  await db.close();
  rmSync(folder, { recursive: true });
});

test('a table of long strings takes less than their text', async () => {
  const [[textBytes]] = await duck.arrays('select sum(strlen(url) + coalesce(strlen(note), 0))::integer from t');
  expect((await db.stats()).tableBytes).toBeLessThan(0.75 * (textBytes as number));
});

test.each([
  't',
  't where n < 600',
  't where n < 60',
  't where n = 5',
  't where id = 149999',
  "t where note like '%ßer als 42 g%'",
  "t where url = 'https://shop.example/products/310000'",
  't join twice using (n)',
])('scans read the right strings from %s', (from) => expectSame(digest(from)));

test('writes read and keep the right strings, and so does a restart', async () => {
  await onBoth(`update t set note = note || '!' where n = 7; delete from t where n % 5 = 0;
    insert into t values (0, 0, 'https://shop.example/products/62', 'again') on conflict (url) do update set n = -1`);
  await expectSame('delete from t where id in (3, 70001) returning id > 0, length(url) > 0, note is null');
  await expectSame(digest('t where n < 0'));
  await expect(db.query("insert into t (url) values ('https://shop.example/products/93031')")).rejects.toMatchObject({
    sqlState: '23505',
  });
  await db.checkpoint();
  await db.close();
  db = await Database.open({ workers: 2, path: folder });
  await expectSame(digest('t'));
});
