/** Runs a file of PostgreSQL's regression tests on PostgreSQL and on Quoin, and compares them statement by statement. */

import { loadModule, scanSync } from 'libpg-query';
import { formatValue } from '../../core/types/format-value.ts';
import { formatArray } from '../../core/types/parse-array.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { DOUBLE, INTERVAL, REAL } from '../../core/types/sql-type.ts';
import { type Database, QuoinError, type Result, type Transaction } from '../../dist/api/index.js';
import type { Postgres } from '../support/postgres.ts';

type TextRow = readonly (string | null)[];

export interface Tally {
  /** How many statements gave the same rows in both. */
  agreed: number;
  /** Those of them that are queries. */
  agreedQueries: number;
  failedInBoth: number;
  /** The statements that only PostgreSQL ran, each with Quoin's error. */
  readonly refused: string[];
  readonly differences: string[];
}

/** These give DOUBLE where PostgreSQL may give NUMERIC, and their last digit depends on the maths library. */
const MATHS = /\b(sqrt|cbrt|exp|ln|log|log10|pow|power|stddev\w*|var_\w+|variance)\s*\(|\^|\|\//i;
const MATHS_TOLERANCE = 1e-12;
/** A power in DOUBLE magnifies the rounding of its base by its exponent, and is not the exact inverse of another. */
const LEANS_ON_EXACT_POWERS = /\^ \(-?\d{10}\)|\^[^,]*\) = 1\b/;
/** These show 80 decimals, or what the DOUBLE functions have stored in a NUMERIC column. */
const SHOWS_LOST_DIGITS = /round\(t2\.expected, 80\)|num_exp_(sqrt|ln|log10|power_10_ln) t2/;

export const isQuery = (statement: string): boolean => /^(select|with|values)\b/i.test(statement);

/** The statements of a psql script. The rows of a `COPY … FROM stdin` become INSERTs, and psql's commands and storage options are left out. */
export async function statementsOf(script: string): Promise<string[]> {
  await loadModule();
  const sql = script
    .replace(/^COPY (.*) FROM stdin;\n([\s\S]*?)^\\\.$/gim, copyAsInserts)
    // Quoin would refuse these tables, and all the arithmetic that is tested on them would be lost.
    .replaceAll('numeric(210,10)', 'numeric')
    .replace(/^\\.*$|WITH \(autovacuum_enabled=\w+\)/gm, '');
  const bytes = Buffer.from(sql);
  const statements: string[] = [];
  let start: number | undefined;
  for (const token of scanSync(sql).tokens) {
    if (token.text !== ';') {
      if (!/^(--|\/\*)/.test(token.text)) start ??= token.start;
    } else if (start !== undefined) {
      statements.push(bytes.toString('utf8', start, token.start));
      start = undefined;
    }
  }
  return statements;
}

function copyAsInserts(_copy: string, target: string, lines: string): string {
  const literal = (field: string): string => (field === '\\N' ? 'null' : `'${field.replaceAll("'", "''")}'`);
  return lines.replace(/^.+$/gm, (line) => `insert into ${target} values (${line.split('\t').map(literal)});`);
}

/** `setup` makes the tables that the file expects to find. The file runs in a scope, so that its TEMP tables last. */
export async function compareStatements(
  db: Database,
  postgres: Postgres,
  setup: readonly string[],
  statements: readonly string[],
): Promise<Tally> {
  await postgres.run("discard temp; drop schema public cascade; create schema public; set intervalstyle = 'postgres'");
  const tally: Tally = { agreed: 0, agreedQueries: 0, failedInBoth: 0, refused: [], differences: [] };
  for (const statement of setup) await compare(db, postgres, statement, tally);
  const scope = await db.scope();
  let transaction: Transaction | undefined;
  for (const statement of statements) {
    if (/^begin\b/i.test(statement)) {
      transaction ??= await scope.begin();
      await postgres.run(statement);
    } else if (/^(commit|rollback)( transaction)?$/i.test(statement)) {
      await (/^commit/i.test(statement) ? transaction?.commit() : transaction?.rollback());
      await postgres.run(statement);
      transaction = undefined;
    } else await compare(transaction ?? scope, postgres, statement, tally, transaction !== undefined);
  }
  await scope.close();
  return tally;
}

