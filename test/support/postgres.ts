import { type PGlite, types } from '@electric-sql/pglite';
import { startEmptyPostgres } from './empty-postgres.ts';

type Row = readonly unknown[];

const asText = (text: string): string => text;

/** Gives values the forms of Quoin's `Result.arrays()`. */
const PARSERS = {
  [types.INT8]: Number,
  [types.NUMERIC]: Number,
  [types.FLOAT4]: (text: string) => Math.fround(Number(text)),
  [types.FLOAT8]: Number,
  [types.DATE]: asText,
  [types.TIMESTAMP]: (text: string) => new Date(`${text.replace(' ', 'T')}Z`),
};

/** An in-memory PostgreSQL, the judge of what a query means. It takes a second to start, so share one. */
export class Postgres {
  private readonly db: PGlite;

  private constructor(db: PGlite) {
    this.db = db;
  }

  static async open(): Promise<Postgres> {
    const db = await startEmptyPostgres();
    await db.exec("set time zone 'UTC'; set intervalstyle = 'iso_8601'");
    return new Postgres(db);
  }

  /** Runs one or more statements. */
  async run(sql: string): Promise<void> {
    await this.db.exec(sql);
  }

  async query(
    sql: string,
    parameters?: unknown[],
  ): Promise<{ columns: string[]; rows: unknown[][]; affectedRows?: number }> {
    const result = await this.db.query<unknown[]>(sql, parameters, { rowMode: 'array', parsers: PARSERS });
    return { columns: result.fields.map(({ name }) => name), rows: result.rows, affectedRows: result.affectedRows };
  }

  async arrays(sql: string, parameters?: unknown[]): Promise<unknown[][]> {
    return (await this.query(sql, parameters)).rows;
  }

  /** Runs one statement, and gives each value as the text that PostgreSQL sent. */
  async texts(sql: string): Promise<{ typeIds: number[]; rows: (string | null)[][]; affectedRows?: number }> {
    const parsers = Object.fromEntries(Object.keys(this.db.parsers).map((id) => [id, asText]));
    const [{ fields, rows, affectedRows }] = await this.db.exec(sql, { rowMode: 'array', parsers });
    return { typeIds: fields.map(({ dataTypeID }) => dataTypeID), rows: rows as (string | null)[][], affectedRows };
  }

  close(): Promise<void> {
    return this.db.close();
  }
}

const RELATIVE_TOLERANCE = 1e-9;

function textOf(value: unknown): string {
  if (value instanceof Uint8Array) return `bytes ${value.join()}`;
  return typeof value === 'number' ? String(value) : JSON.stringify(value);
}

function sameValue(a: unknown, b: unknown): boolean {
  if (textOf(a) === textOf(b)) return true;
  if (typeof a !== 'number' || typeof b !== 'number' || !Number.isFinite(a + b)) return false;
  if (Number.isSafeInteger(a) && Number.isSafeInteger(b)) return false;
  return Math.abs(a - b) <= RELATIVE_TOLERANCE * Math.max(1, Math.abs(a));
}

function sameRow(a: Row, b: Row): boolean {
  return a.length === b.length && a.every((value, column) => sameValue(value, b[column]));
}

function describe(row: Row): string {
  return `(${row.map(textOf).join(', ')})`;
}

/** Says how the rows differ, if they do. Floats may be slightly off, and the order counts only if `ordered`. */
export function rowDifference(expected: readonly Row[], actual: readonly Row[], ordered = false): string | undefined {
  if (expected.length !== actual.length) return `${actual.length} rows instead of ${expected.length}`;
  if (ordered) {
    const wrong = expected.findIndex((row, index) => !sameRow(row, actual[index]));
    return wrong < 0 ? undefined : `row ${wrong + 1} is ${describe(actual[wrong])}, not ${describe(expected[wrong])}`;
  }
  const unmatched = new Map<string, Row[]>();
  for (const row of actual) {
    const key = describe(row);
    if (!unmatched.get(key)?.push(row)) unmatched.set(key, [row]);
  }
  const inexact = expected.filter((row) => !unmatched.get(describe(row))?.pop());
  const candidates = [...unmatched.values()].flat();
  for (const row of inexact) {
    const match = candidates.findIndex((candidate) => sameRow(row, candidate));
    if (match < 0) return `${describe(row)} is missing, and ${describe(candidates[0])} is not expected`;
    candidates.splice(match, 1);
  }
  return undefined;
}
