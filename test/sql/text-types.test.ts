import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';
import { Postgres } from '../support/postgres.ts';

const SETUP = String.raw`
  create table codes (id int, c char(4), d char(6), v varchar(5), t text);
  insert into codes values (1, 'NE', 'NE    ', 'NE ', 'NE '), (2, 'NE  ', 'é', 'NE', 'NE'), (3, 'é😀    ', 'é😀', 'é😀     ', 'é😀'),
    (4, '', ' a', ' ', ''), (5, E'NE\t', 'SW', 'abcde', 'SW  '), (6, null, null, null, null), (7, 12, 12, 12, 12);
  create table names (id int, n text collate "und-x-icu", b text collate "C", p text, c char(8) collate "unicode");
  insert into names select row_number() over (), n, n, n, left(n, 8) from unnest(array['Zinc', 'amber', 'Éclair', 'Fern', 'Amber',
    'éclair', 'Straße', 'strasse', 'ярь', 'Ёж', 'a b', 'a-b', '', null, 'amber', '10', '9', 'o''neil_x ǆa', '日本', 'ΟΔΟΣ']) n;
  create view sorted_names as select id, p collate "und-x-icu" as p from names;
  create table copies as select id, c, v, coalesce(c, d) as e, c::text as t from codes;`;

let db: Database;
let postgres: Postgres;
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 1 }), Postgres.open()]);
  await Promise.all([db.query(SETUP), postgres.run(SETUP)]);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

const rowsOf = async (sql: string, parameters?: unknown[]) => (await db.query(sql, parameters)).arrays();
const agrees = async (sql: string) => expect(await rowsOf(sql)).toEqual(await postgres.arrays(sql));
const failsAlike = async (sql: string) => {
  const expected = await postgres.run(sql).catch((error) => error.code);
  expect(expected).toMatch(/^\w{5}$/);
  await expect(db.query(sql)).rejects.toMatchObject({ sqlState: expected });
};

