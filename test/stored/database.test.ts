import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { runScript } from '../api/support.ts';
import { runQuoin } from '../cli/command.ts';
import { bytesIn, crash, filesIn, fingerprintOf, open, rowsOf, usePaths } from './support.ts';

const newPath = usePaths();
const close = (db: Database): Promise<void> => db.close();
const SERIES = 'select n, md5(n::text) as s from generate_series(1, 200000) n';

describe.each([
  ['a close', close],
  ['a crash', crash],
])('after %s', (_, end) => {
  test('rows, views, rules and sequences are as they were', async () => {
    const path = join(newPath(), 'made', 'too');
    let db = await open(path);
    await db.query(`
      create table t (id serial primary key, name text, n int default 7 check (n > 0));
      create view v as select name from t where n = 7;
      alter table t rename name to label;
      create unique index t_name_key on t (label)`);
    await Promise.all(['a', 'b', 'c', 'd'].map((name) => db.query('insert into t (label) values ($1)', [name])));
    await db.query(`update t set n = 8 where label = 'a'; delete from t where label = 'd'`);
    await end(db);

    db = await open(path);
    expect(await rowsOf(db, 'select * from t order by id')).toEqual([
      [1, 'a', 8],
      [2, 'b', 7],
      [3, 'c', 7],
    ]);
    expect(await rowsOf(db, 'select name from v order by 1')).toEqual([['b'], ['c']]);
    await expect(db.query(`insert into t values (9, 'b')`)).rejects.toMatchObject({ constraint: 't_name_key' });
    await expect(db.query(`insert into t values (9, 'e', 0)`)).rejects.toMatchObject({ constraint: 't_n_check' });
    expect(await rowsOf(db, `insert into t (label) values ('e') returning id, n`)).toEqual([[5, 7]]);
    await db.close();
  });

  test('tables that share slabs and a dictionary keep their own rows, and share still', async () => {
    const path = newPath();
    let db = await open(path);
    await db.query(`create table a as select n, 'tag ' || n % 3 as tag from generate_series(1, 100000) n`);
    await db.query(`insert into a values (0, 'early')`);
    await db.query('create table b as select * from a');
    await db.query(`insert into a values (0, 'of a')`);
    await db.checkpoint();
    await db.query(`insert into b values (0, 'of b')`);
    await end(db);

    db = await open(path);
    const tags = (table: string) => rowsOf(db, `select tag from ${table} where n = 0 order by 1`);
    expect([await tags('a'), await tags('b')]).toEqual([
      [['early'], ['of a']],
      [['early'], ['of b']],
    ]);
    expect((await db.stats()).tableBytes).toBeLessThan(1.5 * 5 * 100000);
    await db.query('drop table a, b');
    expect((await db.stats()).tableBytes).toBe(0);
    await db.close();
  });

  test('nothing temporary is on the disk', async () => {
    const path = newPath();
    const db = await open(path);
    await hooksOf(db).claimSession();
    await db.query(`create table kept as select 'plain' as s`);
    await db.query(`insert into kept values ('also')`);
    await db.query(`create temp table t as select * from kept; create temp view v as select 'secret'`);
    await db.query(`insert into t values ('secret')`);
    const scope = await db.scope();
    await scope.load('own', [{ s: 'secret' }]);
    await db.checkpoint();
    await end(db);
    for (const name of filesIn(path)) expect(readFileSync(join(path, name)).includes('secret'), name).toBe(false);
    const again = await open(path);
    expect((await again.schema()).map(({ name }) => name)).toEqual(['kept']);
    await again.close();
  });
});

test('a transaction is stored at its commit, without what it rolled back', async () => {
  const path = newPath();
  let db = await open(path);
  await db.query('create table t (n int primary key)');
  await db.transaction(async (tx) => {
    await tx.query('insert into t values (1), (2), (3); savepoint s; delete from t where n = 1');
    await tx.query('rollback to savepoint s; delete from t where n = 2');
  });
  const unfinished = db.transaction(async (tx) => {
    await tx.query('insert into t values (4)');
    await db.checkpoint();
    await crash(db);
  });
  await expect(unfinished).rejects.toMatchObject({ code: 'WORKER_LOST' });
  db = await open(path);
  expect(await rowsOf(db, 'select n from t order by n')).toEqual([[1], [3]]);
  await db.close();
});

test('a write that close overtakes is there if it resolved, and not if it did not', async () => {
  const path = newPath();
  let db = await open(path);
  await db.query('create table t (n int)');
  const writes = Array.from({ length: 200 }, (_, n) =>
    db.query('insert into t values ($1)', [n]).then(
      () => [[n]],
      () => [],
    ),
  );
  await writes[5];
  await db.close();
  db = await open(path);
  expect(await rowsOf(db, 'select n from t order by n')).toEqual((await Promise.all(writes)).flat());
  await db.close();
});

test('the log is folded by itself, only new rows are written, and the folder stays near the size of its tables', async () => {
  const path = newPath();
  const db = await open(path);
  await db.query(`create table large as ${SERIES}; create table small (n int)`);
  const [first] = filesIn(path).filter((name) => name.endsWith('.data'));
  const log = filesIn(path).find((name) => name.endsWith('.log'));
  const before = bytesIn(path);
  await Promise.all(Array.from({ length: 2100 }, (_, n) => db.query('insert into small values ($1)', [n])));
  await expect.poll(() => filesIn(path), { timeout: 30_000 }).not.toContain(log);
  expect(filesIn(path)).toContain(first);
  expect(bytesIn(path)).toBeLessThan(1.1 * before);

  await db.query(`create table other as ${SERIES}; create table tiny as select 1`);
  await db.query('drop table other, large');
  expect(bytesIn(path)).toBeLessThan(50_000);
  await db.close();
});

