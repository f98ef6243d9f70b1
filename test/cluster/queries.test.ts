import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { useCluster, useFolder, writeNumbers } from './support.ts';

const ROWS = 30_000;
const RUNAWAY = 'select count(*) from numbers a, numbers b, numbers c where (a.n + b.n + c.n) % 7 = 9';

const folder = useFolder();
const shared = useCluster({ memoryLimit: '200MB' });
const arrays = async (text: string, values: unknown[] = []): Promise<unknown[][]> =>
  (await shared.cluster.query(text, values)).arrays();

beforeAll(async () => {
  await shared.cluster.load('numbers', writeNumbers(folder, ROWS), { replicated: false });
  await shared.cluster.load('few', writeNumbers(folder, 10), { replicated: true });
});

afterEach(async () => {
  shared.transport.beforeCall = () => {};
  await vi.waitFor(() => expect(shared.transport.parcelsNotFreed).toBe(0), { timeout: 60_000 });
});

it('takes two rounds of calls for an aggregate', async () => {
  const called: number[] = [];
  shared.transport.beforeCall = (node) => called.push(node);
  expect(await arrays('select count(*) from numbers where n < $1', [100])).toEqual([[100]]);
  expect(called).toEqual([0, 1, 2, 0]);
});

it('answers several queries at once', async () => {
  const text = 'select count(*) from numbers a join numbers b on a.n = b.n + $1::int';
  const counts = await Promise.all(Array.from({ length: 40 }, (_, shift) => arrays(text, [shift])));
  expect(counts).toEqual(counts.map((_, shift) => [[ROWS - shift]]));
});

it('has one clock, and draws a random value once for all nodes', async () => {
  expect(await arrays('select count(distinct now()::text || n * 0) from numbers')).toEqual([[1]]);
  const text =
    'select count(distinct r) from numbers join (select n, random() as r from few) f on f.n = numbers.n % 10';
  expect(await arrays(text)).toEqual([[10]]);
});

it("gives a union's constant and replicated rows once, from one stage", async () => {
  const text = 'select count(*) from (select n from numbers union all select 1 union all select n from few) t';
  expect(await arrays(text)).toEqual([[ROWS + 11]]);
  expect((await shared.cluster.explain(text)).stages).toHaveLength(3);
});

it('unnests arrays where their rows are, and sends arrays and documents between nodes', async () => {
  const unnested = 'select sum(item) from numbers, unnest(array[n, 1]) as item';
  expect(await arrays(unnested)).toEqual([[(ROWS * (ROWS + 1)) / 2]]);
  expect((await shared.cluster.explain(unnested)).stages?.[0].root.children[0].operator).toBe('Aggregate');
  const grouped = `select array[n % 2], jsonb_build_object('k', n % 2), count(*) from numbers group by 1, 2 order by 1`;
  expect(await arrays(grouped)).toEqual([0, 1].map((k) => [[k], { k }, ROWS / 2]));
});

it('lists its own tables in information_schema', async () => {
  const text = `select table_name, count(*) from information_schema.tables, numbers
                where table_schema = 'public' group by 1 order by 1`;
  expect(await arrays(text)).toEqual([
    ['few', ROWS],
    ['numbers', ROWS],
  ]);
});

it('runs a recursion over a spread table, and EXPLAIN as SQL', async () => {
  const text = `with recursive r(n) as (select 1::bigint union select numbers.n from r join numbers on numbers.n = r.n * 2)
                select count(*) from r`;
  expect(await arrays(text)).toEqual([[15]]);
  expect((await arrays(`explain ${text}`))[0]).toEqual(['Stage 0 on 3 nodes: gather']);
});

it.each([
  'delete from numbers',
  'create table t (n int)',
  'select 1; drop table few',
  'create temp view v as select 1',
])('refuses %s', (text) => expect(shared.cluster.query(text)).rejects.toMatchObject({ code: 'READ_ONLY' }));

it("gives a database's errors, from the planner and from a node", async () => {
  await expect(arrays('select m from numbers')).rejects.toMatchObject({ sqlState: '42703', position: 8 });
  await expect(arrays('select sum(1 / (n - 29999)) from numbers')).rejects.toMatchObject({ sqlState: '22012' });
});

