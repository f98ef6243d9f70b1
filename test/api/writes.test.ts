import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { codeOf, numbers, RUNAWAY, scalar, useDatabase } from './support.ts';

const the = useDatabase();
const column = async (db, text) => (await db.query(text)).arrays().flat();

afterEach(async () => {
  for (const { kind, name } of (await the.db.schema()).toReversed()) await the.db.query(`drop ${kind} "${name}"`);
  expect(await the.db.stats()).toMatchObject({ tableBytes: 0, queryBytes: 0 });
});

describe('SQL writes', () => {
  test('each says how many rows it touched', async () => {
    const touched = async (text) => (await the.db.query(text)).affectedRows;
    expect(await touched('create table t (id int not null, name text)')).toBe(0);
    expect(await touched("insert into t values (1, 'a'), (2, 'b'), (3, null)")).toBe(3);
    expect(await touched("update t set name = 'z' where id > 1")).toBe(2);
    expect(await touched('delete from t where id = 2')).toBe(1);
    expect(await touched('create table copy as select * from t')).toBe(2);
    expect(await touched('select * from t')).toBeUndefined();
    await the.db.query('alter table copy rename to u; alter table u rename name to label; truncate t');
    expect(await column(the.db, 'select label from u order by id')).toEqual(['a', 'z']);
    expect(await the.db.tables()).toMatchObject([
      { name: 't', rowCount: 0 },
      {
        name: 'u',
        rowCount: 2,
        columns: [
          { name: 'id', type: 'INTEGER' },
          { name: 'label', type: 'TEXT' },
        ],
      },
    ]);
  });

  test('several statements commit together or not at all', async () => {
    expect(await column(the.db, 'create table t (n int not null); insert into t values (1); table t')).toEqual([1]);
    const failing = 'insert into t values (2); create view v as table t; insert into t values (null)';
    expect(await codeOf(the.db.query(failing))).toBe('DATA');
    expect(await the.db.schema()).toMatchObject([{ name: 't', rowCount: 1 }]);
  });

  test('the statements of one text read one clock', async () => {
    await the.db.load('t', numbers(300));
    const text =
      'create temp table began as select now() as at; select count(*) from t a, t b; select at = now() from began';
    expect(await scalar(the.db, text)).toBe(true);
  });

  test('a view finds its tables each time it runs', async () => {
    await the.db.load('t', numbers(3));
    await the.db.query('create view v as select count(*) as c from t');
    await the.db.load('t', numbers(5));
    expect(await scalar(the.db, 'table v')).toBe(5);
  });

  test('readOnly refuses a text with any write in it', async () => {
    await the.db.load('t', numbers(3));
    for (const text of [
      'select 1; drop table t',
      'select * into u from t',
      'create view v as select 1',
      'delete from t',
    ]) {
      expect(await codeOf(the.db.query(text, [], { readOnly: true }))).toBe('READ_ONLY');
    }
    expect(await scalar(the.db, 'select count(*) from t', [], { readOnly: true })).toBe(3);
  });

  test('writes apply in the order of their calls, past one that is cancelled in the line', async () => {
    async function* slowly() {
      await sleep(30);
      yield { n: 1 };
    }
    const abort = new AbortController();
    const calls = [
      the.db.load('t', slowly()),
      the.db.query('insert into t values (100)', [], { signal: abort.signal }),
      the.db.query('update t set n = n * 10'),
      the.db.load('t', [{ n: 2 }], { mode: 'append' }),
    ].map(codeOf);
    abort.abort();
    expect(await Promise.all(calls)).toEqual(['none', 'CANCELLED', 'none', 'none']);
    expect(await column(the.db, 'select n from t order by n')).toEqual([2, 10]);
  });

  test('a write that races its signal lands exactly when it resolves', async () => {
    await the.db.query('create table t (n int)');
    let landed = 0;
    for (let n = 0; n < 60; n++) {
      const abort = new AbortController();
      const outcome = codeOf(the.db.query('insert into t values ($1)', [n], { signal: abort.signal }));
      for (const end = performance.now() + n / 20; performance.now() < end; );
      abort.abort();
      if ((await outcome) === 'none') landed++;
    }
    expect(await scalar(the.db, 'insert into t values (0); select count(*) - 1 from t')).toBe(landed);
  });
});

