import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { describe, expect, test } from 'vitest';
import { Database, QuoinError, sql } from '../../dist/api/index.js';
import { codeOf, numbers, runScript, scalar, useDatabase } from './support.ts';

const ROWS = 300_000;

describe.each([{ workers: 0 }, { workers: 2, joinMode: 'distributed' }])('with %j', (options) => {
  const the = useDatabase(options, (db) => db.load('numbers', numbers(ROWS)));

  test('a query takes parameters, as an array or in a fragment', async () => {
    const result = await the.db.query('select n, $2::text as tag from numbers where n = $1', [7, "it's"]);
    expect(result.rows()).toEqual([{ n: 7, tag: "it's" }]);
    expect(result.columns).toEqual([
      { name: 'n', type: 'INTEGER' },
      { name: 'tag', type: 'TEXT' },
    ]);
    const listed = await the.db.query(sql`select count(*) from numbers where n = any(${[1, 2, -3]})`);
    expect(listed.rows()).toEqual([{ count: 2 }]);
  });

  test('a large result keeps the order of its rows, whole or streamed', async () => {
    const text = "select n, 'row ' || n as label from numbers order by n desc";
    const isInPlace = ([n, label], index) => n === ROWS - 1 - index && label === `row ${n}`;
    const whole = (await the.db.query(text)).arrays();
    const batches = [];
    for await (const batch of the.db.stream(text)) batches.push(batch.arrays());
    expect(batches.length).toBeGreaterThan(1);
    for (const rows of [whole, batches.flat()]) expect([rows.length, rows.every(isInPlace)]).toEqual([ROWS, true]);
  });

  test.each([
    ['selec 1', 'SYNTAX'],
    ['select m from numbers', 'NAME'],
    ['select n + true from numbers', 'TYPE'],
    ['select sum(1 / (n - 250000)) from numbers', 'DATA'],
    ['select max(n * n) from numbers', 'DATA'],
    ['begin', 'UNSUPPORTED'],
  ])('%s is %s, and the next query works', async (text, code) => {
    const error = await the.db.query(text).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(QuoinError);
    expect(error.code).toBe(code);
    expect(await scalar(the.db, 'select max(n) from numbers')).toBe(ROWS - 1);
    expect(await the.db.stats()).toMatchObject({ queryBytes: 0, running: 0, queued: 0 });
  });

  test('explain analyze counts rows, and says which threads worked', async () => {
    const { root, timings, timeline } = await the.db.explain('select n from numbers where n % 3 = 0', [], {
      analyze: true,
    });
    expect(root.actualRows).toBe(ROWS / 3);
    expect(Object.keys(timings)).toEqual(['parse', 'plan', 'compile', 'dispatch', 'execute', 'result']);
    const lanes = new Set(timeline.map((span) => span.lane));
    expect([...lanes].sort()).toEqual(options.workers ? ['PP 1', 'PP 2', 'UM'] : ['UM']);
  });
});

