import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { codeOf, numbers, RUNAWAY, runScript, scalar, untilStats, useDatabase } from './support.ts';

const ids = async (db, table = 't') => (await db.query(`select id from ${table} order by id`)).arrays().flat();
const insert = (db, id: number, options = {}) => db.query('insert into t values ($1)', [id], options);
const failureOf = (call: Promise<unknown>) => call.catch((error) => error);
const never = () => new Promise(() => {});

function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

function useTable(options = {}) {
  const holder = useDatabase(options, (db) => db.load('numbers', numbers(5000)));
  beforeEach(() => holder.db.query('drop table if exists t; create table t (id integer not null)'));
  return holder;
}

describe('transaction', () => {
  const it = useTable();

  test('commits, gives the value of its callback, and is closed afterwards', async () => {
    const tx = await it.db.transaction(async (tx) => {
      await insert(tx, 1);
      await tx.load('t', [{ id: 2 }], { mode: 'append' });
      expect(await ids(tx)).toEqual([1, 2]);
      expect((await tx.tables()).find(({ name }) => name === 't').rowCount).toBe(2);
      expect(await ids(it.db)).toEqual([]);
      return tx;
    });
    expect(await ids(it.db)).toEqual([1, 2]);
    await expect(insert(tx, 3)).rejects.toMatchObject({ code: 'CLOSED', message: expect.stringMatching(/committed/) });
  });

  test('undoes rows and definitions if its callback throws, and frees them', async () => {
    const { tableBytes } = await it.db.stats();
    const thrown = new Error('mine');
    const failing = it.db.transaction(async (tx) => {
      await tx.query('insert into t select n from numbers; create table made as select * from t; drop table numbers');
      throw thrown;
    });
    expect(await failureOf(failing)).toBe(thrown);
    expect((await it.db.tables()).map(({ name, rowCount }) => [name, rowCount]).sort()).toEqual([
      ['numbers', 5000],
      ['t', 0],
    ]);
    expect(await it.db.stats()).toMatchObject({ tableBytes, running: 0, queued: 0 });
  });

  test('goes on after a caught error, without that call', async () => {
    await it.db.transaction(async (tx) => {
      await insert(tx, 1);
      expect(await codeOf(tx.query('insert into t values (2); insert into t values (null)'))).toBe('DATA');
      expect(await codeOf(tx.query(RUNAWAY, [], { timeoutMs: 20 }))).toBe('TIMEOUT');
      await insert(tx, 3);
    });
    expect(await ids(it.db)).toEqual([1, 3]);
  });

  test('takes turns with others, so that no increment is lost', async () => {
    await insert(it.db, 0);
    const increment = async (tx) => tx.query('update t set id = $1', [(await scalar(tx, 'select id from t')) + 1]);
    await Promise.all(Array.from({ length: 30 }, () => it.db.transaction(increment)));
    expect(await ids(it.db)).toEqual([30]);
  });

  test('waits for calls that were not awaited, and fails if one of them does', async () => {
    await it.db.transaction((tx) => {
      void insert(tx, 1);
      void tx.load('t', [{ id: 2 }], { mode: 'append' });
      void tx
        .stream('insert into t values (3)')
        .next()
        .catch(() => {});
      void tx.transaction(async (inner) => sleep(10).then(() => insert(inner, 4)));
    });
    const failing = it.db.transaction((tx) => {
      void insert(tx, 5);
      insert(tx, null).catch(() => {});
    });
    await expect(failing).rejects.toMatchObject({ sqlState: '23502' });
    expect(await ids(it.db)).toEqual([1, 2, 3, 4]);
  });

  test('ends a stream that is left open, and cancels calls when it rolls back', async () => {
    const stream = await it.db.transaction(async (tx) => {
      const stream = tx.stream('select * from numbers a, numbers b');
      await stream.next();
      await insert(tx, 1);
      return stream;
    });
    expect(await codeOf(stream.next())).toBe('CLOSED');
    const tx = await it.db.begin();
    const runaway = codeOf(tx.query(`insert into t ${RUNAWAY}`));
    await tx.rollback();
    expect(await runaway).toBe('CLOSED');
    await insert(it.db, 2);
    expect(await ids(it.db)).toEqual([1, 2]);
  });

  test('refuses a write through the database inside its callback', async () => {
    const { db } = it;
    const sink = () => new Writable({ write: (_chunk, _encoding, done) => done() });
    const writes = [
      () => insert(db, 9),
      () => db.query('begin; insert into t values (9); commit'),
      () => db.stream('delete from t').next(),
      () => db.load('t', [{ id: 9 }]),
      () => db.save(sink(), 'insert into t values (9) returning id', [], { format: 'csv' }),
      () => db.transaction(() => {}),
      () => db.begin(),
    ];
    await db.transaction(async (tx) => {
      await sleep(1);
      for (const write of writes)
        await expect(write()).rejects.toMatchObject({ sqlState: '25001', message: expect.stringMatching(/`tx`/) });
      await tx.transaction(async () => {
        for (const outer of [db, tx]) expect(await codeOf(insert(outer, 9))).toBe('INPUT');
      });
      const scope = await db.scope();
      await scope.load('mine', [{ id: 1 }]);
      await scope.close();
    });
    expect(await ids(db)).toEqual([]);
  });

  test('lets writes from elsewhere wait, and work that outlives it write', async () => {
    const [entered, release, later] = [gate(), gate(), gate()];
    let outliving: Promise<unknown>;
    await it.db.transaction(() => {
      outliving = later.opened.then(() => insert(it.db, 1));
    });
    const second = it.db.transaction(async () => {
      entered.open();
      await release.opened;
    });
    await entered.opened;
    later.open();
    const outside = insert(it.db, 2);
    await untilStats(it.db, ({ queued, running }) => queued === 2 && running === 0);
    release.open();
    await Promise.all([second, outliving, outside]);
    expect(await ids(it.db)).toEqual([1, 2]);
  });

  test('on a transaction is a savepoint', async () => {
    await it.db.transaction(async (tx) => {
      await tx.query('savepoint outside');
      await tx.transaction((inner) => insert(inner, 1));
      const failing = tx.transaction(async (inner) => {
        await insert(inner, 2);
        await inner.query('rollback to outside');
      });
      await expect(failing).rejects.toMatchObject({ sqlState: '3B001' });
      await tx.query('savepoint a');
      await insert(tx, 3);
      await tx.query('rollback to a');
      await tx.query('insert into t values (4); release a');
      expect(await codeOf(tx.query('rollback to outside', [], { readOnly: true }))).toBe('READ_ONLY');
      for (const text of ['begin', 'commit', 'rollback', 'begin; delete from t; commit']) {
        await expect(tx.query(text)).rejects.toMatchObject({ sqlState: '25001' });
      }
    });
    expect(await ids(it.db)).toEqual([1, 4]);
  });

  test('keeps its temporary tables to itself, and works in a scope', async () => {
    await it.db.transaction(async (tx) => {
      await tx.query('create temp table staged as select 7 as id');
      await tx.query('insert into t select * from staged');
      expect(await codeOf(ids(it.db, 'staged'))).toBe('NAME');
    });
    expect(await codeOf(ids(it.db, 'staged'))).toBe('NAME');
    const scope = await it.db.scope();
    await scope.transaction(async (tx) => {
      await tx.query('create table mine as select * from t');
      expect(await codeOf(insert(tx, 1))).toBe('READ_ONLY');
      await insert(it.db, 8);
    });
    expect(await ids(scope, 'mine')).toEqual([7]);
    const open = await scope.begin();
    await scope.close();
    expect(await codeOf(open.commit())).toBe('CLOSED');
  });

  test('leaves intact what a scope saw of it before it rolled back', async () => {
    await insert(it.db, 1);
    const tx = await it.db.begin();
    await insert(tx, 2);
    const scope = await tx.scope();
    await tx.rollback();
    await insert(it.db, 3);
    expect([await ids(scope), await ids(it.db)]).toEqual([
      [1, 2],
      [1, 3],
    ]);
    await scope.close();
  });

  test('that is read-only holds a snapshot and no turn', async () => {
    const reading = async (tx) => {
      await insert(it.db, 1);
      await tx.query('savepoint a; rollback to a');
      for (const write of [insert(tx, 2), tx.load('u', [{ id: 1 }]), tx.transaction((inner) => insert(inner, 2))].map(
        codeOf,
      )) {
        expect(await write).toBe('READ_ONLY');
      }
      return ids(tx);
    };
    expect(await it.db.transaction(reading, { readOnly: true })).toEqual([]);
    expect(await ids(it.db)).toEqual([1]);
  });

  test('is rolled back by its signal or timeout, in its turn or before', async () => {
    const hanging = (tx) => insert(tx, 1).then(never);
    await expect(it.db.transaction(hanging, { timeoutMs: 50 })).rejects.toMatchObject({
      code: 'TIMEOUT',
      message: expect.stringMatching(/transaction/),
    });
    const controller = new AbortController();
    const tx = await it.db.begin({ signal: controller.signal });
    await insert(tx, 2);
    expect(await codeOf(it.db.transaction(hanging, { timeoutMs: 5 }))).toBe('TIMEOUT');
    controller.abort();
    expect([await codeOf(ids(tx)), await codeOf(tx.commit())]).toEqual(['CANCELLED', 'CANCELLED']);
    expect(await codeOf(it.db.begin({ signal: controller.signal }))).toBe('CANCELLED');
    expect(await ids(it.db)).toEqual([]);
  });

  test('from begin is rolled back when disposed of, unless its commit was asked for', async () => {
    for (const id of [1, 2]) {
      const tx = await it.db.begin();
      await insert(tx, id);
      const committing = id === 2 && tx.commit();
      await tx[Symbol.asyncDispose]();
      await committing;
      expect(await codeOf(tx.commit())).toBe('CLOSED');
    }
    const outer = await it.db.begin();
    await insert(await outer.begin(), 3);
    await expect(outer.commit()).rejects.toMatchObject({ sqlState: '25001' });
    expect(await ids(it.db)).toEqual([2]);
  });

  test('has one now(), and a statement_timestamp() for each call', async () => {
    const clocks = async (db) => {
      await sleep(3);
      return (await db.query('select now(), statement_timestamp()')).arrays()[0].map(Number);
    };
    const readings = await it.db.transaction(async (tx) => [
      await clocks(tx),
      await clocks(tx),
      await tx.transaction(clocks),
    ]);
    readings.push(await clocks(it.db));
    expect([0, 1].map((clock) => new Set(readings.map((reading) => reading[clock])).size)).toEqual([2, 4]);
  });

  test('checks a deferred foreign key at its commit, and only there', async () => {
    const scope = await it.db.scope();
    await scope.query(`create table parent (id integer primary key);
      create table child (id integer references parent deferrable initially deferred)`);
    const orphan = (tx) => tx.transaction((inner) => inner.query('insert into child values (1)'));
    await expect(scope.transaction(orphan)).rejects.toMatchObject({ sqlState: '23503' });
    await scope.transaction((tx) => orphan(tx).then(() => tx.query('insert into parent values (1)')));
    expect(await ids(scope, 'child')).toEqual([1]);
    await scope.close();
  });

  test('checks its arguments', async () => {
    for (const call of [it.db.transaction('begin'), it.db.begin({ timeout: 1 })].map(codeOf))
      expect(await call).toBe('INPUT');
  });
});