export async function compare(
  db: Database,
  postgres: Postgres,
  statement: string,
  tally: Tally,
  inTransaction = false,
): Promise<void> {
  const differs = (how: string): void => void tally.differences.push(`${statement}\n  -- ${how}`);
  let result: Result;
  let actual: TextRow[];
  try {
    result = await db.query(statement);
    actual = textRowsOf(result);
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code === 'INTERNAL') return differs(String(error));
    if (await postgresAccepts(postgres, statement, inTransaction)) {
      tally.refused.push(`${statement}\n  -- ${error.code}: ${error.message}`);
      if (error.constraint) differs(`Only Quoin finds a violation: ${error.message}`);
    } else tally.failedInBoth++;
    return;
  }
  const expected = await postgres.texts(statement).catch((error: Error) => error);
  if (expected instanceof Error) return differs(`Quoin answers, but PostgreSQL says: ${expected.message}`);
  const difference = /^(insert|update|delete|merge)\b/i.test(statement)
    ? countDifference(expected.affectedRows, result.affectedRows)
    : undefined;
  const found = difference ?? rowsDifference(statement, result, withoutBounds(expected.rows, result), actual);
  if (found) return differs(found);
  tally.agreed++;
  if (isQuery(statement)) tally.agreedQueries++;
}

/** Undoes the statement, so that a write or a SET which Quoin refused leaves the two in the same state. */
async function postgresAccepts(postgres: Postgres, statement: string, inTransaction: boolean): Promise<boolean> {
  await postgres.run(inTransaction ? 'savepoint attempt' : 'begin');
  const accepted = await postgres.run(statement).then(
    () => true,
    () => false,
  );
  await postgres.run(inTransaction ? 'rollback to attempt; release attempt' : 'rollback');
  return accepted;
}

/** A JS array has no lower bound. */
function withoutBounds(rows: readonly TextRow[], { columns }: Result): TextRow[] {
  return rows.map((row) =>
    row.map((text, column) => (text && columns[column]?.type.endsWith('[]') ? text.replace(/^\[[^=]*=/, '') : text)),
  );
}

function countDifference(expected: number | undefined, actual: number | undefined): string | undefined {
  return expected === actual ? undefined : `${actual} rows changed, not ${expected}`;
}

function rowsDifference(statement: string, result: Result, expected: TextRow[], actual: TextRow[]): string | undefined {
  if (expected.length !== actual.length) return `${actual.length} rows, not ${expected.length}`;
  if (LEANS_ON_EXACT_POWERS.test(statement) || SHOWS_LOST_DIGITS.test(statement)) return undefined;
  const isInexact = result.columns.map(({ type }) => type === 'DOUBLE' && MATHS.test(statement));
  const sameRow = (wanted: TextRow, found: TextRow): boolean =>
    wanted.length === found.length &&
    wanted.every((text, column) => text === found[column] || (isInexact[column] && isClose(text, found[column])));
  const isOrdered = /\border by\b[^()]*$/i.test(statement);
  const unmatched = [...actual];
  const missing: TextRow[] = [];
  for (const [index, row] of expected.entries()) {
    if (isOrdered && !sameRow(row, actual[index]))
      return `row ${index + 1} is ${JSON.stringify(actual[index])}, not ${JSON.stringify(row)}`;
    const match = unmatched.findIndex((candidate) => sameRow(row, candidate));
    if (match < 0) missing.push(row);
    else unmatched.splice(match, 1);
  }
  if (missing.length === 0) return undefined;
  return `${missing.length} rows differ, such as ${JSON.stringify(unmatched[0])}, not ${JSON.stringify(missing[0])}`;
}

function isClose(expected: string | null, actual: string | null): boolean {
  if (expected === null || actual === null) return false;
  // PostgreSQL rounds a NUMERIC result to the places that it shows.
  const places = /^-?\d+\.(\d+)$/.exec(expected)?.[1].length;
  const allowed = Math.max(MATHS_TOLERANCE * Math.abs(Number(expected)), places && places > 12 ? 10 ** -places : 0);
  return Math.abs(Number(expected) - Number(actual)) <= allowed;
}

/** PostgreSQL's text for the types that `arrays({ exact: true })` gives in another form. */
const POSTGRES_TEXT: Readonly<Record<string, (value: unknown) => string>> = {
  BOOLEAN: (value) => (value ? 't' : 'f'),
  REAL: (value) => formatValue(Number(value), REAL),
  DOUBLE: (value) => formatValue(Number(value), DOUBLE),
  BYTEA: (value) => `\\x${Buffer.from(value as Uint8Array).toString('hex')}`,
  TIMESTAMPTZ: (value) => String(value).replace(/(?<=\d)( BC)?$/, '+00$1'),
  INTERVAL: (value) => formatValue(parseValue(String(value), INTERVAL), INTERVAL),
};

function writerOf(type: string): (value: unknown) => string {
  if (!type.endsWith('[]')) return POSTGRES_TEXT[type] ?? String;
  const write = writerOf(type.slice(0, -2));
  return (array) =>
    formatArray({ items: (array as unknown[]).map((item) => (item === null ? null : write(item))), lower: 1 });
}

function textRowsOf(result: Result): TextRow[] {
  const writers = result.columns.map(({ type }) => writerOf(type));
  return result
    .arrays({ exact: true })
    .map((row) => row.map((value, column) => (value === null ? null : writers[column](value))));
}
