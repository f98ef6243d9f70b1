import { existsSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const { load } = loader;
let duck: Duck;
beforeAll(async () => {
  duck = await Duck.open();
});
afterAll(() => duck.close());

async function writtenByDuck(query: string, options = ''): Promise<string> {
  const path = loader.file('duck.parquet');
  await duck.run(`copy (${query}) to ${quoteText(path)} (format parquet ${options})`);
  return path;
}

/** The option by which a file carries an Arrow schema, as those of pyarrow do. */
function arrowSchemaOption(...fields: arrow.Field[]): string {
  const message = arrow.tableToIPC(new arrow.Table(new arrow.Schema(fields)), 'stream');
  return `, kv_metadata {'ARROW:schema': '${Buffer.from(message).toString('base64')}'}`;
}

describe("Arrow's schema in a Parquet file", () => {
  const json = new Map([['ARROW:extension:name', 'arrow.json']]);
  const waits = new arrow.List(new arrow.Field('item', new arrow.DurationSecond()));

  test.each([
    [new arrow.DurationSecond(), '90::bigint', 'INTERVAL', '00:01:30'],
    [new arrow.DurationMillisecond(), '-1500::bigint', 'INTERVAL', '-00:00:01.5'],
    [new arrow.DurationNanosecond(), '90000000000000', 'INTERVAL', '25:00:00'],
    [new arrow.Dictionary(new arrow.DurationSecond(), new arrow.Int8()), '1::bigint', 'INTERVAL', '00:00:01'],
    [new arrow.TimestampSecond(), '86401::bigint', 'TIMESTAMP', '1970-01-02 00:00:01'],
    [new arrow.TimestampSecond('UTC'), '1::bigint', 'TIMESTAMPTZ', '1970-01-01 00:00:01+00'],
    [new arrow.TimeSecond(), '3661', 'TIME', '01:01:01'],
    [new arrow.DateMillisecond(), '86400000::bigint', 'DATE', '1970-01-02'],
    [waits, '[60::bigint, null]', 'JSONB', '["00:01:00", null]'],
    [new arrow.Int64(), '90::bigint', 'BIGINT', '90'],
  ])('makes %s of bare integers', async (type, value, sqlType, text) => {
    const option = arrowSchemaOption(new arrow.Field('other', new arrow.DurationSecond()), new arrow.Field('v', type));
    const { types } = await load(await writtenByDuck(`from (values (${value}), (null)) t(v)`, option));
    expect(types).toEqual([sqlType]);
    expect((await loader.db.query('select v::text from t')).arrays()).toEqual([[text], [null]]);
  });

  test('makes JSONB of text with its extension type', async () => {
    const option = arrowSchemaOption(new arrow.Field('v', new arrow.Utf8(), true, json));
    expect(await load(await writtenByDuck(`select '{"a":1}' as v`, option))).toMatchObject({
      types: ['JSONB'],
      rows: [['{"a": 1}']],
    });
  });

  test('is refused if it is damaged', async () => {
    const path = await writtenByDuck('select 1', `, kv_metadata {'ARROW:schema': '/////wgAAAD/////'}`);
    await expect(load(path)).rejects.toMatchObject(failure('INPUT', /duck\.parquet.*ARROW:schema/));
  });
});

describe('VARIANT', () => {
  const { document } = fc.letrec((tie) => ({
    document: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.integer(), fc.boolean(), fc.constantFrom(null, 1.5, '', 'é"\n', 'long '.repeat(20))),
      fc.array(tie('document'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'ç', 'long key'), tie('document'), { noNullPrototype: true }),
    ),
  }));

  test.each([
    '',
    ", shredding {v: 'BIGINT'}",
    ", shredding {v: 'VARCHAR[]'}",
    ", shredding {v: 'STRUCT(a BIGINT, b STRUCT(a BOOLEAN, b VARCHAR)[])'}",
  ])('gives the documents that DuckDB wrote%s', async (options) => {
    const wide = Object.fromEntries(Array.from({ length: 300 }, (_, key) => [`k${key}`, key]));
    const documents = [...fc.sample(document, { seed: 3, numRuns: 400 }), wide, Object.values(wide)];
    const rows = documents.map((value) => `(${quoteText(JSON.stringify(value))})`);
    await load(await writtenByDuck(`select j::json::variant as v from (values ${rows.join()}) t(j)`, options));
    expect((await loader.db.query('select v from t')).arrays().flat()).toEqual(documents);
  });

  test('keeps every digit, and spells other types as JSON strings', async () => {
    const members = `a: 9007199254740993, b: 12345678901234567890.125, c: -1.50, d: date '2024-02-29', e: time '01:02:03',
      f: timestamp '2024-02-29 01:02:03.5', g: '\\xAA'::blob, h: 0.1::float, i: -7::tinyint, j: 300::smallint,
      k: '00000000-0000-0000-0000-00000000000a'::uuid, l: timestamp_ns '2024-02-29 01:02:03.000001'`;
    const expected =
      '{"a": 9007199254740993, "b": 12345678901234567890.125, "c": -1.50, "d": "2024-02-29", "e": "01:02:03", ' +
      '"f": "2024-02-29T01:02:03.5", "g": "\\\\xaa", "h": 0.1, "i": -7, "j": 300, ' +
      '"k": "00000000-0000-0000-0000-00000000000a", "l": "2024-02-29T01:02:03.000001"}';
    for (const options of ['', ", shredding {v: 'BOOLEAN'}"]) {
      expect((await load(await writtenByDuck(`select {${members}}::variant as v`, options))).rows).toEqual([
        [expected],
      ]);
    }
  });
});

