import * as duckdb from '@duckdb/node-api';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatValue } from '../../core/types/format-value.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { NUMERIC, type SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { LoadOptions, LoadSource } from '../../dist/api/index.js';
import { useLoader } from '../load/support.ts';
import { Duck, quoteText } from '../support/duckdb.ts';
import { type Column, tables } from './tables.ts';

const loader = useLoader();
let duck: Duck;
beforeAll(async () => {
  duck = await Duck.open();
});
afterAll(() => duck.close());

const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const textOf = (value: Value, type: SqlType): string | null => (value === null ? null : formatValue(value, type));
const textsOf = ({ values, kind }: Column): (string | null)[] => values.map((value) => textOf(value, kind.type));

/**
 * Arrow and Parquet have one scale for a column, so a NUMERIC keeps its value but maybe not its last zeros. A CHAR's
 * trailing spaces are written, but do not count.
 */
function unpadded({ kind }: Column, texts: readonly unknown[]): readonly unknown[] {
  const padding = kind.type === NUMERIC ? /(?<=\.\d*[1-9])0+$|\.0+$/ : kind.name.startsWith('CHAR') ? / +$/ : undefined;
  return padding ? texts.map((text) => text && String(text).replace(padding, '')) : texts;
}

function forAnyTable(check: (columns: readonly Column[]) => Promise<void>): Promise<void> {
  const property = fc.asyncProperty(tables, async (columns) => {
    const definitions = columns.map(
      ({ name, kind, notNull }) => `${quoteName(name)} ${kind.name} ${notNull ? 'not null' : ''}`,
    );
    const casts = columns.map(({ kind }, index) => `c${index}::${kind.name}`);
    await loader.db.load('texts', Object.fromEntries(columns.map((column, index) => [`c${index}`, textsOf(column)])), {
      schema: Object.fromEntries(columns.map((_, index) => [`c${index}`, 'text'])),
    });
    await loader.db.query(`drop table if exists original; create table original (${definitions.join()});
      insert into original select ${casts.join()} from texts`);
    await check(columns);
  });
  const [seed, numRuns] = [process.env.SEED ?? 6, process.env.RUNS ?? 25].map(Number);
  return fc.assert(property, { seed, numRuns, endOnFailure: true });
}

async function saved(extension: string): Promise<string> {
  const path = loader.file(`table.${extension}`);
  await loader.db.save(path, 'select * from original');
  return path;
}

/** A source's columns as Quoin loads them, and the text of each. */
async function loaded(source: LoadSource, options?: LoadOptions) {
  await loader.db.query('drop table if exists copy');
  await loader.db.load('copy', source, options);
  const columns = (await loader.db.schema()).find(({ name }) => name === 'copy')?.columns ?? [];
  const casts = columns.map(({ name }) => `${quoteName(name)}::text`);
  const rows = (await loader.db.query(`select ${casts.join()} from copy`)).arrays();
  return { columns, texts: columns.map((_, index) => rows.map((row) => row[index])) };
}

test('any table is unchanged by Parquet and Arrow', () =>
  forAnyTable(async (columns) => {
    const result = await loader.db.query('select * from original');
    const files = [await saved('parquet'), await saved('arrow'), await saved('arrows')];
    for (const source of [...files, await result.toArrow(), await result.toIPC()]) {
      const isFile = typeof source === 'string';
      const copy = await loaded(source);
      expect(copy.columns).toEqual(
        columns.map(({ name, kind, notNull }) => ({ name, type: kind.name, notNull: notNull && isFile })),
      );
      expect(columns.map((column, index) => unpadded(column, copy.texts[index]))).toEqual(
        columns.map((column) => unpadded(column, textsOf(column))),
      );
    }
  }));

test('any table is unchanged by CSV and JSON, given its types', () =>
  forAnyTable(async (columns) => {
    const schema = Object.fromEntries(columns.map(({ name, kind }) => [name, kind.name]));
    for (const extension of ['csv', 'tsv.gz', 'json', 'jsonl']) {
      // JSON has one null for both SQL's and its own.
      const isLost = ({ kind }: Column, text: unknown) =>
        extension.startsWith('json') && kind.name === 'JSONB' && text === 'null';
      expect(
        (await loaded(await saved(extension), { schema, csv: { strict: true, unescapeFormulas: true } })).texts,
        extension,
      ).toEqual(columns.map((column) => textsOf(column).map((text) => (isLost(column, text) ? null : text))));
    }
  }));

