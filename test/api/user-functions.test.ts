import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { folderWith } from '../cli/command.ts';
import { codeOf, numbers, runScript, scalar, useDatabase } from './support.ts';

const folder = folderWith({
  'all.mjs': `
    import { threadId } from 'node:worker_threads';
    let calls = 0;
    export const same = (value) => value;
    export const twice = (n) => 2 * n;
    export const thrice = (n) => 3 * n;
    export const evaluate = (code) => (0, eval)(code);
    export const count = () => ++calls;
    export const thread = () => { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1); return threadId; };
    export const later = async () => 1;
    export const constant = 5;
    export default (...args) => JSON.stringify(args);`,
  'common.cjs': 'module.exports = Object.assign({}, { half: (n) => n / 2 });',
  'throws.mjs': 'throw new Error("no config");',
  'hangs.mjs': 'for (;;);',
  'waits.mjs': 'await new Promise(() => {});',
  'exits.mjs': 'process.exit(1);',
});
const module = join(folder, 'all.mjs');
const of = (name: string, args: string[], returns: string) => ({ module, export: name, args, returns });

describe('a function of the user', () => {
  const the = useDatabase({}, (db) => db.load('numbers', numbers(1000)));

  test.each([
    ['smallint', '-3'],
    ['bigint', '9007199254740991'],
    ['numeric', '1.25'],
    ['decimal(6,2)', '12.5'],
    ['real', '0.1'],
    ['double precision', 'NaN'],
    ['boolean', 'false'],
    ['varchar(20)', 'é😀'],
    ['bytea', '\\x00ff'],
    ['uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
    ['date', '2024-02-29'],
    ['date', 'infinity'],
    ['time', '10:11:12.5'],
    ['timestamp', '1960-01-02 03:04:05.678'],
    ['timestamptz', '2024-01-02 03:04:05+02'],
    ['interval', '1 year -2 days 3.5 seconds'],
    ['jsonb', '{"a": [1, null, "x"]}'],
    ['jsonb', '"text"'],
    ['varchar(5)[]', '{a,NULL,"b c"}'],
    ['numeric[]', '{1.5,2}'],
    ['date[]', '{}'],
    ['jsonb[]', '{1,"[2]"}'],
  ])('takes and gives a %s as rows() does', async (type, text) => {
    const { db } = the;
    await db.defineFunction('same', of('same', [type], type));
    await db.defineFunction('shown', of('default', [type], 'text'));
    const [[value, isSame, shown]] = (
      await db.query(`select v, same(v) = v, shown(v) from (select $1::${type} as v) t`, [text])
    ).arrays();
    expect([isSame, shown]).toEqual([true, JSON.stringify([value])]);
  });

  test('takes arrays that cast to its own', async () => {
    await the.db.defineFunction('shown', of('default', ['bigint[]'], 'text'));
    const { db } = the;
    expect((await db.query(`select shown(array[1, 2]), shown('{3}'), shown($1), shown(null)`, [[4]])).arrays()).toEqual(
      [['[[1,2]]', '[[3]]', '[[4]]', null]],
    );
    expect(await codeOf(db.query(`select shown(array['a'])`))).toBe('TYPE');
  });

  test('serves in every clause', async () => {
    await the.db.defineFunction('Twice', of('twice', ['integer'], 'integer'));
    const text = `select twice(a.n) % 3, sum("Twice"(b.n)), rank() over (order by twice(min(a.n)))
      from numbers a join numbers b on TWICE(a.n) = b.n and twice(b.n) >= a.n
      where twice(a.n) < twice($1) and a.n in (select twice(x) from (values (twice(0)), (1), (2)) v(x))
      group by 1 order by twice(max(a.n))`;
    const plain = text.replace(/"?twice"?\(/gi, '2 * (').replace('2 * (a.n) % 3', '(2 * a.n) % 3');
    expect((await the.db.query(text, [9])).arrays()).toEqual((await the.db.query(plain, [9])).arrays());
  });

  test('sees NULL only if it asks to', async () => {
    await the.db.defineFunction('shown', of('default', ['integer', 'text'], 'text'));
    expect(await scalar(the.db, `select shown(nullif(n, 0), 'a') from numbers where n = 0`)).toBe(null);
    await the.db.defineFunction('shown', { ...of('default', ['integer', 'text'], 'text'), nulls: true });
    expect(await scalar(the.db, `select shown(nullif(n, 0), null) from numbers where n = 0`)).toBe('[null,null]');
  });

  test('is called for each row if it is volatile, on every PP, and on those that replace them', async () => {
    const { db } = the;
    await db.defineFunction('thread', { ...of('thread', [], 'integer'), volatile: true });
    const seen = new Set();
    const look = async (count: number) => {
      while (seen.size < count) {
        for (const [id] of (await db.query('select distinct thread() from numbers where n % 5 = 0')).arrays())
          seen.add(id);
      }
    };
    await look(2);
    await hooksOf(db).killWorker(0);
    await hooksOf(db).killWorker(1);
    await look(seen.size + 1);
    await db.defineFunction('tick', { ...of('count', [], 'integer'), volatile: true });
    expect(await scalar(db, 'select count(distinct tick()) from numbers')).toBeGreaterThanOrEqual(500);
  });

  test('is replaced for prepared queries, views, scopes and transactions', async () => {
    const { db } = the;
    await db.defineFunction('times', of('twice', ['integer'], 'integer'));
    await db.query('create view timed as select times(n) as t from numbers');
    const [scope, tx] = [await db.scope(), await db.begin()];
    const answers = () =>
      Promise.all(
        [db, scope, tx].flatMap((on) => [scalar(on, 'select times($1)', [5]), scalar(on, 'select max(t) from timed')]),
      );
    await answers();
    expect(await answers()).toEqual([10, 1998, 10, 1998, 10, 1998]);
    await db.defineFunction('times', of('thrice', ['integer'], 'bigint'));
    expect(await codeOf(db.defineFunction('times', of('missing', ['integer'], 'bigint')))).toBe('INPUT');
    expect(await codeOf(scope.defineFunction('times', of('twice', ['integer'], 'bigint')))).toBe('READ_ONLY');
    expect(await answers()).toEqual([15, 2997, 15, 2997, 15, 2997]);
    await Promise.all([scope.close(), tx.rollback()]);
  });

  test.each([
    ['edited.mjs', 'export default'],
    ['edited.cjs', 'module.exports ='],
  ])('runs one version of %s', async (file, prefix) => {
    const db = await Database.open({ workers: 1 });
    const path = join(folder, file);
    const define = () => db.defineFunction('edition', { module: pathToFileURL(path).href, args: [], returns: 'int' });
    for (const edition of [1, 2]) {
      writeFileSync(path, `${prefix} () => ${edition};`);
      await define();
      expect(await scalar(db, 'select edition()')).toBe(edition);
    }
    writeFileSync(path, `${prefix} () => 3;`);
    await hooksOf(db).killWorker(0);
    await expect(db.query('select edition()')).rejects.toThrow(/has changed since/);
    await db.close();
  });

  test('may be in a CommonJS module', async () => {
    await the.db.defineFunction('half', { ...of('half', ['float8'], 'float8'), module: join(folder, 'common.cjs') });
    expect(await scalar(the.db, 'select half(3)')).toBe(1.5);
  });

  test('throws DATA, with the cause', async () => {
    await the.db.defineFunction('run', of('evaluate', ['text'], 'text'));
    await expect(the.db.query(`select run('new URL("nowhere")') from numbers`)).rejects.toMatchObject({
      code: 'DATA',
      sqlState: '38000',
      message: 'The function run threw: Invalid URL',
      cause: { name: 'TypeError', message: 'Invalid URL', code: 'ERR_INVALID_URL' },
    });
    await expect(the.db.query(`select run('throw 7')`)).rejects.toMatchObject({ code: 'DATA', cause: 7 });
    expect(await scalar(the.db, `select max(case when n < 0 then run('throw 7') end) from numbers`)).toBe(null);
  });

  test.each([
    ['integer', '1.5', /returned 1.5, which is no INTEGER: expected a bigint, or a whole/],
    ['integer', '2 ** 31', /out of range/],
    ['bigint', '2 ** 60', /holds exactly/],
    ['numeric', 'NaN', /only a DOUBLE/],
    ['real', '1e300', /out of range/],
    ['float8', '"1"', /expected a number/],
    ['text', '5', /expected a string/],
    ['text', '"😀"[0]', /half of a character/],
    ['int[]', '[1, "2"]', /no INTEGER\[\]: expected a bigint/],
    ['boolean', '1', /true or false/],
    ['date', '"soon"', /returned 'soon'/],
    ['timestamp', 'new Date(NaN)', /valid Date/],
    ['jsonb', 'a = []; a[0] = a', /contains itself/],
    ['jsonb', 'Promise.reject(new Error())', /a promise/],
  ])('may not return as %s the value %s', async (type, code, message) => {
    await the.db.defineFunction('run', of('evaluate', ['text'], type));
    const error = await the.db.query('select run($1)', [code]).catch((thrown) => thrown);
    expect([error.code, error.message]).toEqual(['DATA', expect.stringMatching(message)]);
  });

  test.each([
    ['a b', {}, /name must be/],
    ...['upper', 'SUM', 'rank', 'now', 'coalesce', 'select', 'unnest', 'generate_series', 'jsonb_agg', 'int4'].map(
      (name) => [name, {}, /already uses that name/],
    ),
    ['f', { module: undefined }, /needs module/],
    ['f', { module: 'data:text/javascript,export default 1' }, /file: URL/],
    ['f', { module: join(folder, 'none.mjs') }, /no such file/],
    ['f', { module: folder }, /not a file/],
    ['f', { module: join(folder, 'throws.mjs') }, /failed: no config/],
    ['f', { module: join(folder, 'exits.mjs') }, /ended its thread/],
    ['f', { module: join(folder, 'hangs.mjs'), timeoutMs: 300 }, /300/],
    ['f', { module: join(folder, 'waits.mjs'), timeoutMs: 300 }, /300/],
    ['f', { export: 'twise' }, /is missing. It has: .*twice/],
    ['f', { export: 'constant' }, /is 5, not a function/],
    ['f', { export: 'later' }, /async/],
    ['f', { args: 'text' }, /args must be an array/],
    ['f', { args: ['txet'] }, /no type "txet"/],
    ['f', { returns: 'int), (1' }, /is not a type/],
    ['f', { pure: true }, /Unknown option "pure"/],
  ])('cannot be defined as %s with %j', async (name, change, message) => {
    await expect(the.db.defineFunction(name, { ...of('same', ['text'], 'text'), ...change })).rejects.toThrow(message);
    expect(await codeOf(the.db.query(`select f('a')`))).toBe('NAME');
  });
});

describe.each([0, 2])('with %i workers, a runaway function', (workers) => {
  const the = useDatabase({ workers, joinMode: 'centralized' }, async (db) => {
    await db.load('numbers', numbers(200_000));
    await db.defineFunction('run', of('evaluate', ['text'], 'integer'));
  });

  test.each([
    `select run('for (;;);')`,
    `values (run('for (;;);')), (2)`,
    `select count(*) from numbers a join numbers b using (n) where run('for (;;);' || a.n) > 0`,
  ])('holds up no other query: %s', async (text) => {
    const stop = new AbortController();
    const stuck = codeOf(the.db.query(text, [], { signal: stop.signal }));
    expect(await scalar(the.db, `select count(*) + run('1') from numbers`)).toBe(200_001);
    stop.abort();
    expect(await stuck).toBe('CANCELLED');
    expect((await the.db.stats()).running).toBe(0);
  });

  test('ends only its thread by exiting', async () => {
    await expect(the.db.query(`select run('process.exit(3)')`)).rejects.toThrow(/function run ended its thread/);
    expect(await scalar(the.db, `select run('1')`)).toBe(1);
  });
});

test.each([
  ['small arrays', 'for (const all = []; ; ) all.push(new Array(1000).fill(1))'],
  ['large arrays', 'for (const all = []; ; ) all.push(new Array(1e7).fill(1))'],
  ['a Map', 'for (const all = new Map(); ; ) all.set(all.size, 1)'],
  ['a Map, over many calls', 'globalThis.all ??= new Map(); for (let i = 0; i < 1000; i++) all.set(all.size, 1); 1'],
])('a function that fills its heap with %s fails alone', async (_, code) => {
  const printed = await runScript(
    `const db = await Database.open({ workers: 1 });
    await db.defineFunction('run', ${JSON.stringify(of('evaluate', ['text'], 'integer'))});
    const sql = "select sum(run($1 || ' + ' || n)) from generate_series(1, 100000) g(n)";
    const error = await db.query(sql, [${JSON.stringify(`${code}; 0`)}]).catch((e) => e);
    console.log(error.code, (await db.query("select run('1')")).arrays()[0][0]);`,
    ['--max-old-space-size=256'],
  );
  expect(printed).toBe('LIMIT 1');
});

test("a function is not blamed for its garbage, or for the caller's memory", async () => {
  const printed = await runScript(
    `const db = await Database.open({ workers: 1 });
    await db.defineFunction('run', ${JSON.stringify(of('evaluate', ['text'], 'integer'))});
    const held = [];
    const growing = setInterval(() => held.length < 100 && held.push(Buffer.alloc(2e6, 1)), 2);
    const sql = "select count(run('new Array(1e4).fill(' || n % 2 || ').length')) from generate_series(1, 10000) g(n)";
    console.log(Number((await db.query(sql)).arrays()[0][0]));
    clearInterval(growing);`,
    ['--max-old-space-size=256'],
  );
  expect(printed).toBe('10000');
});

test('a stored database keeps only the name of a function', async () => {
  const [path, marker, marking] = ['stored', 'imported', 'marking.mjs'].map((name) => join(folder, name));
  writeFileSync(
    marking,
    `(await import('node:fs')).writeFileSync(${JSON.stringify(marker)}, ''); export default (n) => 2 * n;`,
  );
  const definition = { module: marking, args: ['integer'], returns: 'integer' };
  let db = await Database.open({ path, workers: 1 });
  await db.defineFunction('twice', definition);
  await db.query(`create table t (a int check (twice(a) < 10), b int default twice(4));
    create view v as select twice(b) from t; insert into t (a) values (1)`);
  await expect(db.query('create unique index on t (twice(a))')).rejects.toThrow(/index cannot call/);
  await db.close();
  rmSync(marker);

  db = await Database.open({ path, workers: 1 });
  expect((await db.query('table t')).arrays()).toEqual([[1, 8]]);
  expect((await db.schema()).map(({ name }) => name)).toEqual(['t', 'v']);
  for (const text of ['table v', 'insert into t values (1, 1)']) expect(await codeOf(db.query(text))).toBe('NAME');
  expect(await codeOf(db.load('t', [{ a: 2 }], { mode: 'append' }))).toBe('NAME');
  expect(existsSync(marker)).toBe(false);
  await db.defineFunction('twice', definition);
  await db.load('t', [{ a: 2 }], { mode: 'append' });
  expect(await codeOf(db.query('insert into t values (5, 1)'))).toBe('DATA');
  expect((await db.query('table v')).arrays()).toEqual([[16], [16]]);
  await db.close();
});