test.each(['date', 'timestamp', 'timestamptz', 'timestamp_s', 'timestamp_ms', 'timestamp_ns'])(
  'an infinite %s stays infinite',
  async (type) => {
    await load(
      await writtenByDuck(
        `select v::${type} as v from (values ('infinity'), ('2024-02-29'), (null), ('-infinity')) t(v)`,
      ),
    );
    const texts = (await loader.db.query('select left(v::text, 10) from t')).arrays().flat();
    expect(texts).toEqual(['infinity', '2024-02-29', null, '-infinity']);
  },
);

test.each(['parquet', 'arrow', 'arrows'])('NOT NULL comes back from a saved .%s file', async (extension) => {
  const { db } = loader;
  const path = loader.file(`kept.${extension}`);
  await db.query('drop table if exists kept, back; create table kept (a integer not null, b integer)');
  for (const change of ['select 1', 'insert into kept values (1, 2)']) {
    await db.query(`${change}; drop table if exists back`);
    await db.save(path, 'select * from kept');
    await db.load('back', path);
    await db.query('insert into back values (1, null)');
    await expect(db.query('insert into back values (null, 1)')).rejects.toMatchObject(failure('DATA', /"a".*NOT NULL/));
  }
});

test("another writer's required column may get NULLs", async () => {
  await duck.run('create table required (a integer not null); insert into required values (1)');
  await load(await writtenByDuck('from required'));
  expect((await load([{ a: null }], { mode: 'append' })).rows).toEqual([[1], [null]]);
});

const CASES = '../shared/cases/files';

describe.runIf(existsSync(CASES))('files from other writers', () => {
  test.each([
    ['durations', 'select extract(epoch from wait)::integer from t limit 1', 90],
    ['variant', 'select v::text from t', '{"a": 1, "b": "x"}'],
    ['far-references', 'select sum(c)::text from t', '4341004117105484'],
  ])('%s.parquet', async (name, sql, value) => {
    await loader.db.load('t', `${CASES}/${name}.parquet`);
    expect((await loader.db.query(sql)).arrays()).toEqual([[value]]);
  });

  test('a page that does not match its checksum is refused', async () => {
    await expect(load(`${CASES}/bad-checksum.parquet`)).rejects.toMatchObject(
      failure('INPUT', /bad-checksum\.parquet.*checksum/),
    );
  });
});