describe('calls', () => {
  const the = useDatabase({ workers: 0 }, (db) => db.load('numbers', numbers(10)));

  test.each([
    [[7]],
    [['select $1', [undefined]]],
    [['select $1', [new Date(Number.NaN)]]],
    [['select 1', { timeoutMs: 5 }]],
    [['select 1', [], { timeout: 5 }]],
    [['select 1', [], { signal: {} }]],
    [['select 1', [], Object.create({ signal: 5 })]],
    [[sql`select 1`, [1]]],
  ])('the arguments %j reject with INPUT', async (args) => {
    expect(await codeOf(the.db.query(...args))).toBe('INPUT');
    expect(await codeOf(the.db.stream(...args).next())).toBe('INPUT');
  });

  test.each([-0, 2n ** 100n, `\ufeff${'long '.repeat(50)}`, new Uint8Array([0xef, 0xbb, 0xbf])])(
    'the parameter %# crosses the threads unchanged',
    async (value) => {
      const type = { number: 'float8', bigint: 'numeric(38)', string: 'text', object: 'bytea' }[typeof value];
      expect((await the.db.query(`select $1::${type}`, [value])).arrays({ exact: true })).toEqual([[value]]);
    },
  );

  test('a text without statements gives an empty result', async () => {
    expect(await the.db.query('-- nothing')).toMatchObject({ columns: [], rowCount: 0 });
  });

  test('a stream without rows still tells its columns', async () => {
    const batches = [];
    for await (const batch of the.db.stream('select n from numbers where n < 0')) batches.push(batch);
    expect(batches).toMatchObject([{ rowCount: 0, columns: [{ name: 'n' }] }]);
  });

  test('a stream takes its parameters when it is called', async () => {
    const params = [1];
    const stream = the.db.stream('select $1::int', params);
    params[0] = 2;
    expect((await stream.next()).value.arrays()).toEqual([[1]]);
    await stream.return();
  });

  test('a signal does not deny the writes that a stream has committed', async () => {
    const [scope, abort] = [await the.db.scope(), new AbortController()];
    const text = 'create table t as select 1; select * from generate_series(1, 30000)';
    let rowCount = 0;
    for await (const batch of scope.stream(text, [], { signal: abort.signal })) {
      abort.abort();
      rowCount += batch.rowCount;
    }
    expect(rowCount).toBe(30_000);
    await scope.close();
  });

  test('a value may touch the word before it', async () => {
    expect((await the.db.query(sql`select n from numbers where n = 1 and${true}`)).rowCount).toBe(1);
  });

  test('SQL EXPLAIN gives the text of the plan as rows', async () => {
    const lines = (await the.db.query('explain select sum(n) from numbers')).arrays().flat();
    expect(lines.join('\n')).toBe((await the.db.explain('select sum(n) from numbers')).text);
  });

  test('a plan in which each WITH query reads the last one twice is explained once over', async () => {
    const links = Array.from({ length: 30 }, (_, n) => `w${n + 1} as (select n from w${n} a join w${n} b using (n))`);
    const { text } = await the.db.explain(`with w0 as (select n from numbers), ${links} select * from w30`);
    expect(text.match(/HashJoin/g)).toHaveLength(30);
  });

  test('progress ends at the whole result, and a callback that throws fails only its query', async () => {
    const reports = [];
    await the.db.query('select * from numbers', [], { onProgress: (progress) => reports.push(progress) });
    expect(reports.at(-1)).toMatchObject({ fraction: 1, rows: 10 });
    const endless = 'select count(*) from generate_series(1, 1000000000000) s (n) where n % 7 = 9';
    for (const onProgress of [() => JSON.parse(''), () => Promise.reject(Object.create(null))]) {
      expect(await codeOf(the.db.query(endless, [], { onProgress }))).toBe('INPUT');
    }
  });

  test('the diagnostics channels hear each start and end', async () => {
    const heard = [];
    const hear = (event, name) => heard.push({ name, ...event });
    const names = ['quoin:query:start', 'quoin:query:end'];
    for (const name of names) subscribe(name, hear);
    await the.db.query('select * from numbers');
    await codeOf(the.db.stream('select 1 / 0').next());
    for (const name of names) unsubscribe(name, hear);
    expect(heard).toMatchObject([
      { name: names[0], method: 'query', text: 'select * from numbers' },
      { name: names[1], id: heard[0].id, rowCount: 10, error: undefined },
      { name: names[0], method: 'stream' },
      { name: names[1], id: heard[2].id, error: { code: 'DATA' } },
    ]);
  });
});

test('closing rejects the calls in flight and later ones, and may be repeated', async () => {
  const db = await Database.open({ workers: 1 });
  const inFlight = codeOf(db.query('select count(*) from generate_series(1, 1000000000000) s (n) where n % 7 = 9'));
  await Promise.all([db.close(), db[Symbol.asyncDispose]()]);
  expect([await inFlight, await codeOf(db.query('select 1')), await codeOf(db.tables())]).toEqual(
    Array(3).fill('CLOSED'),
  );
});

test('a script finishes its query and exits, with the database open and a stream unread', async () => {
  const script = `
    const db = await Database.open({ workers: 2, joinMode: 'distributed' });
    await db.load('t', { n: Int32Array.from({ length: 3000 }, (_, n) => n) });
    await db.stream('select * from t a, t b', [], { timeoutMs: 600000 }).next();
    db.query('select n from t').then((result) => console.log(result.rows().length));`;
  expect(await runScript(script)).toBe('3000');
});
