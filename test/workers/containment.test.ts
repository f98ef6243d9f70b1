import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { codeOf, runScript, scalar, untilStats, useDatabase } from '../api/support.ts';
import { FINGERPRINT, loadRunawayTables, RUNAWAYS } from './runaways.ts';

const DOCUMENTS = 40;
/** It stays inside one call for hours. */
const STUCK = `select position(repeat('a', 4000000) || 'ba' in repeat('a', 20000000))`;

async function placesOf(db: Database, text: string, parameters: readonly unknown[] = []): Promise<string[]> {
  const { timeline = [] } = await db.explain(text, parameters, { analyze: true });
  return [...new Set(timeline.map(({ lane }) => lane.slice(0, 2)))];
}

describe('where a job runs', () => {
  const the = useDatabase({ joinMode: 'centralized' }, async (db) => {
    await loadRunawayTables(db, DOCUMENTS);
    await db.query(`create table people as
      select n as id, 'Person ' || n as name, jsonb_build_object('n', n) as props from generate_series(1, 1000) as n`);
  });

  test.each([
    `select upper(name), lpad(id::text, 8, '0'), repeat('-', 20), props ->> 'n' from people where name like '%7_'`,
    String.raw`select regexp_replace(name, '\d{1,4}', '#'), format('%-12s|%s', name, id) from people order by 1, 2`,
    `select id % 10, string_agg(name, ', ' order by name) from people group by 1`,
    `select a.name, lag(b.name) over (order by b.name) from people a join people b using (id)`,
    `select unnest(string_to_array(name, ' ')) from people`,
    `with recursive r(n, path) as (select 1, 'a' union all select n + 1, path || '/' || n from r where n < 20) table r`,
    'select max(id) from docs',
  ])('short text stays at the UM: %s', async (text) => {
    expect(await placesOf(the.db, text)).toEqual(['UM']);
  });

  test.each([
    String.raw`select sum(length(regexp_replace(body, '\s+', ' ', 'g'))) from docs where id = 0`,
    `select count(*) from (select body from docs order by id limit 30) as few where body like '%w_rds c_f_ 1%'`,
    `select max(length(repeat(name, id::int))) from people`,
    `select length(lpad('', 20000000, 'ab'))`,
    `select length(format('%20000000s', name)) from people where id = 1`,
    `select length(initcap(string_agg(a.name, ''))) from people a, people b where b.id < 50`,
    `select percentile_disc(0.5) within group (order by n) from numbers`,
    `select count(*) from (values ('a'), (repeat('b', 20000000))) as v(s) where s like '%c_'`,
  ])('unbounded work goes to a PP, whatever the join mode: %s', async (text) => {
    expect(await placesOf(the.db, text)).toContain('PP');
  });

  test('so does a long parameter, although its plan was kept for a short one', async () => {
    const text = 'select count(*) from people where name like $1';
    expect(await placesOf(the.db, text, ['%_7'])).toEqual(['UM']);
    expect(await placesOf(the.db, text, [`%${'_'.repeat(20_000)}7`])).toContain('PP');
    expect(await scalar(the.db, text, ['%_7'])).toBe(100);
    expect(await scalar(the.db, text, [`${'%'.repeat(20_000)}_7`])).toBe(100);
  });

  test('a constant that is not folded keeps its value, its place in VALUES and its error', async () => {
    const document = JSON.stringify(Array.from({ length: 50_000 }, (_, n) => n));
    const last = 'select count(*) from people where ($1::jsonb -> 49999)::int + id = 50006';
    expect(await scalar(the.db, last, [document])).toBe(1);
    expect(await codeOf(the.db.query(last, [`${document}]`]))).toBe('DATA');
    const rows = await the.db.query(
      `select length(s) from (values (repeat('x', 3000000)), ('ab'), (left(random()::text, 1)), (repeat('y', 2000000))) as v(s)`,
    );
    expect(rows.arrays().flat()).toEqual([3_000_000, 2, 1, 2_000_000]);
    expect(await codeOf(the.db.query(`select 1 limit length(repeat('x', 100000000))`))).toBe('LIMIT');
  });
});

describe.each([0, 2])('with %i workers, a query that is stuck', (workers) => {
  const the = useDatabase({ workers }, (db) => loadRunawayTables(db, 2));

  test('holds up no other, and takes no work with it when it is killed', async () => {
    const stream = the.db.stream('select n from numbers, generate_series(1, 4)');
    let streamed = (await stream.next()).value.rowCount;
    const controller = new AbortController();
    const stuck = codeOf(the.db.query(STUCK, [], { signal: controller.signal }));
    await sleep(200);
    expect(await scalar(the.db, 'select count(*) from numbers where n % 7 = 3')).toBe(142_857);
    expect(await scalar(the.db, `select length(repeat('x', 20000000))`)).toBe(20_000_000);
    controller.abort();
    expect(await stuck).toBe('CANCELLED');
    await untilStats(the.db, ({ running }) => running === 1);
    for await (const batch of stream) streamed += batch.rowCount;
    expect(streamed).toBe(4_000_000);
  });
});