/** Whether a text reads as the value, in the value's own type. */
function spells(text: unknown, value: Value, column: Column): boolean {
  if (text === null || value === null) return text === value || (column.kind.name === 'JSONB' && value === 'null');
  const { type } = column.kind;
  // A column of whole numbers is BIGINT, which has one zero.
  if (Object.is(value, -0) && Number(text) === 0) return true;
  // A column of JSON strings alone is TEXT.
  if (type.kind === 'jsonb' && text === JSON.parse(String(value))) return true;
  const [found, expected] = unpadded(column, [textOf(parseValue(String(text), type), type), textOf(value, type)]);
  return found === expected;
}

test('any table keeps its text in CSV and JSON, without its types', () =>
  forAnyTable(async (columns) => {
    if (columns[0].values.length === 0) return;
    for (const extension of ['csv', 'jsonl']) {
      const copy = await loaded(await saved(extension));
      // The reader of CSV trims names, and then makes them distinct.
      const isKept = ({ name }: Column): boolean => extension !== 'csv' || name === name.trim();
      if (columns.every(isKept)) expect(copy.columns.map(({ name }) => name)).toEqual(columns.map(({ name }) => name));
      for (const [index, column] of columns.entries()) {
        const changed = column.values.flatMap((value, row) =>
          spells(copy.texts[index][row], value, column)
            ? []
            : [[textOf(value, column.kind.type), copy.texts[index][row]]],
        );
        expect(changed, `${column.kind.name} as ${copy.columns[index].type} in ${extension}`).toEqual([]);
      }
    }
  }));

/** The text of a value that DuckDB has read, as Quoin would write the same bits. */
function textFromDuck(value: duckdb.DuckDBValue, type: SqlType): string | null {
  if (value === null || typeof value === 'string') return value;
  if (value instanceof duckdb.DuckDBDecimalValue)
    return formatValue(value.value, { kind: 'decimal', precision: value.width, scale: value.scale });
  if (value instanceof duckdb.DuckDBBlobValue) return formatValue(value.bytes, type);
  if (value instanceof duckdb.DuckDBDateValue) return formatValue(BigInt(value.days), type);
  if (typeof value === 'object') return 'micros' in value ? formatValue(value.micros, type) : String(value);
  return typeof value === 'number' && (type.kind === 'real' || type.kind === 'double')
    ? formatValue(value, type)
    : String(value);
}

async function readByDuck(source: string, columns: readonly Column[]): Promise<unknown[]> {
  const rows = await duck.values(`from ${source}`);
  return columns.map((column, index) =>
    unpadded(
      column,
      rows.map((row) => textFromDuck(row[index], column.kind.type)),
    ),
  );
}

/** DuckDB has no NUMERIC, and its own spelling of bytes, intervals and years BC, so it reads those as text. */
function duckTypeOf(column: Column): string {
  const isSpelledAlike =
    !/NUMERIC|BYTEA|INTERVAL|JSONB|CHAR/.test(column.kind.name) &&
    !textsOf(column).some((text) => text?.endsWith(' BC'));
  return isSpelledAlike ? column.kind.name : 'TEXT';
}

test('DuckDB reads the same values', () =>
  forAnyTable(async (columns) => {
    // DuckDB's client for Node drops a byte order mark from the start of a text.
    const expected = (some: readonly Column[]) =>
      some.map((column) =>
        unpadded(
          column,
          textsOf(column).map((text) => text?.replace(/^\ufeff/, '') ?? null),
        ),
      );
    expect(await readByDuck(quoteText(await saved('parquet')), columns)).toEqual(expected(columns));

    const typesOf = (some: readonly Column[]) =>
      `columns = {${some.map((column, index) => `c${index}: '${duckTypeOf(column)}'`)}}`;
    const save = async (name: string, some: readonly Column[]): Promise<string> => {
      const outputs = some.map((column, index) => `${quoteName(column.name)} as c${index}`);
      await loader.db.save(loader.file(name), `select ${outputs.join()} from original`, [], { escapeFormulas: false });
      return quoteText(loader.file(name));
    };
    const dialect = "auto_detect = false, header = true, allow_quoted_nulls = false, new_line = '\\n'";
    expect(
      await readByDuck(`read_csv(${await save('duck.csv', columns)}, ${dialect}, ${typesOf(columns)})`, columns),
    ).toEqual(expected(columns));

    // Its JSON reader takes numbers through doubles and prints documents its own way, and an ISO timestamp is other text.
    const exact = columns.filter(
      (column) =>
        !/DECIMAL|NUMERIC|JSONB/.test(column.kind.name) &&
        !(column.kind.name.startsWith('TIMESTAMP') && duckTypeOf(column) === 'TEXT'),
    );
    if (exact.length === 0) return;
    const json = `read_json(${await save('duck.jsonl', exact)}, format = 'newline_delimited', ${typesOf(exact)})`;
    expect(await readByDuck(json, exact)).toEqual(expected(exact));
  }));