describe('VARCHAR(n) and CHAR(n)', () => {
  test.each([
    'c, d, v',
    "c = 'NE', c = 'NE   ', c = d, c = v, c = t, v = t, v = 'NE', c < 'NE ', c > d, c >= v, t > c, c is distinct from 'NE '",
    "c in ('NE ', 'x'), c in (d, 'x'), v in ('NE', 'x'), v in ('NE '::char(3), 'x'), t in ('NE '::char(3), 'y'), c between 'NE ' and d",
    "c = any (array['NE ', 'x']), c = any ('{\"NE \",x}'), v <> all (array['NE'::char(3), 'x']), c < all (array['NE ']), c in (select d from codes), v in (select c from codes), t in (select c from codes)",
    "length(c), octet_length(c), bit_length(c), length(v), c || '|', c || 1, c || d, upper(c), right(c, 1), reverse(c), md5(c)",
    "concat(c, '|', v), concat_ws(c, d, c), format('%s|%L', c, d), quote_literal(c), to_jsonb(c), jsonb_build_object(coalesce(c, 'k'), d)",
    "c like 'NE', c like 'NE__', c like 'NE%', c like '% %', c like '%E', c ilike 'ne  ', t like c, c ~ 'E$', c ~ ' $', c similar to 'NE *'",
    "regexp_like(c, 'E$'), regexp_replace(c, '$', '|'), starts_with(c, 'NE '), position(' ' in c), replace(c, ' ', '_'), c::bytea",
    'c::text, c::varchar, c::varchar(1), c::char, c::char(6), d::char(2), v::char(2), t::varchar(2), t::bpchar, v::bpchar::text',
    "12345::varchar(3), true::char(2), 'abc'::char(5), 'abcdef'::varchar(3), varchar(2) 'é😀x', id::char(3), c::text::bpchar, v::char(9)::varchar(7)",
    "coalesce(c, 'none'), coalesce(c, d), coalesce(c, t), coalesce(t, c), coalesce(v, c), coalesce(c, c), coalesce(c, d) = 'NE', coalesce(c, d) || '|'",
    "case when id < 3 then c else t end, case when id < 3 then t else c end, case when id < 3 then c end, case c when 'NE ' then 1 end",
    "nullif(c, 'NE '), nullif(c, t), nullif(v, c), nullif(v, 'NE'), greatest(c, 'A'), least(d, 'O '), greatest(t, c), greatest(c, null)",
    'pg_typeof(c)::text, pg_typeof(v)::text, pg_typeof(c || v)::text, pg_typeof(coalesce(v, t))::text, pg_typeof(nullif(v, v))::text',
    "lag(c) over (order by id), lag(c, 1, 'first') over (order by id), rank() over (order by c), count(*) over (partition by coalesce(c, d)), max(d) over ()",
    "(array[c, d])[1], array_to_string(array[c, d], '|'), to_jsonb(codes), (select d from codes o where o.d = codes.c order by id limit 1)",
  ])('%s', (items) => agrees(`select ${items} from codes order by id`));

  test.each([
    'select c, count(*) from codes group by c order by c',
    'select distinct c from codes order by c desc',
    'select c, count(*) from codes group by rollup (c) order by 1, 2',
    'select count(distinct c), count(distinct v::bpchar), min(c), max(d), max(v), max(coalesce(d, c)), mode() within group (order by c) from codes',
    "select string_agg(c, '|' order by id), jsonb_agg(c order by id), array_to_string(array_agg(c order by id), '|'), (array_agg(c order by id))[1] from codes",
    'select a.id, b.id from codes a join codes b on a.c = b.d order by 1, 2',
    'select c from codes join (select d as c from codes) o using (c) order by id',
    'select c from codes union all select d from codes where id = 5 order by 1',
    'select x::text from (select c as x from codes union select d from codes) u order by 1',
    'select c from codes intersect select d from codes order by 1',
    'select c from codes except all select d from codes where id > 2 order by 1',
    'select t from codes except select c from codes order by 1',
    "select * from (values ('a'::char(2)), ('b'::char(3)), ('c')) v",
    'select * from copies order by id',
    'select count(distinct e) from copies',
    "with recursive r(x) as (select 'a'::varchar union all select (x || 'b')::varchar(3) from r where x <> 'abb') select * from r",
    `select column_name::text, data_type::text, character_maximum_length::int, collation_name::text from information_schema.columns
     where table_name in ('codes', 'copies', 'names', 'sorted_names') order by table_name, ordinal_position`,
  ])('%s', agrees);

  test.each([
    "insert into codes (c) values ('abcde')",
    "insert into codes (v) values ('abcde x')",
    'insert into codes (v) values (123456)',
    "insert into codes (c) select t || 'xx' from codes",
    'update codes set c = v',
    "update codes set v = v || 'x'",
    "select 'a'::varchar(0)",
  ])('%s fails', failsAlike);

  test('an update cuts only spaces, and a parameter is compared as a CHAR', async () => {
    const update = "update copies set c = t || '     ', v = c || '      ' where id < 5";
    await Promise.all([db.query(update), postgres.run(update)]);
    await agrees('select * from copies order by id');
    expect(await rowsOf('select count(*) from codes where c = $1', ['NE     '])).toEqual([[2]]);
  });

  test('a CHAR(n) column meets a constant as it is stored', async () => {
    const plan = (
      await rowsOf("explain select id from codes where c = 'NE ' and d in ('a', 'b') and d like '%E%'")
    ).join();
    expect(plan).toContain("c = 'NE'");
    expect(plan).not.toMatch(/rtrim|rpad|::/);
  });

  test('results name their types', async () => {
    const { columns } = await db.query('select c, v, c::text, v::varchar, coalesce(c, d), v::varchar(9) from codes');
    expect(columns.map(({ type }) => type)).toEqual([
      'CHAR(4)',
      'VARCHAR(5)',
      'TEXT',
      'VARCHAR',
      'BPCHAR',
      'VARCHAR(9)',
    ]);
  });

  test('a load keeps to the lengths', async () => {
    const schema = { c: 'char(3)', v: 'varchar(2)' };
    await db.load(
      'loaded',
      [
        { c: 'a  ', v: 'éé  ' },
        { c: 'a', v: null },
      ],
      { schema },
    );
    expect(await rowsOf("select c, v from loaded where c = 'a'")).toEqual([
      ['a  ', 'éé'],
      ['a  ', null],
    ]);
    const tooLong = { code: 'DATA', sqlState: '22001', message: expect.stringContaining('column "v"') };
    await expect(db.load('loaded', [{ c: 'b', v: 'abc' }], { mode: 'append' })).rejects.toMatchObject(tooLong);
    await expect(db.load('other', [{ c: 'b', v: 123 }], { schema })).rejects.toMatchObject(tooLong);
    expect(await rowsOf('select count(*) from loaded')).toEqual([[2]]);
  });
});

