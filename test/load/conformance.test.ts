import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { expectedColumn } from './arrow-json.ts';
import { useLoader } from './support.ts';

/* The test files of the Arrow and Parquet projects and of csv-spectrum, when they are beside the repository. */

const ROOT = '../shared/conformance/files';
const list = (folder: string, pattern: RegExp) =>
  existsSync(ROOT)
    ? (readdirSync(join(ROOT, folder), { recursive: true }) as string[]).filter((name) => pattern.test(name))
    : [];

describe.runIf(existsSync(ROOT))('conformance', () => {
  const loader = useLoader();
  const { load } = loader;
  let duck: Duck;
  beforeAll(async () => {
    duck = await Duck.open();
  });
  afterAll(() => duck.close());

  test.each(list('csv-spectrum/csvs', /csv$/))('%s', async (name) => {
    const expected = JSON.parse(readFileSync(join(ROOT, 'csv-spectrum/json', name.replace(/csv$/, 'json')), 'utf8'));
    const { names, rows } = await load(join(ROOT, 'csv-spectrum/csvs', name));
    expect(rows.map((row) => Object.fromEntries(row.map((value, index) => [names[index], String(value)])))).toEqual(
      expected,
    );
  });

  test.each(list('arrow', /\.(stream|arrow_file)$/))('%s', async (name) => {
    const path = join(ROOT, 'arrow', name);
    // Long integers are written as bare numbers here and there.
    const text = gunzipSync(readFileSync(path.replace(/\.\w+$/, '.json.gz'))).toString();
    const json = JSON.parse(text.replace(/("nanoseconds": )(-?\d+)/g, '$1"$2"'));
    const fields = json.schema.fields;
    // The old files' decimals fill all their bytes, whatever precision they declare.
    const oversized = fields.filter(({ type }) => type.precision > 38 || (type.precision >= 36 && /^1\.0/.test(name)));
    // The durations in seconds and milliseconds go past 64 bits of microseconds.
    if (/duration/.test(name)) oversized.push(...fields.slice(0, 2));
    await loader.db.load('t', path, { schema: Object.fromEntries(oversized.map((field) => [field.name, 'text'])) });
    const [{ columns }] = (await loader.db.tables()).filter((table) => table.name === 't');
    const casts = columns.map((column) => `"${column.name}"${/REAL|DOUBLE/.test(column.type) ? '' : '::text'}`);
    const rows = (await loader.db.query(`select ${casts.join()} from t`)).arrays();
    for (const index of fields.keys()) {
      const actual = rows.map((row) =>
        columns[index].type === 'JSONB' && row[index] !== null ? JSON.parse(row[index] as string) : row[index],
      );
      expect(actual, fields[index].name).toEqual(expectedColumn(json, index));
    }
  });

  const parquet = (name: string) => join(ROOT, 'parquet', name);
  const MISREAD_BY_DUCKDB = /int96_from_spark|byte_stream_split_extended|map_no_value/;

  test.each(list('parquet', /\.parquet$/).filter((name) => !MISREAD_BY_DUCKDB.test(name)))('%s', async (name) => {
    const { columns } = await loader.db.load('t', parquet(name));
    const quoted = columns.map((column) => `"${column.name}"`);
    const isFloat = (type: string) => type === 'REAL' || type === 'DOUBLE';
    const ours = columns.map(({ type }, index) => (isFloat(type) ? quoted[index] : `${quoted[index]}::text`));
    const theirs = columns.map(({ type }, index) => {
      if (type === 'BYTEA') return `'\\x' || lower(hex(#${index + 1}))`;
      if (type === 'TIMESTAMPTZ') return `make_timestamp(epoch_us(#${index + 1}))::text || '+00'`;
      return isFloat(type) || type === 'JSONB' ? `#${index + 1}` : `#${index + 1}::text`;
    });
    const { rows } = await duck.read(`select ${theirs.join()} from ${quoteText(parquet(name))}`);
    const expected = rows.map((row) =>
      row.map((value, index) => (columns[index].type === 'JSONB' ? asJson(value) : value)),
    );
    const actual = (await loader.db.query(`select ${ours.join()} from t`)).arrays();
    const parsed = (json: unknown) => (json === null ? null : asJson(JSON.parse(json as string)));
    expect(
      actual.map((row) => row.map((value, index) => (columns[index].type === 'JSONB' ? parsed(value) : value))),
    ).toEqual(expected);
  });

  test('byte_stream_split_extended has equal pairs of columns', async () => {
    const { rows } = await load(parquet('byte_stream_split_extended.gzip.parquet'));
    expect(rows.length).toBe(200);
    for (const row of rows)
      expect(row.filter((_, index) => index % 2)).toEqual(row.filter((_, index) => index % 2 === 0));
  });

  test('map_no_value gives its keys as a list', async () => {
    expect((await load(parquet('map_no_value.parquet'))).rows[0]).toEqual([
      '{"1": null, "2": null, "3": null}',
      '[1, 2, 3]',
      '[1, 2, 3]',
    ]);
  });

  test('int96_from_spark has a year past any Date', async () => {
    expect((await load(parquet('int96_from_spark.parquet'))).rows.flat()).toEqual([
      '2024-01-01 20:34:56.123456',
      '2024-01-01 01:00:00',
      '9999-12-31 03:00:00',
      '2024-12-30 23:00:00',
      null,
      '290000-12-30 23:00:00',
    ]);
    const result = await loader.db.query('select a from t');
    expect(() => result.rows()).toThrow(/"a" holds 290000-12-30.*exact/);
  });
});

/** Makes nested values from either engine alike. DuckDB gives a map as a list of entries, which is `[]` if empty. */
function asJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (value instanceof Date) return value.getTime();
  if (typeof value === 'string' && /^\d{4,}-\d\d-\d\dT/.test(value))
    return Date.parse(value.replace(/^(\d{5})-/, '+0$1-'));
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}`;
  if (typeof value !== 'object' || value === null) return value;
  const isMap = Array.isArray(value) && value.every((entry) => entry && Object.keys(entry).join() === 'key,value');
  if (Array.isArray(value) && !isMap) return value.map(asJson);
  const entries = isMap ? value.map((entry) => [entry.key, entry.value]) : Object.entries(value);
  return Object.fromEntries(entries.map(([key, member]) => [key, asJson(member)]));
}
