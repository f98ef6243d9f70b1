import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { codeOf, numbers, RUNAWAY, runScript, scalar, untilStats, useDatabase } from '../api/support.ts';

const ROWS = 100_000;
const IDLE = { running: 0, queued: 0, queryBytes: 0 };
const loadNumbers = (db) => db.load('numbers', numbers(ROWS));

describe.each([{ workers: 0 }, { workers: 2 }])('with %j', (options) => {
  const the = useDatabase(options, loadNumbers);

  test('64 queries in flight each get their own answer', async () => {
    const text = 'select count(distinct a.n % $1) from numbers a join numbers b on a.n = b.n + 1';
    const divisors = Array.from({ length: 64 }, (_, index) => 1000 + index);
    expect(await Promise.all(divisors.map((divisor) => scalar(the.db, text, [divisor])))).toEqual(divisors);
    expect(await the.db.stats()).toMatchObject(IDLE);
  });

  test('other queries get their turns beside runaways, until one signal stops them all', async () => {
    const abort = new AbortController();
    const runaways = Array.from({ length: 3 }, () =>
      the.db.query(RUNAWAY, [], { signal: abort.signal }).catch((error) => error),
    );
    await untilStats(the.db, ({ running }) => running === 3);
    expect(await scalar(the.db, 'select max(n % 1000) from numbers')).toBe(999);
    abort.abort('enough');
    expect(await Promise.all(runaways)).toMatchObject(Array(3).fill({ code: 'CANCELLED', cause: 'enough' }));
    expect(await the.db.stats()).toMatchObject(IDLE);
  });

  test.each([
    RUNAWAY,
    'select a.n + b.n as total from numbers a, numbers b where b.n < 200 order by total',
    'with recursive r (n) as (select 1 union all select 1 - n from r) select count(*) from r',
  ])('a timeout stops %s', async (text) => {
    expect(await codeOf(the.db.query(text, [], { timeoutMs: 40 }))).toBe('TIMEOUT');
    expect(await the.db.stats()).toMatchObject(IDLE);
  });

  test('a signal that is already aborted starts nothing', async () => {
    expect(await codeOf(the.db.query('create table t (n int)', [], { signal: AbortSignal.abort() }))).toBe('CANCELLED');
    expect(await the.db.tables()).toHaveLength(1);
  });

  test('an endless stream waits for its reader, and ends when the reader leaves', async () => {
    let made = 0;
    const onProgress = ({ rows }) => {
      made = rows;
    };
    for await (const batch of the.db.stream('select a.n, b.n as m from numbers a, numbers b', [], { onProgress })) {
      expect(batch.rowCount).toBeGreaterThan(0);
      await sleep(150);
      expect(await scalar(the.db, 'select count(*) from numbers where n % 2 = 0')).toBe(ROWS / 2);
      break;
    }
    expect(made).toBeLessThan(2_000_000);
    expect(await the.db.stats()).toMatchObject(IDLE);
  });

  test('a stream can be left while it waits for its first row, and aborted between batches', async () => {
    const waiting = the.db.stream(RUNAWAY);
    const first = waiting.next();
    await waiting.return();
    expect(await first).toMatchObject({ done: true });

    const abort = new AbortController();
    const reading = the.db.stream('select * from numbers', [], { signal: abort.signal });
    await reading.next();
    abort.abort();
    expect(await codeOf(reading.next())).toBe('CANCELLED');
    expect(await the.db.stats()).toMatchObject(IDLE);
  });

  test('streams that nobody reads hold up no other query', async () => {
    const streams = Array.from({ length: 4 }, () => the.db.stream('select a.n from numbers a, numbers b'));
    await Promise.all(streams.map((stream) => stream.next()));
    expect(await scalar(the.db, 'select count(distinct n) from numbers')).toBe(ROWS);
    for (const stream of streams) await stream.return();
    expect(await the.db.stats()).toMatchObject(IDLE);
  });
});

test('a stream that is dropped half read gives back what it holds', async () => {
  const script = `
    const db = await Database.open({ workers: 0 });
    const first = db.stream('select * from generate_series(1, 1000000000)').next();
    gc();
    const { done } = await first;
    while ((await db.stats()).running > 0) gc();
    console.log(done, (await db.stats()).queryBytes);`;
  expect(await runScript(script, ['--expose-gc'])).toBe('false 0');
});

describe('a full queue', () => {
  const the = useDatabase({ maxQueued: 2 }, loadNumbers);

  test('refuses more large queries, and lets small ones by', async () => {
    const abort = new AbortController();
    const outcomes = Array.from({ length: 30 }, () => codeOf(the.db.query(RUNAWAY, [], { signal: abort.signal })));
    expect(await Promise.race(outcomes)).toBe('BUSY');
    expect(await scalar(the.db, 'select 1')).toBe(1);
    abort.abort();
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(['BUSY', 'CANCELLED']));
    expect(await the.db.stats()).toMatchObject(IDLE);
  });
});