describe('COLLATE', () => {
  test.each([
    'select n from names order by n, id',
    'select c from names order by c desc, id limit 7',
    'select p from names order by p collate "unicode" limit 5 offset 1',
    'select n from names order by n collate "C"',
    'select p from sorted_names order by p',
    `select n || p from names order by 1`,
    'select distinct n from names order by n',
    "select x from names, string_to_table(n, 'a') x order by x",
    "select (regexp_match(n, '.'))[1] from names order by 1",
    "select array_to_string(array_agg(n), '') from names group by id order by 1",
    'select distinct on (n) n, id from names order by n, id desc',
    'select p from names group by p order by p collate "und-x-icu"',
    'select p collate "und-x-icu" from names group by 1 order by 1',
    'select p from names union select n from names order by 1',
    'select n from names order by n fetch first 6 rows with ties',
    `select n < 'b', p < 'b', n >= p, n between 'a' and 'f', p > 'e' collate "unicode", n < b collate "C", n = p, c <= 'Fern ', (n, id) < ('amber', 9) from names order by id`,
    `select id from names where n > 'e' and n <= 'Straße' and p < 'f' order by id`,
    `select id from sorted_names where p > 'Z' or p in ('amber', 'Fern') order by id`,
    'select a.id, count(*) from names a join names b on a.n < b.n group by 1 order by 1',
    'select id from names where n >= all (select p from names where id < 7) order by id',
    'select min(n), max(n), min(n collate "C"), max(c), max(coalesce(c, \'x\')), max(p collate "unicode") > \'Z\', min(distinct n) from names',
    'select id % 3, max(n), min(c) filter (where id > 3) from names where id < 9 group by rollup (1) order by 2, 1',
    `select greatest(n, 'f'), least(p collate "unicode", 'B', null), greatest(p, 'f'), least(c, 'f') from names order by id`,
    'select rank() over (order by n), max(n) over (order by id rows 2 preceding), count(*) over (partition by n order by c) from names order by id',
    `select string_agg(n, ',' order by n), string_agg(distinct n, ','), percentile_disc(0.3) within group (order by n), mode() within group (order by n) from names`,
    'select upper(n), lower(n), upper(b), lower(b), initcap(b), upper(p), initcap(p) from names order by id',
    'select upper(p collate pg_c_utf8), lower(p collate pg_c_utf8), initcap(p collate pg_c_utf8), upper(p collate pg_unicode_fast), initcap(p collate pg_unicode_fast) from names order by id',
    String.raw`select n ilike 'É%', b ilike 'é%', n ilike '%ος', b ~ '^\w', b ~* 'éc', regexp_replace(b, '\W', '', 'g'), n ~ '^\w' from names order by id`,
    `select '10' collate "unicode" < '9', 'a' collate "unicode" < 'B', 'a' < 'B', upper('a' collate "unicode") < 'b', null collate "C"`,
  ])('%s', agrees);

  test.each([
    `select 'a' collate "klingon"`,
    `select 'a' collate "xx-x-icu"`,
    `create table bad (t text collate "de-XX-x-icu")`,
    `select 'a' collate "C" < 'b' collate "unicode"`,
    'select n < b from names',
    'select upper(n || b) from names',
  ])('%s fails', failsAlike);

  // PGlite has no data for these languages, so what a dictionary of each says is written out.
  test.each([
    ['de', 'a ä Ä ab o ö z'],
    ['sv-SE', 'a ab o z å ä ö'],
    ['da', 'ab b z æ å aa'],
    ['cs', 'c cz d h ch i'],
    ['es', 'n nz ñ o'],
  ])('orders words as %s does', async (locale, words) => {
    const sorted = await rowsOf(`select w from unnest($1) w order by w collate "${locale}-x-icu"`, [
      words.split(' ').reverse(),
    ]);
    expect(sorted.join(' ')).toBe(words);
  });

  test('changes case by the locale', async () => {
    expect(await rowsOf(`select upper('i' collate "tr-x-icu"), lower('I' collate "tr-x-icu")`)).toEqual([['İ', 'ı']]);
    expect(await rowsOf(`select initcap('o''NEIL ßa-ǆa' collate "und-x-icu")`)).toEqual([["O'neil Ssa-ǅa"]]);
  });

  test('sorts random texts as Intl.Collator does, with ties in the order of their bytes', async () => {
    const random = new Random('collation');
    const pieces = [..."aAbcChHsSzZdly19 -'_éäåÅßæıİйиЖωά日😀\u0301\u200b\t", 'aa', 'ch', 'dzs', 'll', 'a'.repeat(15)];
    const texts = random.several(6000, 6000, () => random.several(0, 6, () => random.pick(pieces)).join(''));
    await db.load(
      'words',
      texts.map((w) => ({ w })),
      { schema: { w: 'text' } },
    );
    for (const locale of (process.env.QUOIN_LOCALES ?? 'en da cs hu ru th').split(' ')) {
      const { compare } = new Intl.Collator(locale);
      const expected = texts.toSorted((a, b) => compare(a, b) || Buffer.compare(Buffer.from(a), Buffer.from(b)));
      const key = `w collate "${locale}-x-icu"`;
      expect((await rowsOf(`select w from words order by ${key}`)).flat(), locale).toEqual(expected);
      expect((await rowsOf(`select w from words order by ${key} desc limit 9`)).flat()).toEqual(
        expected.slice(-9).reverse(),
      );
      const below = await rowsOf(`select count(*) from words where ${key} < $1`, [expected[2500]]);
      expect(below).toEqual([[expected.indexOf(expected[2500])]]);
    }
  });
});