it('saves a result', async () => {
  const path = join(folder, 'saved.parquet');
  expect(await shared.cluster.save(path, 'select n from numbers')).toEqual({ rowCount: ROWS });
  const duck = await Duck.open();
  expect(await duck.arrays(`select count(distinct n), max(n) from ${quoteText(path)}`)).toEqual([[ROWS, ROWS - 1]]);
  duck.close();
});

// The first node's two rows add up to more than 38 digits. The expected values are PostgreSQL's.
it.each([
  ['decimal(38,0)', '9'.repeat(38), '9'.repeat(38), `-${'9'.repeat(38)}`, ['3', '0.50000000000000000000']],
  [
    'numeric',
    `1${'0'.repeat(30)}`,
    `0.${'0'.repeat(10)}1`,
    `0.${'0'.repeat(10)}1`,
    ['3.00000000002', '0.50000000000333333333'],
  ],
])('sums %s exactly where the sum of one node would not fit', async (type, large, second, last, expected) => {
  const path = join(folder, 'wide.csv');
  const values = [large, second, '1', '2', `-${large}`, last];
  writeFileSync(path, `v\n${values.map((value) => value.padEnd(40)).join('\n')}\n`);
  await shared.cluster.load('wide', path, { schema: { v: type }, replicated: false });
  expect(await arrays('select sum(v)::text, avg(v)::text from wide')).toEqual([expected]);
});

describe('stopping', () => {
  it('a timeout reaches every node, which then has room for more', async () => {
    await expect(shared.cluster.query(RUNAWAY, [], { timeoutMs: 500 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    await vi.waitFor(() => expect(shared.transport.callsUnderWay).toBe(0), { timeout: 60_000 });
    expect(await arrays('select count(*) from numbers')).toEqual([[ROWS]]);
  });

  it('a signal that overtakes the calls stops them too', async () => {
    const controller = new AbortController();
    shared.transport.beforeCall = () => controller.abort();
    const query = shared.cluster.query(RUNAWAY, [], { signal: controller.signal });
    await expect(query).rejects.toMatchObject({ code: 'CANCELLED' });
    await vi.waitFor(() => expect(shared.transport.callsUnderWay).toBe(0), { timeout: 60_000 });
  });

  it("one node's lack of memory fails that query alone", async () => {
    const skewed = "select max(length(s)) from (select string_agg(repeat('x', 20000) || n, '') as s from numbers) t";
    const [failed, other] = await Promise.allSettled([arrays(skewed), arrays('select 1')]);
    expect(failed).toMatchObject({ reason: { code: 'OUT_OF_MEMORY' } });
    expect(other).toMatchObject({ value: [[1]] });
    expect(await arrays('select count(*) from numbers')).toEqual([[ROWS]]);
  });
});

describe('a stream', () => {
  it('gives every row once', async () => {
    const seen = new Set<unknown>();
    let count = 0;
    for await (const batch of shared.cluster.stream("select n, repeat('x', 1000) || n from numbers")) {
      for (const [n] of batch.arrays()) seen.add(n);
      count += batch.rowCount;
    }
    expect([count, seen.size]).toEqual([ROWS, ROWS]);
  });

  it('asks for no more rows than its reader takes', async () => {
    let calls = 0;
    shared.transport.beforeCall = () => calls++;
    const stream = shared.cluster.stream(`select * from numbers a, numbers b`);
    await stream.next();
    for (let before = -1; before < calls && calls < 200; await sleep(500)) before = calls;
    expect(calls).toBeLessThan(200);
    await stream.return?.();
  });

  it('keeps the table that it began with', async () => {
    await shared.cluster.load('replaced', writeNumbers(folder, ROWS), { replicated: false });
    const stream = shared.cluster.stream('select a.n from replaced a, generate_series(1, 100)');
    let count = (await stream.next()).value.rowCount;
    await shared.cluster.load('replaced', writeNumbers(folder, 10));
    for await (const batch of stream) count += batch.rowCount;
    expect([count, await arrays('select count(*) from replaced')]).toEqual([100 * ROWS, [[10]]]);
  });
});
