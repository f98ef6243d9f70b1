import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';
import { jsonText } from './texts.ts';

const SEED = Number(process.env.SEED ?? 3);
const KEYS = ['a', 'b', 'ab', '', 'é', 'k'.repeat(29), 'k'.repeat(30), '0', '-1', ' +1', '1 '];

/** Few keys and values, so that documents often overlap. */
const { alike } = fc.letrec<{ alike: string }>((tie) => ({
  alike: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...'1 1.0 1.50 1.5 10 0 0.00 -1 -1.25 -0.5 0.05 true false null'.split(' ')),
    fc.constantFrom(...KEYS.map((key) => `"${key}"`)),
    fc.array(tie('alike'), { maxLength: 3 }).map((items) => `[${items}]`),
    fc
      .array(fc.tuple(fc.constantFrom(...KEYS), tie('alike')), { maxLength: 4 })
      .map((members) => `{${members.map(([key, value]) => `"${key}": ${value}`)}}`),
  ),
}));

/** Bodies on both sides of each size at which a header grows. */
const SIZED = [27, 28, 29, 30, 65_528, 65_532, 65_535, 65_536].flatMap((size) => {
  const string = `"${'\\n'.repeat(2)}${'x'.repeat(size - 2)}"`;
  return [string, `[${string}]`, `{"b": ${string}, "a": 1.0}`];
});

let db: Database;
let postgres: Postgres;

beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 0 }), Postgres.open()]);
  const documents = (seed: number): string[] => [
    ...fc.sample(alike, { seed, numRuns: 500 }),
    ...fc.sample(jsonText, { seed, numRuns: 60 }),
    ...SIZED,
  ];
  const [left, right] = [documents(SEED), documents(SEED + 1)];
  const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  const rows = left.map(
    (a, id) =>
      `(${id}, ${id % 50 ? quoted(a) : null}, ${quoted(id % 7 ? right[id] : a)}, ${id % 31 ? quoted(KEYS[id % KEYS.length]) : null}, ${(id % 7) - 3})`,
  );
  const setUp = `create table t (id int, a jsonb, b jsonb, k text, n int); insert into t values ${rows}`;
  await Promise.all([db.query(setUp), postgres.run(setUp)]);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

async function expectSame(sql: string): Promise<void> {
  expect((await db.query(sql)).arrays()).toEqual(await postgres.arrays(sql));
}

const onlyFor = (kinds: string, expression: string): string =>
  `case when jsonb_typeof(a) in (${kinds}) then ${expression} end`;

test.each([
  'a',
  'a -> k',
  'a ->> k',
  'a -> n',
  'a ->> n',
  "a #> '{a,0}'",
  "a #>> '{-1,b}'",
  'a #> array[k, n::text]',
  'jsonb_extract_path(a, k)',
  "jsonb_extract_path_text(a, k, 'a')",
  'a[k]',
  'a ? k',
  "a ?| array['a', k]",
  "a ?& array['a', k]",
  'a @> b',
  'a <@ b',
  'a @> (a -> 0)',
  '(a || b) @> b',
  'a = b',
  'a < b',
  'greatest(a, b) = a',
  'jsonb_typeof(a)',
  'a || b',
  'jsonb_build_object(coalesce(k, n::text), a, n, b, id, null, $$a$$, k)',
  'jsonb_build_array(a, k, n > 0, n * 1.25, n / 7::numeric, null, b)',
  "jsonb_build_array(date '2020-02-28' + n, timestamp '2020-02-28' + id * interval '1.5 s', to_timestamp(id), n::float8 / 3)",
  'to_jsonb(k)',
  'to_jsonb(a)',
  onlyFor("'array'", 'jsonb_array_length(a)'),
  onlyFor("'array'", 'a - n'),
  onlyFor("'array', 'object'", 'a - k'),
  onlyFor("'boolean'", 'a::boolean'),
  `case when jsonb_typeof(a) = 'number' and length(a::text) < 9 then a::int + a::numeric end`,
])('%s is what PostgreSQL gives', (expression) => expectSame(`select (${expression})::text from t order by id`));

test.each([
  'select id from t order by a, id',
  'select min(id), count(*)::int from t group by a order by 1',
  'select count(distinct a)::int, count(distinct a || b)::int from t',
  'select jsonb_agg(a order by id)::text from t group by n order by n',
  'select jsonb_object_agg(k, a order by id)::text from t where k is not null group by n order by n',
  'select id, key, value::text from t, jsonb_each(case when jsonb_typeof(a) = \'object\' then a end) order by id, value::text collate "C", key collate "C"',
  "select id, key, value from t, jsonb_each_text(case when jsonb_typeof(a) = 'object' then a end) with ordinality order by id, ordinality",
  "select id, key from t, jsonb_object_keys(case when jsonb_typeof(a) = 'object' then a end) with ordinality k(key, place) order by id, place",
  "select id, value::text from t, jsonb_array_elements('[]' || a) with ordinality order by id, ordinality",
  "select id, value from t, jsonb_array_elements_text('[]' || a) with ordinality order by id, ordinality",
])('%s', expectSame);

test('numbers are rounded as PostgreSQL rounds them', async () => {
  const doubles = fc.sample(fc.tuple(fc.nat(), fc.integer({ min: -2, max: 9 })), { seed: SEED, numRuns: 400 });
  const numbers = [...doubles.map(([n, power]) => Math.sin(n) * 10 ** power), 0.5, -0.5, 1.5, -2.5, 0.005, -0.004];
  await expectSame(`select n::int, n::numeric(12, 2)::text, n::float8, n::text::float8
    from jsonb_array_elements('${JSON.stringify(numbers)}') with ordinality as t (n, place) order by place`);
});

test.each(['jsonb_build_array(d)', "jsonb_build_object('a', d)", "'[]' || jsonb_build_object('a', d)"])(
  '%s nests no deeper than a text may',
  async (wrapped) => {
    const nested = (levels: number): string => `with recursive r (n, d) as (
      select 0, '1'::jsonb union all select n + 1, ${wrapped} from r where n < ${levels})
      select d = d::text::jsonb from r where n = ${levels}`;
    const most = wrapped.includes('||') ? 500 : 1000;
    expect((await db.query(nested(most))).arrays()).toEqual([[true]]);
    await expect(db.query(nested(most + 1))).rejects.toMatchObject({ sqlState: '54000' });
  },
);
