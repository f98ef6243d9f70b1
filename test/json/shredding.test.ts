import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { crash, open, rowsOf, usePaths } from '../stored/support.ts';
import { Postgres } from '../support/postgres.ts';

const FORCED = { workers: 0, tuning: { disabled: ['size-thresholds'] } };
const newPath = usePaths();
let postgres: Postgres;

beforeAll(async () => {
  postgres = await Postgres.open();
});
beforeEach(() => postgres.run('drop table if exists t, copy'));
afterAll(() => postgres.close());

const USUAL = `jsonb_build_object('page', '/' || i % 7, 'ms', i % 90 - 5, 'big', i * 10000000000, 'price', (i % 40) * 0.25,
  'device', jsonb_build_object('os', 'os' || i % 3, 'mobile', i % 2 = 0), 'ref', case when i % 3 = 0 then 'r' || i % 2 end)`;
const rows = (from: number, to: number, document = USUAL): string =>
  `insert into t (id, props) select i, case when i % 41 <> 0 then ${document} end from generate_series(${from}, ${to}) as i`;
const CREATE = 'create table t (id int primary key, spare int, props jsonb)';

const ODD_DOCUMENTS = [
  '{"page": 5, "ms": "12", "price": 1e-9, "big": 1e30, "device": {"os": ["os1"], "mobile": "true"}}',
  '{"page": {"a": [1]}, "ms": 7.0, "price": "2", "big": -999999999999999999, "device": "none", "ref": false}',
  '{"page": "", "ms": 3000000000, "price": 7, "device": [{"os": "os1"}]}',
  '[{"page": "/1"}]',
  '"page"',
];

const QUERIES = [
  `select id, props ->> 'page', props ->> 'ms', props ->> 'big', props ->> 'price', props ->> 'ref', props ->> 'late',
    props -> 'device' ->> 'os', props #>> '{device,mobile}', props::text from t order by id`,
  `select props ->> 'page', count(*)::int, sum((props ->> 'ms')::numeric)::text, sum((props ->> 'price')::numeric)::text,
    max((props ->> 'big')::float8), bool_or((props['device'] ->> 'mobile')::boolean) from t group by 1 order by min(id)`,
  "select sum((props ->> 'ms')::int)::text from t",
  "select sum((props -> 'price')::int)::text, count((props -> 'device' -> 'mobile')::boolean)::int from t",
  "select sum((props ->> 'price')::int)::text from t",
  `select id from t where props @> '{"page": "/1", "device": {"mobile": true}}' or props @> '{"ms": 7}' order by id`,
  `select count(*) filter (where props @> '{"price": 7.00}')::int, count(*) filter (where not props @> '{"ref": "r1"}')::int,
    count(*) filter (where '{"os": "os1"}' <@ (props -> 'device'))::int, count(*) filter (where props ->> 'ms' is null)::int,
    count(*) filter (where props @> '{"ref": null, "ms": 1}')::int, count(*) filter (where props @> '{"device": {}}')::int from t`,
  `select a.id, b.document ->> 'page' from t as a left join (select id, props as document from t order by id limit 30) as b
    on b.id = a.id + 1 and b.document @> '{"ref": "r0"}' where a.id < 40 order by 1`,
  "select props ->> 'ref' from (select props from t where id < 9 group by props) as documents order by props",
];

async function expectAnswers(db: Database): Promise<void> {
  for (const sql of QUERIES) {
    const expected = await postgres.arrays(sql).catch(() => 'an error');
    const actual = await rowsOf(db, sql).catch(({ code }) => (code === 'DATA' ? 'an error' : code));
    expect(actual, sql).toEqual(expected);
  }
}

async function runOnBoth(db: Database, sql: string): Promise<void> {
  await Promise.all([db.query(sql), postgres.run(sql)]);
}

/** The shreds that a query reads. */
async function shredsIn(db: Database, expression: string, table = 't'): Promise<string[]> {
  const plan = (await rowsOf(db, `explain select ${expression} from ${table}`)).join('\n');
  return [...new Set(plan.match(/props(\.\w+)+( rest)?/g))].sort();
}

