import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { codeOf, runScript, scalar, useDatabase } from '../api/support.ts';
import { folderWith } from '../cli/command.ts';
import { outcomesOf, randomPathQuery } from '../fuzz/paths/queries.ts';
import { Random } from '../fuzz/random.ts';
import { Postgres } from '../support/postgres.ts';

const SETUP = `create table docs (id int, doc jsonb, path jsonpath, written text);
  insert into docs values (1, '{"a": [{"n": 1, "t": ["x", "y"]}, {"n": 2.50}]}', '$.a[*].n', '$.a.size()'),
    (2, '{"a": []}', 'strict $.b', '$['), (3, null, '$', null), (4, '{"a": {"n": "x"}}', null, '$.a.n')`;

const TEXTS = [
  ...String.raw`$.a.** {2 to last}.B ; LAX $ [ 1 , 2 TO Last ] ; -+-1 ; -$.a ; 1+2*3-(4-5) ; (1).abs() ; 1.e1 ; .5e-2 ; 0x1_F ; 0b11 ; 1_000.0_1
    $."a\tb\u00e9\u{1F600}\x41\ud83d\ude00\q" ; $.a\u0062 ; $"x y".null.last.type ; $ /* why */ ? (!(@ <> null) || exists(@.a) && (@ > 1) is unknown)
    $ ? (@ like_regex "a" flag "qxsii") ; $ like_regex "a" ; $ starts with $p ; $.decimal(+4,-1).time(2).datetime("HH24") ; ($.a).b ; "a".type()
    $.**{last} ; $.**{last to 1} ; -0.0 ; $ ? (@ like_regex "(") ; $ ? (@ like_regex "a" flag "x") ; $ ? (@ like_regex "a" flag "z")
    @ ; last ; $[last ? (@ > last)] ; 00 ; 1a ; 1.type() ; 1e ; 1__0 ; 0x ; $. ; $.a b ; "a ; "\u0000" ; "\ud83d" ; "\u12" ; TRUE ; strict ; $ ? (@)
    1 < 2 < 3 ; !$ ; $.nope() ; $.abs(1) ; $.time(-1) ; $.decimal(1,2,3) ; $[] ; $ /* ; 1e1000000 ; $.**{9999999999}`.split(
    / ; |\n +/,
  ),
  '',
  ' ',
];

const QUERIES = [
  ...TEXTS.map((text) => `select '${text}'::jsonpath::text`),
  `select id::text, item::text from docs, jsonb_path_query(doc, path, silent => true) item order by 1, 2`,
  `select jsonb_path_query(doc, '$.a.n')::text, id::text from docs order by 2, 1`,
  `select n::text, item::text from jsonb_path_query('[3, 4]', '$[*]') with ordinality t(item, n)`,
  `select jsonb_path_query_array(path => '$x', target => '1', vars => '{"x": 2}')::text`,
  `select jsonb_path_exists('1', '$', '[]')::text`,
  `select jsonb_path_exists('1', '$', silent => null)::text`,
  `select (doc @? '$x')::text from docs where id = 1`,
  `select jsonb_path_query_first(doc, written::jsonpath)::text from docs where id <> 2 order by id`,
  `select written::jsonpath::text from docs`,
  `select (path = path)::text from docs`,
  `select to_jsonb(path)::text, pg_typeof(path)::text, concat(path, '') from docs order by id`,
  `select jsonb_path_query('[1e60, 7]', '$[0] / $[1] + 1e-50')::text`,
  `select jsonb_path_query('1e100000', '$ * $')::text`,
  `select jsonb_path_query('[{"a": 1e300, "é": "é"}, 0.00001234, {"b": {"c": null}}, 10000, {"d": []}]', 'strict $.** ? (@.type() == "object").keyvalue().id')::text`,
  `select json_value(doc, '$.a[0].n' returning int default -1 on empty default -2 on error)::text from docs order by id`,
  `select json_value(doc::text, written)::text, json_query(doc::json, path with wrapper)::text from docs where id <> 2 order by id`,
  `select json_value('1', '$a + $"A"' passing 1 as A, 2 as "A"), json_value('1', '$t' passing timestamptz '2024-01-01 10:00+02' as t)`,
  `select json_value(doc, '$' default id on error) from docs`,
  `select json_value('1', '$' empty array on error)`,
  `select json_query('1', '$' with wrapper omit quotes)::text`,
  `select json_query('[1, null]', '$' returning int[])::text, json_query('"{1}"', '$' returning int[] omit quotes)::text`,
  `select id::text, t.n::text, t.i::text, tag from docs left join json_table(doc, '$.a[*]' as items
    columns (nested '$.t[*]' columns (tag text path '$'), i for ordinality, N numeric)) t on true order by 1, 3, 4`,
  `select * from json_table('{"a": "x", "b": ["y"]}', '$' columns (nested '$.b[*]' columns (b text path '$'), a text)) t(first)`,
  `select * from json_table('{"aB": "1", "ab": "2"}', '$' columns (aB text, "aB" text)) t(x, y)`,
  `select json_query('null', '$' returning text), json_query('1', '$.a' returning int[] empty array on empty)::text`,
  `select jsonb_path_query('["12:00:00+5:3", "12:00:00Japan"]', '$[*].datetime()', silent => true)::text`,
  `select jsonb_path_query('"12:00:00.126"', '$.datetime("HH24:MI:SS.FF2")')::text`,
  `select (jsonb '{"a": "x"}' @@ '1 < $.**.a.abs()')::text`,
  `select max(path)::text from docs`,
  `select greatest(path, path)::text from docs`,
  `select * from json_table('1', '$' as a columns (a text))`,
];

