/** Puts both engines' answers in one form, in which integers and decimals stay exact and equal values look alike. */

import { types } from '@electric-sql/pglite';
import { parseArray } from '../../core/types/parse-array.ts';
import type { Result } from '../../dist/api/index.js';
import { type Postgres, rowDifference } from '../support/postgres.ts';

export interface Answer {
  readonly types: readonly string[];
  readonly rows: readonly (readonly unknown[])[];
  readonly affectedRows?: number;
}

const TYPE_NAMES: Readonly<Record<number, string>> = {
  [types.BOOL]: 'BOOLEAN',
  [types.INT2]: 'SMALLINT',
  [types.INT4]: 'INTEGER',
  [types.INT8]: 'BIGINT',
  [types.NUMERIC]: 'DECIMAL',
  [types.FLOAT4]: 'REAL',
  [types.FLOAT8]: 'DOUBLE',
  [types.TEXT]: 'TEXT',
  [types.BPCHAR]: 'CHAR',
  [types.VARCHAR]: 'VARCHAR',
  [types.BYTEA]: 'BYTEA',
  [types.UUID]: 'UUID',
  [types.JSONB]: 'JSONB',
  [types.DATE]: 'DATE',
  [types.TIME]: 'TIME',
  [types.TIMESTAMP]: 'TIMESTAMP',
  [types.TIMESTAMPTZ]: 'TIMESTAMPTZ',
  [types.INTERVAL]: 'INTERVAL',
  1007: 'INTEGER[]',
  1009: 'TEXT[]',
  1231: 'DECIMAL[]',
};

const SECONDS_IN: Readonly<Record<string, number>> = {
  Y: 360 * 86_400,
  MONTH: 30 * 86_400,
  D: 86_400,
  H: 3600,
  M: 60,
  S: 1,
};

/** The length of an ISO 8601 interval in microseconds, by which PostgreSQL compares it. */
function spanOf(text: string): string {
  if (text.endsWith('infinity')) return text;
  const fields = text.replace(/^([^T]*)M/, '$1MONTH').matchAll(/(-?[\d.]+)(MONTH|[YDHMS])/g);
  return String(
    [...fields].reduce(
      (sum, [, count, unit]) => sum + BigInt(Math.round(Number(count) * 1e6)) * BigInt(SECONDS_IN[unit]),
      0n,
    ),
  );
}

const NORMAL_FORMS: Readonly<Record<string, (text: string) => unknown>> = {
  BOOLEAN: (text) => text.startsWith('t'),
  DECIMAL: (text) => (text.includes('.') ? text.replace(/\.?0*$/, '') : text),
  REAL: (text) => Math.fround(Number(text)),
  DOUBLE: Number,
  CHAR: (text) => text.replace(/ +$/, ''),
  JSONB: (text) => JSON.stringify(JSON.parse(text)),
  TIMESTAMPTZ: (text) => text.replace('+00', ''),
  INTERVAL: spanOf,
};

function answerOf(
  columnTypes: readonly string[],
  rows: readonly (readonly unknown[])[],
  affectedRows?: number,
): Answer {
  return {
    types: columnTypes,
    rows: rows.map((row) => row.map((value, column) => normalized(value, columnTypes[column]))),
    affectedRows,
  };
}

function normalized(value: unknown, type = ''): unknown {
  if (value === null) return null;
  if (type.endsWith('[]'))
    return (Array.isArray(value) ? value : parseArray(String(value))).map((item) =>
      normalized(item, type.slice(0, -2)),
    );
  const text = value instanceof Uint8Array ? `\\x${Buffer.from(value).toString('hex')}` : String(value);
  return NORMAL_FORMS[type]?.(text) ?? text;
}

export function quoinAnswer(result: Result): Answer {
  const columnTypes = result.columns.map(({ type }) => type.replace(/\(.*\)|^BP/, '').replace('NUMERIC', 'DECIMAL'));
  return answerOf(columnTypes, result.arrays({ exact: true }), result.affectedRows);
}

export function answerOfTexts(
  { typeIds, rows, affectedRows }: Awaited<ReturnType<Postgres['texts']>>,
  isChange = false,
): Answer {
  return answerOf(
    typeIds.map((id) => TYPE_NAMES[id]),
    rows,
    isChange ? affectedRows : undefined,
  );
}

export async function postgresAnswer(postgres: Postgres, statement: string): Promise<Answer> {
  return answerOfTexts(await postgres.texts(statement), /^(insert|update|delete|merge)/.test(statement));
}

export function differenceOf(expected: Answer, actual: Answer, isOrdered: boolean): string | undefined {
  if (expected.affectedRows !== undefined && expected.affectedRows !== actual.affectedRows)
    return `${actual.affectedRows} rows changed instead of ${expected.affectedRows}`;
  if (String(expected.types) !== String(actual.types)) return `the types are ${actual.types}, not ${expected.types}`;
  return rowDifference(expected.rows, actual.rows, isOrdered);
}