test('every runaway ends alone, and leaves the tables whole', async () => {
  const db = await Database.open({ workers: 2, memoryLimit: '1GB' });
  await loadRunawayTables(db, DOCUMENTS);
  const fingerprint = (await db.query(FINGERPRINT)).arrays();
  for (const [text, parameters] of Object.values(RUNAWAYS)) {
    const code = await codeOf(db.query(text, parameters, { timeoutMs: 100 }));
    expect(['TIMEOUT', 'LIMIT', 'OUT_OF_MEMORY']).toContain(code);
    await untilStats(db, ({ running }) => running === 0);
  }
  expect((await db.query(FINGERPRINT)).arrays()).toEqual(fingerprint);
  await db.close();
}, 60_000);

describe('with a small JS heap', () => {
  const SMALL_HEAP = ['--max-old-space-size=128'];
  const PRELUDE = `
    const db = await Database.open({ workers: 1, memoryLimit: '1GB' });
    const report = async (work) => console.log(await work().then(() => 'none', (error) => error.code));`;

  test('a value that would not fit fails its query, and nothing else', async () => {
    const queries = [
      `select length(translate(repeat('é', 30000000), 'é', 'e'))`,
      `select jsonb_typeof(jsonb_strip_nulls(('[' || repeat('{},', 5000000) || '0]')::jsonb))`,
      `select length(lpad('', 250000000, 'ab'))`,
      String.raw`select length(regexp_replace(repeat('é', 300000), '(.)', repeat('\1x', 2000), 'g'))`,
      `select length(format('%250000000s%250000000s', 1, 2))`,
      `select length(jsonb_pretty((repeat('[', 900) || repeat('0,', 100000) || '0' || repeat(']', 900))::jsonb))`,
    ];
    const printed = await runScript(
      `${PRELUDE}
      await db.query('create table kept as select 7 as n');
      for (const text of ${JSON.stringify(queries)}) await report(() => db.query(text));
      await report(() => db.query('select length($1)', ['x'.repeat(200e6)]));
      await report(() => db.query('select 1 in (' + '2,'.repeat(2e6) + '3)'));
      console.log((await db.query('table kept')).rows()[0].n);`,
      SMALL_HEAP,
    );
    expect(printed.split('\n')).toEqual([...queries.map(() => 'LIMIT'), 'LIMIT', 'LIMIT', '7']);
  }, 60_000);

  test('a long document with few items fits', async () => {
    const document = `('[' || repeat('{"a": [1, 2], "b": "' || repeat('x,', 500) || '"},', 5000) || '0]')::jsonb`;
    const text = JSON.stringify(`select count(*) from jsonb_array_elements(${document})`);
    expect(await runScript(`${PRELUDE} console.log((await db.query(${text})).rows()[0].count);`, SMALL_HEAP)).toBe(
      '5001',
    );
  });

  test('rows that would not fit are refused, and can be streamed', async () => {
    const printed = await runScript(
      `${PRELUDE}
      const many = 'select n, n::text || repeat(chr(233), 20) as s from generate_series(1, 1500000) as n';
      const result = await db.query(many);
      try { result.rows(); } catch (error) { console.log(error.code, /stream/.test(error.message)); }
      await report(async () => (await db.query('select generate_series(1, 5000000)')).arrays());
      await report(async () => (await db.query("select jsonb_agg('{}'::jsonb) from generate_series(1, 3000000)")).rows());
      let count = 0;
      for await (const batch of db.stream(many)) count += batch.rows().length;
      console.log(count);
      const fitting = await db.query(many + ' limit 300000');
      for (let again = 0; again < 5; again++) count = fitting.rows().length;
      console.log(count);`,
      SMALL_HEAP,
    );
    expect(printed.split('\n')).toEqual(['OUT_OF_MEMORY true', 'OUT_OF_MEMORY', 'OUT_OF_MEMORY', '1500000', '300000']);
  }, 60_000);
});

test('a function in JavaScript keeps within the memory limit', async () => {
  const db = await Database.open({ workers: 1, memoryLimit: '100MB' });
  await expect(db.query(`select length(translate(repeat('é', 5000000), 'é', 'e'))`)).rejects.toThrow(/memoryLimit/);
  expect(await scalar(db, `select length(translate(repeat('é', 50000), 'é', 'e'))`)).toBe(50_000);
  await db.close();
});
