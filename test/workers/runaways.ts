import type { Database } from '../../dist/api/index.js';

const DOCUMENTS = 300;
const WORDS = 15_000;

/** Loads `docs`, which has few rows and 90 kB in each, and `numbers`, which is large enough for the PPs. */
export async function loadRunawayTables(db: Database, documents: number = DOCUMENTS): Promise<void> {
  const body = (id: number): string => `café ${id} ${'words '.repeat(WORDS)}`;
  await db.load(
    'docs',
    Array.from({ length: documents }, (_, id) => ({ id, body: body(id) })),
  );
  await db.load('numbers', { n: Int32Array.from({ length: 1_000_000 }, (_, n) => n) });
}

/** Reads every byte of both tables. */
export const FINGERPRINT = `
  select (select md5(string_agg(md5(body), '' order by id)) from docs), (select sum(n) from numbers)`;

const jsonArray = (items: number, item: string): string => `'[' || repeat('${item},', ${items}) || '${item}]'`;

/** Queries over few rows, each of which would take minutes or more memory than a service has. */
export const RUNAWAYS: Readonly<Record<string, readonly [text: string, parameters?: readonly unknown[]]>> = {
  'regexp_replace of every pair of documents': [
    String.raw`select sum(length(regexp_replace(a.body || b.body, '\s+', ' ', 'g'))) from docs a, docs b`,
  ],
  'LIKE with a long pattern of _': [
    `select count(*) from docs a, docs b where a.body || b.id like '%' || repeat('_', 40000) || a.id || '!%'`,
  ],
  'ILIKE with a long parameter': [
    'select count(*) from docs a, docs b where a.body || b.body ilike $1',
    [`%${'_o_ds '.repeat(5000)}_é%`],
  ],
  'a regular expression with many states': [
    `select count(*) from docs a, docs b where a.body || b.id ~ ('([a-z ]{1,200}o){5}' || b.id || '!')`,
  ],
  'a costly constant': [`select repeat('ab', 2000000) like '%' || repeat('a_', 500000) || 'b%'`],
  'a constant search for a near miss': [
    `select position(repeat('a', 4000000) || 'b' || repeat('a', 9) in repeat('a', 60000000))`,
  ],
  'a 60 MB text cast to JSONB': [
    `select sum(jsonb_array_length((${jsonArray(20_000_000, '{}')} || repeat(' ', id::int))::jsonb)) from docs`,
  ],
  'a 15 MB literal cast to JSONB': [
    `select count(jsonb_strip_nulls('[${'{},'.repeat(5_000_000)}{}]'::jsonb || to_jsonb(id))) from docs`,
  ],
  'containment of long JSON arrays': [
    `select (${jsonArray(200_000, '[0]')})::jsonb || '[[1]]' @> (${jsonArray(200_000, '[1]')})::jsonb`,
  ],
  'a long text split into rows': [
    `select count(*) from docs, regexp_split_to_table(repeat(body, 20), '') as letter where letter = 'é'`,
  ],
  'padding to 200 MB': [`select sum(length(translate(lpad(body, 200000000, 'xy'), 'é', 'e'))) from docs`],
  'string_agg over a growing frame': [
    `select max(length(initcap(joined))) from (select string_agg(left(body, 9000), ' ') over (order by id, copy) as joined
      from docs, generate_series(1, 2) as copy) as frames`,
  ],
  'a text that doubles in each round': [
    `with recursive r(body) as (select body from docs where id = 0 union all select upper(body || body) from r)
      select count(*) from r`,
  ],
};
