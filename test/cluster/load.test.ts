import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck, quoteText } from '../support/duckdb.ts';
import { useCluster, useFolder } from './support.ts';

const ROWS = 120_000;
const ROWS_SQL = `select i::int as id, i % 7 as k, concat('line', chr(10), '"', i * 7919) as note from range(${ROWS}) t(i)`;
const SUMMARY = 'select count(*), count(distinct id), sum(id), sum(k), sum(length(note)) from t';

const folder = useFolder();
const shared = useCluster({ workers: 0 });
let duck: Duck;
let expected: unknown[][];

beforeAll(async () => {
  duck = await Duck.open();
  await duck.run(`create table t as ${ROWS_SQL}`);
  expected = await duck.arrays(SUMMARY);
});
afterAll(() => duck.close());

function write(name: string, contents: string | Uint8Array): string {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

async function copy(name: string, options = '', query = 'from t'): Promise<string> {
  await duck.run(`copy (${query}) to ${quoteText(join(folder, name))} ${options}`);
  return join(folder, name);
}

const held = async (): Promise<number[]> => (await shared.cluster.nodes()).map(({ tableBytes }) => tableBytes);

async function expectEvenlySpread(): Promise<void> {
  expect((await shared.cluster.query(SUMMARY)).arrays()).toEqual(expected);
  const bytes = await held();
  expect(Math.max(...bytes)).toBeLessThan(0.45 * bytes.reduce((sum, own) => sum + own));
}

describe('a large table is spread evenly', () => {
  it.each([
    ['one Parquet row group', () => copy('one.parquet', '(row_group_size 1000000)')],
    ['many row groups', () => copy('many.parquet', '(row_group_size 10000)')],
    ['a CSV file with line breaks in quotes', () => copy('t.csv')],
    ['a gzipped CSV file', () => copy('t.csv.gz')],
    ['JSON lines', () => copy('t.jsonl')],
    ['a folder for each key', () => copy('parts', '(format parquet, partition_by k)')],
  ])('from %s', async (_, make) => {
    expect((await shared.cluster.load('t', await make())).rowCount).toBe(ROWS);
    await expectEvenlySpread();
  });

  it('from an Arrow file', async () => {
    const path = join(folder, 't.arrow');
    await shared.cluster.save(path, 'select * from t');
    await shared.cluster.load('t', path);
    await expectEvenlySpread();
  });

  it('by the hash of its keys', async () => {
    await shared.cluster.load('t', join(folder, 't.csv'), { partitionBy: ['NOTE', 'k'] });
    await expectEvenlySpread();
    expect(await shared.cluster.tables()).toMatchObject([{ name: 't', rowCount: ROWS }]);
    expect(shared.transport.parcelsNotFreed).toBe(0);
  });
});

it('replicates a small table, so that one node answers for it', async () => {
  await shared.cluster.load('t', write('small.csv', 'id\n1\n2\n3\n'));
  expect((await shared.cluster.explain('select sum(id) from t')).stages).toMatchObject([{ nodes: 1 }]);
  expect((await shared.cluster.query('select sum(id) from t')).arrays()).toEqual([[6]]);
  expect(new Set(await held()).size).toBe(1);
});

describe('the nodes agree on types that only the last rows settle', () => {
  const filler = 'x'.repeat(1000);
  const lines = (count: number, line: string): string => `${line},${filler}\n`.repeat(count);

  it.each([
    ['a number that turns out to be text', '007', 'seven', 'TEXT', '007'],
    ['dates whose day comes first', '01/02/2024', '13/02/2024', 'DATE', '2024-02-01'],
    ['dates whose month comes first', '01/02/2024', '02/13/2024', 'DATE', '2024-01-02'],
    ['a column that is empty until then', '', '5', 'BIGINT', '5'],
  ])('%s', async (_, usual, last, type, least) => {
    const path = write('late.csv', `v,filler\n${lines(4500, usual)}${lines(1, last)}`);
    const { columns, rowCount } = await shared.cluster.load('t', path, { replicated: false });
    expect([columns[0].type, rowCount]).toEqual([type, 4501]);
    expect((await shared.cluster.query('select min(v)::text from t')).arrays()).toEqual([[least]]);
  });

  it('a key that only the last file has', async () => {
    mkdirSync(join(folder, 'events'));
    write('events/a.jsonl.gz', gzipSync('{"a": 1}\n{"a": 2}\n'));
    write('events/b.jsonl', '{"a": 3, "b": "x"}\n');
    await shared.cluster.load('t', join(folder, 'events'), { partitionBy: 'b' });
    expect((await shared.cluster.query('select * from t order by a')).arrays()).toEqual([
      [1, null],
      [2, null],
      [3, 'x'],
    ]);
  });
});

describe('a load that fails', () => {
  beforeAll(() => shared.cluster.load('t', join(folder, 'small.csv')));

  it("gives a database's error, and leaves the table and the nodes as they were", async () => {
    const before = await held();
    const path = write('bad.csv', `id\n${'1\n'.repeat(1000)}x\n`);
    const options = { schema: { id: 'integer' } };
    const db = await Database.open({ workers: 0 });
    const { message } = await db.load('t', path, options).catch((error) => error);
    await db.close();
    expect(message).toContain('line 1002');
    await expect(shared.cluster.load('t', path, options)).rejects.toMatchObject({ code: 'INPUT', message });
    expect(await held()).toEqual(before);
    expect((await shared.cluster.query('select count(*) from t')).arrays()).toEqual([[3]]);
  });

  it.each([
    ['rows', [{ id: 1 }], {}, /loads only files/],
    ['a missing file', 'nowhere.csv', {}, /nowhere\.csv/],
    ['an append', undefined, { mode: 'append' }, /mode must be one of "replace", "create"/],
    ['both layouts', undefined, { partitionBy: 'id', replicated: true }, /either partitioned or replicated/],
    ['no key', undefined, { partitionBy: [] }, /partitionBy must be/],
    ['an unknown key', undefined, { partitionBy: 'ids' }, /partitionBy names a column "ids"/],
    ['a table that exists', undefined, { mode: 'create' }, /already exists/],
    ['an aborted signal', undefined, { signal: AbortSignal.abort() }, /cancelled/],
  ])('refuses %s', async (_, source, options, message) => {
    const before = await held();
    await expect(shared.cluster.load('t', source ?? join(folder, 'small.csv'), options)).rejects.toThrow(message);
    expect(await held()).toEqual(before);
  });
});

describe('loads that take turns', () => {
  const file = (): string => write('turns.csv', 'id\n1\n2\n');

  it('cancels one that is still waiting', async () => {
    const controller = new AbortController();
    const ended: string[] = [];
    const first = shared.cluster.load('first', file()).then(() => ended.push('first'));
    const second = shared.cluster.load('second', join(folder, 'turns.csv'), { signal: controller.signal });
    controller.abort();
    await second.catch(({ code }) => ended.push(code));
    await first;
    expect(ended).toEqual(['CANCELLED', 'first']);
  });

  it('lets onProgress wait for another', async () => {
    const path = file();
    let inner: Promise<unknown> | undefined;
    const onProgress = async (): Promise<void> => {
      inner ??= shared.cluster.load('inner', path);
      await inner;
    };
    expect(await shared.cluster.load('outer', path, { onProgress })).toMatchObject({ rowCount: 2 });
    expect(await inner).toMatchObject({ rowCount: 2 });
  });

  it('fails one whose onProgress throws', async () => {
    const onProgress = (): void => {
      throw new Error('no more');
    };
    await expect(shared.cluster.load('failed', file(), { onProgress })).rejects.toThrow(/callback threw: no more/);
    await expect(shared.cluster.query('table failed')).rejects.toMatchObject({ code: 'NAME' });
  });
});