test('a second open is refused, also by another name or from another process', async () => {
  const path = join(newPath(), 'a long name '.repeat(12));
  const outcomes = await Promise.allSettled([open(path), open(path), open(path)]);
  const opened = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  expect(opened).toHaveLength(1);
  const locked = { code: 'STORAGE', message: expect.stringContaining('is locked') };
  await expect(Database.open({ path: pathToFileURL(path) })).rejects.toMatchObject(locked);
  const script = `await Database.open({ path: ${JSON.stringify(path)} }).catch((error) => console.log(error.code))`;
  expect(await runScript(script)).toBe('STORAGE');
  await opened[0].close();
  expect(readdirSync(path)).toEqual(filesIn(path));
  expect(await runScript(script)).toBe('');
});

test('a script that never closes ends by itself, and has stored its writes', async () => {
  const path = newPath();
  await runScript(`const db = await Database.open({ path: ${JSON.stringify(path)} });
    await db.query('create table t (n int)');
    await db.query('insert into t values (1)');`);
  const db = await open(path);
  expect(await rowsOf(db, 'select * from t')).toEqual([[1]]);
  await db.close();
});

test('the indexes of keys are built after open, without a write to ask for them', async () => {
  const path = newPath();
  let db = await open(path);
  await db.query(`create table t (n int, s text primary key); insert into t ${SERIES}`);
  const { tableBytes } = await db.stats();
  await db.close();
  expect(bytesIn(path)).toBeLessThan(0.9 * tableBytes);
  db = await open(path);
  await expect.poll(async () => (await db.stats()).tableBytes, { timeout: 30_000 }).toBeGreaterThan(0.95 * tableBytes);
  await db.close();
});

test('the files are private', async () => {
  const path = newPath();
  const db = await open(path);
  await db.query('create table t as select 1');
  await db.close();
  for (const name of ['.', ...readdirSync(path)]) expect(statSync(join(path, name)).mode & 0o077, name).toBe(0);
});

test('tables past the memory limit say what they need', async () => {
  const path = newPath();
  const db = await open(path);
  await db.query(`create table t as ${SERIES}`);
  const needed = `${((await db.stats()).tableBytes / 1e6).toFixed(1)} MB`;
  await db.close();
  const before = fingerprintOf(path);
  const error = { code: 'OUT_OF_MEMORY', message: expect.stringContaining(`need ${needed}`) };
  await expect(open(path, { memoryLimit: '4MB' })).rejects.toMatchObject(error);
  expect(fingerprintOf(path)).toEqual(before);
});

test('a bad path is refused', async () => {
  for (const path of ['', 5, null, 'a\0b', new URL('data:,x')]) {
    await expect(Database.open({ path })).rejects.toMatchObject({ code: 'INPUT' });
  }
  const file = newPath();
  writeFileSync(file, 'mine');
  await expect(open(file)).rejects.toMatchObject({ code: 'STORAGE', message: expect.stringContaining(file) });
  expect(readFileSync(file, 'utf8')).toBe('mine');
});

describe('backup', () => {
  test.each([true, false])('is one moment of a database that is being written (stored: %s)', async (isStored) => {
    const db = await Database.open({ path: isStored ? newPath() : undefined, workers: 0 });
    await db.query(`create table large as ${SERIES}; create table a (n int); create table b (n int)`);
    const write = () => db.query('insert into a values (1); insert into b values (1)');
    await write();
    const path = join(newPath(), 'copy');
    await Promise.all([write(), db.backup(path), ...Array.from({ length: 50 }, write)]);
    await db.checkpoint();
    expect(readdirSync(dirname(path))).toEqual(['copy']);

    const copy = await open(path);
    const sql = 'select count(*)::int, (select count(*) from a) = (select nullif(count(*), 0) from b) from large';
    expect(await rowsOf(copy, sql)).toEqual([[200000, true]]);
    await Promise.all([db.close(), copy.close()]);
  });

  test('takes an empty folder, and leaves any other alone', async () => {
    const db = await Database.open({ workers: 0 });
    const path = newPath();
    mkdirSync(path);
    await db.backup(path);
    const before = fingerprintOf(path);
    await expect(db.backup(path)).rejects.toMatchObject({ code: 'STORAGE', message: expect.stringContaining(path) });
    expect(fingerprintOf(path)).toEqual(before);
    await expect(db.backup(undefined)).rejects.toMatchObject({ code: 'INPUT' });
    await db.close();
  });

  test('leaves the whole folder or nothing when the database closes', async () => {
    const db = await Database.open({ workers: 0 });
    await db.query(`create table t as ${SERIES}`);
    const parent = newPath();
    mkdirSync(parent);
    const backup = db.backup(join(parent, 'copy')).then(
      () => ['copy'],
      () => [],
    );
    await db.stats();
    await db.close();
    expect(readdirSync(parent)).toEqual(await backup);
  });
});

test('quoin --db keeps what it loads and writes', async () => {
  const folder = newPath();
  mkdirSync(folder);
  writeFileSync(join(folder, 'sales.csv'), 'n\n1\n2\n');
  await runQuoin(folder, ['--db', 'shop', 'sales.csv', '-c', 'insert into sales values (4)']);
  const again = await runQuoin(folder, ['--db', 'shop', 'sales.csv', '-c', 'select 1']);
  expect(again).toMatchObject({ status: 1, stderr: expect.stringContaining('already has a table "sales"') });
  expect((await runQuoin(folder, ['--db', 'shop', '-c', 'select sum(n) from sales'])).stdout).toBe('sum\n7\n');
  const refused = await runQuoin(folder, ['--db', '.', '-c', 'select 1']);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('is not a Quoin database') });
  expect(existsSync(join(folder, 'quoin.manifest'))).toBe(false);
});