describe('loads', () => {
  test('modes and names', async () => {
    await the.db.load('Users', [{ id: 1 }], { mode: 'append' });
    await the.db.query('create view v as select 1');
    expect(await the.db.load('Users', [{ id: 2 }], { mode: 'append' })).toMatchObject({ rowCount: 1 });
    expect(await codeOf(the.db.load('Users', [{ id: 3 }], { mode: 'create' }))).toBe('NAME');
    expect(await codeOf(the.db.load('users', [{ id: 3 }]))).toBe('NAME');
    expect(await codeOf(the.db.load('v', [{ id: 3 }]))).toBe('NAME');
    expect(await codeOf(the.db.load('', [{ id: 3 }]))).toBe('INPUT');
    expect(await column(the.db, 'select id from users order by 1')).toEqual([1, 2]);
  });

  test('a source that fails leaves the old table', async () => {
    await the.db.load('t', numbers(3));
    async function* failing() {
      for (let n = 0; n < 100_000; n++) yield { n };
      throw new Error('connection lost');
    }
    await expect(the.db.load('t', failing())).rejects.toMatchObject({ code: 'INPUT', message: /connection lost/ });
    expect(await scalar(the.db, 'select count(*) from t')).toBe(3);
  });

  test('appends that widen a column, extend a dictionary and bring a NULL leave old and new readers right', async () => {
    const rows = Array.from({ length: 5000 }, (_, n) => ({ n: BigInt(n % 100), tag: `tag ${n % 2}` }));
    await the.db.load('t', rows);
    const summary = 'select tag, sum(n), count(n) from t group by tag order by tag';
    const expected = [
      ['tag 0', 122_500, 2500],
      ['tag 1', 125_000, 2500],
    ];
    const readers = [];
    for (const [row, group] of [
      [{ n: 2n ** 40n, tag: 'tag 2' }, ['tag 2', 2 ** 40, 1]],
      [{ n: null, tag: 'tag 3' }, ['tag 3', null, 0]],
      [{ n: -1n, tag: null }, [null, -1, 1]],
    ]) {
      readers.push({ scope: await the.db.scope(), sees: [...expected] });
      await the.db.load('t', [row], { mode: 'append' });
      expected.push(group);
      expect((await the.db.query(summary)).arrays()).toEqual(expected);
    }
    for (const { scope, sees } of readers) {
      expect((await scope.query(summary)).arrays()).toEqual(sees);
      await scope.close();
    }
  });

  test('a stream keeps its snapshot while its table is replaced', async () => {
    await the.db.load('t', numbers(2000));
    let rowCount = 0;
    for await (const batch of the.db.stream('select * from t a, t b')) {
      if (rowCount === 0) await the.db.load('t', numbers(1));
      rowCount += batch.rowCount;
    }
    expect(rowCount).toBe(2000 * 2000);
  });
});

describe('a scope', () => {
  test('keeps its tables private, and hides shared ones with them', async () => {
    await the.db.load('t', numbers(3));
    await the.db.query('create view v as select count(*) as c from t');
    const scope = await the.db.scope();
    await scope.query('create table t as select * from t where n > 0');
    await scope.load('mine', numbers(7));
    expect([await scalar(scope, 'table v'), await scalar(the.db, 'table v')]).toEqual([2, 3]);
    expect(await codeOf(the.db.query('table mine'))).toBe('NAME');
    expect(await scalar(scope, 'drop table t; table v')).toBe(3);
    await scope.close();
  });

  test('cannot change shared tables', async () => {
    await the.db.load('t', numbers(3));
    const scope = await the.db.scope();
    const texts = [
      'insert into t values (1)',
      'delete from t',
      'drop table t',
      'alter table t rename to u',
      'alter table t rename n to m',
    ];
    for (const text of texts) expect(await codeOf(scope.query(text))).toBe('READ_ONLY');
    expect(await codeOf(scope.load('t', numbers(1), { mode: 'append' }))).toBe('READ_ONLY');
    await scope.close();
  });

  test('ends its own calls when it closes, and no others', async () => {
    const scope = await the.db.scope();
    await scope.load('numbers', numbers(100_000));
    const running = codeOf(scope.query(RUNAWAY));
    await scope.close();
    expect([await running, await codeOf(scope.query('select 1'))]).toEqual(['CLOSED', 'CLOSED']);
    expect(await scalar(the.db, 'select 1')).toBe(1);
  });
});

test('a save leaves a whole file or none', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await the.db.load('numbers', numbers(100_000));
  const save = (name, ...args) => the.db.save(join(folder, name), ...args);
  expect(await save('whole.csv', 'select n from numbers where n < $1 order by n', [2])).toEqual({ rowCount: 2 });
  expect(await codeOf(save('failed.csv', 'select 1 / (n - 99999) from numbers'))).toBe('DATA');
  expect(await codeOf(save('late.csv', 'select a.n from numbers a, numbers b', [], { timeoutMs: 30 }))).toBe('TIMEOUT');
  expect(await codeOf(save('write.csv', 'delete from numbers'))).toBe('INPUT');
  expect(readdirSync(folder)).toEqual(['whole.csv']);
  expect(readFileSync(join(folder, 'whole.csv'), 'utf8').split(/\r?\n/)).toEqual(['n', '0', '1', '']);
  expect(await scalar(the.db, 'select count(*) from numbers')).toBe(100_000);
});