test('shreds follow the documents through drift, writes and changes of the table', async () => {
  const db = await Database.open(FORCED);
  await runOnBoth(db, `${CREATE}; ${rows(1, 200)}`);
  expect(await shredsIn(db, "props -> 'device' ->> 'os', (props ->> 'ms')::int")).toEqual([
    'props.device.os',
    'props.ms',
  ]);
  await expectAnswers(db);
  for (const sql of [
    ...ODD_DOCUMENTS.map((document, index) => `insert into t (id, props) values (${-index}, '${document}')`),
    rows(201, 500, "jsonb_build_object('late', i % 5, 'page', i % 4, 'ms', (i % 9)::text)"),
    `update t set props = props || '{"ms": 7}' where id % 3 = 1`,
    'alter table t add column added int default 1',
    'alter table t drop column spare',
    `insert into t (id, props) values (1, '{"page": "/1", "late": "x"}') on conflict (id) do update set props = excluded.props`,
    'begin; delete from t where id > 3; rollback',
    'delete from t where id <= 200',
    'truncate t',
    rows(1, 50),
  ]) {
    await runOnBoth(db, sql);
    await expectAnswers(db);
    if (sql === 'delete from t where id <= 200') {
      expect(await shredsIn(db, "props ->> 'late', props -> 'device' ->> 'os'")).not.toContain('props.device.os');
      expect(await shredsIn(db, "props ->> 'late'")).toContain('props.late');
    }
  }
  await db.close();
});

test('shreds are hidden, take memory while their table lives, and go with a copy of their column', async () => {
  const [db, plain] = [
    await Database.open({ workers: 1 }),
    await Database.open({ workers: 0, tuning: { disabled: ['shredding'] } }),
  ];
  for (const each of [db, plain]) await each.query(`${CREATE}; ${rows(1, 9000)}`);
  expect(await shredsIn(db, "props ->> 'page'")).toEqual(['props.page']);
  expect(await shredsIn(plain, "props ->> 'page'")).toEqual([]);
  expect((await db.stats()).tableBytes).toBeGreaterThan((await plain.stats()).tableBytes);
  for (const sql of ['select * from t limit 1', 'update t set spare = 1 where id = 1 returning *']) {
    expect((await db.query(sql)).columns.map(({ name }) => name)).toEqual(['id', 'spare', 'props']);
  }
  expect(await rowsOf(db, "select count(*) from information_schema.columns where table_name = 't'")).toEqual([[3]]);
  await db.query('create table copy as select props from t; drop table t');
  expect(await shredsIn(db, "props ->> 'page'", 'copy')).toEqual(['props.page']);
  await postgres.run(`${CREATE}; ${rows(1, 9000)}; create table copy as select props from t`);
  const sql = "select props ->> 'page', count(*)::int from copy group by 1 order by 1";
  expect(await rowsOf(db, sql)).toEqual(await postgres.arrays(sql));
  await db.query('drop table copy');
  expect((await db.stats()).tableBytes).toBe(0);
  await Promise.all([db.close(), plain.close()]);
});

test('a load shreds its documents, though columns appear after them', async () => {
  const db = await Database.open({ workers: 0 });
  const event = (id: number): object => ({ id, props: { page: `/${id % 7}` }, ...(id >= 70_000 && { late: id }) });
  await db.load(
    't',
    Array.from({ length: 70_010 }, (_, id) => event(id)),
  );
  await db.load('t', [{ id: -1, props: { page: 1 } }], { mode: 'append' });
  expect(await shredsIn(db, "props ->> 'page'")).toEqual(['props.page', 'props.page rest']);
  const sql =
    "select count(*) filter (where props ->> 'page' = '/' || id % 7), count(late), max(props ->> 'page') from t";
  expect(await rowsOf(db, sql)).toEqual([[70_010, 10, '1']]);
  await db.close();
});

test('shreds are stored, and follow the log', async () => {
  const path = newPath();
  const db = await open(path, FORCED);
  await runOnBoth(db, `${CREATE}; ${rows(1, 200)}`);
  await runOnBoth(db, `insert into t (id, props) values (0, '${ODD_DOCUMENTS[0]}'); delete from t where id = 5`);
  await crash(db);
  for (let opening = 0; opening < 2; opening++) {
    const reopened = await open(path);
    expect(await shredsIn(reopened, "props ->> 'page'")).toEqual(['props.page', 'props.page rest']);
    await expectAnswers(reopened);
    await reopened.close();
  }
});

test('a shred takes only its own key, however long, among keys that differ in the last byte', async () => {
  const db = await Database.open(FORCED);
  const stems = [0, 13, 14, 15, 16, 28, 29, 40].map((length) => 'k'.repeat(length));
  const members = stems.map((stem) => `'${stem}' || case i % 50 when 0 then 'a' when 1 then 'c' else 'b' end, i`);
  await runOnBoth(db, `${CREATE}; ${rows(1, 200, `jsonb_build_object(${members})`)}`);
  const values = stems.map((stem) => `props ->> '${stem}b'`).join();
  expect(await shredsIn(db, values)).toHaveLength(stems.length);
  const sql = `select ${values} from t order by id`;
  expect(await rowsOf(db, sql)).toEqual(await postgres.arrays(sql));
  await db.close();
});