describe('an idle transaction', () => {
  const it = useTable({ idleTransactionMs: 300 });

  test.each([
    ['no call', () => {}],
    ['a stream that nobody reads', (tx) => tx.stream('select * from numbers a, numbers b').next()],
    ['an inner transaction', (tx) => tx.begin()],
    [
      'a load whose source has stalled, and a write behind it',
      (tx) => {
        void codeOf(tx.load('u', { [Symbol.asyncIterator]: () => ({ next: never }) }));
        void codeOf(insert(tx, 9));
      },
    ],
  ])('with %s is rolled back for a writer', async (_, leave) => {
    const tx = await it.db.begin();
    await insert(tx, 1);
    await leave(tx);
    await insert(it.db, 2);
    for (const late of [ids(tx), tx.commit()].map(failureOf)) {
      expect(await late).toMatchObject({
        code: 'TIMEOUT',
        sqlState: '25P03',
        message: expect.stringMatching(/idle for 300 ms/),
      });
    }
    expect(await ids(it.db)).toEqual([2]);
  });

  test('is left alone while nobody waits, or while it works', async () => {
    const tx = await it.db.begin();
    await insert(tx, 1);
    await sleep(400);
    const inner = await tx.begin();
    const controller = new AbortController();
    const working = codeOf(inner.query(RUNAWAY, [], { signal: controller.signal }));
    const waiting = insert(it.db, 2);
    await sleep(450);
    controller.abort();
    const last = inner.commit().then(() => tx.commit());
    expect(await working).toBe('CANCELLED');
    await Promise.all([last, waiting]);
    expect(await ids(it.db)).toEqual([1, 2]);
  });
});

test('an open transaction lets the process end, and close rolls it back', async () => {
  const output = await runScript(`
    const closed = await Database.open({ workers: 0 });
    const tx = await closed.begin();
    await closed.close();
    console.log(await tx.commit().catch((error) => error.code));
    const db = await Database.open({ workers: 0 });
    void db.transaction((tx) => tx.query('create table t (id integer)').then(() => console.log('open') ?? new Promise(() => {})));`);
  expect(output).toBe('CLOSED\nopen');
});