describe('SQL/JSON paths', () => {
  const the = useDatabase({ workers: 1 }, (db) => db.query(SETUP));
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await Postgres.open();
    await postgres.run(SETUP);
  });
  afterAll(() => postgres.close());

  test.each(QUERIES)('agree with PostgreSQL on %s', async (query) => {
    const [actual, expected] = await outcomesOf(the.db, postgres, query);
    expect(actual).toBe(expected);
  });

  test('agree with PostgreSQL when made at random', async () => {
    for (let number = 0; number < 150; number++) {
      const query = randomPathQuery(new Random(`paths test ${number}`));
      const [actual, expected] = await outcomesOf(the.db, postgres, query);
      expect(actual, query).toBe(expected);
    }
  });

  test.each([
    '1 + ($[0] * 2).abs()',
    '(!($[0] > 0)).type()',
    '(exists ($)).type()',
    '-(-$[0]).abs()',
    '(1 == 1).type() == "boolean"',
  ])('keep their meaning as text: %s', async (path) => {
    const query = (cast: string) => `select jsonb_path_query('[-3]', '${path}'${cast})::text`;
    expect((await the.db.query(query('::jsonpath::text::jsonpath'))).arrays()).toEqual(
      await postgres.arrays(query('')),
    );
  });

  test('show where they are malformed', async () => {
    await expect(the.db.query(`select doc @? '$.é ? (@ = 1)' from docs`)).rejects.toMatchObject({
      code: 'SYNTAX',
      position: 15,
      message: expect.stringContaining('at character 10, "= 1)": expected a comparison'),
    });
  });

  test('may be parameters, and so may their variables', async () => {
    const text = 'select jsonb_path_query_array(doc, $1, $2) from docs where id = 1';
    expect(await scalar(the.db, text, ['$.a.n ? (@ > $min)', '{"min": 1}'])).toEqual([2.5]);
    expect(await scalar(the.db, text, ['$.a.t[*] ? (@ like_regex "x")', '{}'])).toEqual(['x']);
    expect(await codeOf(the.db.query(text, ['$.', '{}']))).toBe('SYNTAX');
  });

  test.each([
    `${'('.repeat(100_000)}1`,
    `$${'.a'.repeat(501)}`,
    `1${' + 1'.repeat(100_000)}`,
    `$[${new Array(20).fill('1e100000')}]`,
    `"${'a'.repeat(2 ** 20)}"`,
  ])('have limits: %#', async (path) => {
    expect(await codeOf(the.db.query('select $1::jsonpath', [path]))).toBe('LIMIT');
  });

  test('reach their limits of depth', async () => {
    const document = `${'['.repeat(1000)}1${']'.repeat(1000)}`;
    const query = 'select jsonb_path_query_first($1, $2)';
    expect(await scalar(the.db, query, [document, `strict $.**{501}${'[0]'.repeat(499)}`])).toBe(1);
    expect(await scalar(the.db, query, ['1', `${'1 + ('.repeat(499)}1${')'.repeat(499)}`])).toBe(500);
  });

  test('that would never end hold up no other query', async () => {
    const stop = new AbortController();
    const endless = `select '[1]'::jsonb @? '$${'[0,0]'.repeat(60)} ? (@ > 1)'`;
    const stuck = codeOf(the.db.query(endless, [], { signal: stop.signal }));
    expect(await scalar(the.db, 'select count(*) from docs')).toBe(4);
    stop.abort();
    expect(await stuck).toBe('CANCELLED');
  });

  test('that give too much fail alone', async () => {
    const printed = await runScript(
      `const db = await Database.open({ workers: 1 });
      console.log(await db.query("select jsonb_path_query_array('[1]', '$${'[0,0]'.repeat(60)}')").catch((error) => error.code));`,
      ['--max-old-space-size=128'],
    );
    expect(printed).toBe('LIMIT');
  });

  const folder = folderWith({});

  test.each(['parquet', 'arrow', 'csv', 'jsonl'])('are saved as %s, and loaded', async (extension) => {
    const file = join(folder, `paths.${extension}`);
    await the.db.save(file, `select id, path from docs`);
    await the.db.load('loaded', file, /csv|jsonl/.test(extension) ? { schema: { path: 'jsonpath' } } : {});
    const [loaded, saved] = await Promise.all(
      ['loaded', 'docs'].map((table) => the.db.query(`select path from ${table} order by id`)),
    );
    expect([loaded.columns, loaded.arrays()]).toEqual([saved.columns, saved.arrays()]);
  });

  test('are checked when loaded, and stored', async () => {
    await the.db.load('fresh', [{ path: '$.a' }], { schema: { path: 'jsonpath' } });
    await expect(the.db.load('fresh', [{ path: '$.' }], { mode: 'append' })).rejects.toThrow(/goes wrong at its end/);
    await the.db.backup(join(folder, 'stored'));
    const db = await Database.open({ path: join(folder, 'stored'), workers: 0 });
    expect((await db.query(`select path, jsonb '{"a": 1}' @? path from fresh`)).arrays()).toEqual([['$."a"', true]]);
    await db.close();
  });
});
