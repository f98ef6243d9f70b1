import { execFileSync } from 'node:child_process';
import { afterEach, describe, expect, test } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { codeOf, numbers, scalar, useDatabase } from '../api/support.ts';

const ROWS = 500_000;
const MB = 1e6;
const GROUPS = "select count(*) from (select 'a long group key ' || n from numbers group by 1) as groups";

const the = useDatabase({}, (db) => db.load('numbers', numbers(ROWS)));

async function allow(bytes) {
  await hooksOf(the.db).setMemoryLimit((await the.db.stats()).tableBytes + bytes);
}

afterEach(async () => {
  await allow(1000 * MB);
  expect(await the.db.stats()).toMatchObject({ queryBytes: 0, running: 0 });
  expect(await the.db.tables()).toMatchObject([{ name: 'numbers', rowCount: ROWS }]);
});

describe('within a tight limit', () => {
  test('an aggregation runs in passes', async () => {
    await allow(16 * MB);
    expect(await scalar(the.db, GROUPS)).toBe(ROWS);
    const { fragments } = await the.db.explain(GROUPS, [], { analyze: true });
    expect(Math.max(...fragments.map(({ profile }) => profile?.passes ?? 0))).toBeGreaterThan(1);
  });

  test('a sort runs in ranges, whatever its directions, NULLs and ties', async () => {
    await allow(12 * MB);
    const text =
      "select nullif(n % 3, 1) as a, n, 'a long label ' || n from numbers order by a desc, nullif(n % 1000, 7) nulls first, n desc";
    const rank = (n) =>
      [n % 3 === 1 ? -9 : -(n % 3), n % 1000 === 7 ? -1 : n % 1000, -n].reduce((sum, part) => sum * 1e6 + part);
    const ranks = [];
    for await (const batch of the.db.stream(text)) for (const [, n] of batch.arrays()) ranks.push(rank(n));
    expect([ranks.length, ranks.every((each, row) => row === 0 || each > ranks[row - 1])]).toEqual([ROWS, true]);
    expect((await the.db.explain(text, [], { analyze: true })).text).toMatch(/Sorted in \d+ ranges/);
  });

  test('a sort by a collation runs in ranges', async () => {
    await allow(24 * MB);
    const text = `select (case when n % 2 = 0 then 'a' else 'B' end || n) collate "unicode" from numbers order by 1`;
    const labels = [];
    for await (const batch of the.db.stream(text)) labels.push(...batch.arrays().flat());
    const isInOrder = labels.every((label, row) => row === 0 || label.toLowerCase() > labels[row - 1].toLowerCase());
    expect([labels.length, isInOrder]).toEqual([ROWS, true]);
    expect((await the.db.explain(text, [], { analyze: true })).text).toMatch(/Sorted in \d+ ranges/);
  });

  test.each([
    [0, 400_000],
    [300_000, 150_000],
    [450_000, 200_000],
    [600_000, 200_000],
  ])('a sort with OFFSET %d LIMIT %d runs in ranges', async (offset, limit) => {
    await allow(12 * MB);
    const text = `select n, 'a long label ' || n from numbers order by n % 2, n desc offset ${offset} limit ${limit}`;
    const placeOf = (n) => (n % 2) * (ROWS / 2) + ((ROWS - 1 - n) >> 1);
    const places = [];
    for await (const batch of the.db.stream(text)) for (const [n] of batch.arrays()) places.push(placeOf(n));
    expect(places.length).toBe(Math.max(0, Math.min(limit, ROWS - offset)));
    expect(places.every((place, row) => place === offset + row)).toBe(true);
  });

  test('a partitioned window runs in passes', async () => {
    await allow(12 * MB);
    const text = `
      select count(*) from (
        select n, row_number() over (partition by 'a long key ' || nullif(n % 1000, 7) order by n) as place from numbers
      ) as placed where place = n / 1000 + 1`;
    expect(await scalar(the.db, text)).toBe(ROWS);
    expect((await the.db.explain(text, [], { analyze: true })).text).toMatch(/over .*, in \d+ passes/);
  });

  test('a sort whose keys would differ between ranges is refused', async () => {
    await allow(12 * MB);
    const stream = the.db.stream("select 'a long label ' || n from numbers order by random()");
    expect(await codeOf(stream.next())).toBe('OUT_OF_MEMORY');
  });

  test('NOT IN knows of a NULL in any pass', async () => {
    await allow(12 * MB);
    const text =
      "select count(*) from numbers where 'key ' || n not in (select 'key ' || nullif(2 * n, $1) from numbers)";
    expect([await scalar(the.db, text, [-1]), await scalar(the.db, text, [5000])]).toEqual([ROWS / 2, 0]);
  });

  test('queries that fit only one at a time all finish', async () => {
    await allow(40 * MB);
    expect(await Promise.all([1, 2, 3].map(() => scalar(the.db, GROUPS)))).toEqual([ROWS, ROWS, ROWS]);
  });

  test('a result that is too large fails, and can be streamed', async () => {
    await allow(16 * MB);
    const text = 'select n::float8, s::float8 from numbers, generate_series(1, 4) s';
    await expect(the.db.query(text)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY', message: /needs .* MB/ });
    let rowCount = 0;
    for await (const batch of the.db.stream(text)) rowCount += batch.rowCount;
    expect(rowCount).toBe(4 * ROWS);
  });

  test('a table that is too large is refused, and frees what it took', async () => {
    const { tableBytes } = await the.db.stats();
    await allow(8 * MB);
    expect(await codeOf(the.db.load('numbers', { x: Float64Array.from({ length: 2e6 }, Math.random) }))).toBe(
      'OUT_OF_MEMORY',
    );
    expect(await codeOf(the.db.query('create table t as select random() from numbers, generate_series(1, 9)'))).toBe(
      'OUT_OF_MEMORY',
    );
    expect(await the.db.stats()).toMatchObject({ tableBytes });
  });
});

describe('when memory is full', () => {
  const full = useDatabase();

  test.each([
    ['a dictionary stays as it is', "repeat('x', 100) || i % 20000", 'i = 5', 99_999],
    ['a dictionary no longer pays', "repeat('x', 100) || i % 20000", 'i > 30000', 30_000],
    [
      'a dictionary comes to pay',
      "repeat('x', 100) || case when i > 65536 then i % 15000 else i end",
      'i <= 65536',
      34_464,
    ],
    ['the sample grows stale', "repeat('x', 700) || i", 'i % 2 = 0', 50_000],
  ])('a DELETE works, by which %s', async (_, label, condition, left) => {
    const { db } = full;
    await hooksOf(db).setMemoryLimit(1000 * MB);
    await db.query(`create table t as select i, ${label} as label from generate_series(1, 100000) i`);
    await hooksOf(db).setMemoryLimit((await db.stats()).tableBytes + 1.5 * MB);
    await db.query(`delete from t where ${condition}`);
    expect(await scalar(db, 'select count(*) from t')).toBe(left);
    await db.query('drop table t');
    expect(await db.stats()).toMatchObject({ tableBytes: 0 });
  });

  test('deleted rows are freed with room for only one batch', async () => {
    const { db } = full;
    await hooksOf(db).setMemoryLimit(1000 * MB);
    await db.query("create table t as select i, repeat('x', 100) || i as label from generate_series(1, 131072) i");
    const { tableBytes } = await db.stats();
    await hooksOf(db).setMemoryLimit(Math.round(1.45 * tableBytes));
    await db.query('delete from t where i % 2 = 0');
    await expect.poll(async () => (await db.stats()).tableBytes, { timeout: 20_000 }).toBeLessThan(0.6 * tableBytes);
    await db.query('drop table t');
  });

  test('a table that has no room to be tidied does not hold up another', async () => {
    const { db } = full;
    await hooksOf(db).setMemoryLimit(1000 * MB);
    const rows = "select i, repeat('x', 100) || i as label from generate_series(1, 65536) i";
    await db.query(`create table a as ${rows}; create table b as ${rows}`);
    const { tableBytes } = await db.stats();
    await hooksOf(db).setMemoryLimit(tableBytes + 2 * MB);
    await db.query('delete from a where i % 10 = 0; delete from b where i % 100 > 0');
    await expect.poll(async () => (await db.stats()).tableBytes, { timeout: 20_000 }).toBeLessThan(0.6 * tableBytes);
  });
});

describe('a stream that has given the rows of its first pass', () => {
  const split = useDatabase({ tuning: { shares: 2 } }, (db) => db.load('keys', numbers(2000)));

  test('splits a later share again if that does not fit', async () => {
    const { db } = split;
    const text = `
      select n, length(max(repeat('x', case when n = any($1) then 20000 else 1 end) || n)) - length(n::text)
      from keys group by n`;
    const read = async (wideKeys) => {
      const rows = [];
      for await (const batch of db.stream(text, [wideKeys])) rows.push(...batch.arrays());
      return rows;
    };
    const lastKeys = (await read([-1])).slice(-900).map(([n]) => n);
    await hooksOf(db).setMemoryLimit((await db.stats()).tableBytes + 10 * MB);
    const expected = Array.from({ length: 2000 }, (_, n) => [n, lastKeys.includes(n) ? 20_000 : 1]);
    expect((await read(lastKeys)).sort(([a], [b]) => a - b)).toEqual(expected);
    expect(await db.stats()).toMatchObject({ queryBytes: 0 });
  });
});

test('whichever allocation fails, a query is right or OUT_OF_MEMORY', async () => {
  const text = `
    select sum(c) from (
      select a.n % 50, count(*) as c from numbers a join numbers b on a.n = b.n * 2 where a.n < 2000
      group by 1 order by 2 limit 100) as counts`;
  const outcomes = new Set();
  // A heap grows a page at a time, so each higher limit fails a later allocation.
  for (let pages = 0; !outcomes.has(1000); pages++) {
    await allow(pages * 65_536);
    outcomes.add(await scalar(the.db, text).catch((error) => error.code));
    expect(await the.db.stats()).toMatchObject({ queryBytes: 0 });
    expect(pages).toBeLessThan(500);
  }
  expect([...outcomes]).toEqual(['OUT_OF_MEMORY', 1000]);
});

test.runIf(process.platform === 'linux')('a cap on address space gives a clear error', () => {
  const script = `
    const { Database } = require(${JSON.stringify(new URL('../../dist/api/index.js', import.meta.url).pathname)});
    Database.open({ workers: 0 }).then((db) => db.query('select 1')).catch((error) => console.log(error.code, error.message));`;
  const printed = execFileSync('sh', ['-c', 'ulimit -v 8000000; exec "$0" -e "$1"', process.execPath, script], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  expect(printed).toMatch(/^OUT_OF_MEMORY .*ulimit -v/);
});
