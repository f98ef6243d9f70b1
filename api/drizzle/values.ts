import { formatValue } from '../../core/types/format-value.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { INTERVAL, REAL } from '../../core/types/sql-type.ts';
import type { ColumnInfo } from '../result.ts';

// Drizzle's columns expect values in the forms that its PostgreSQL drivers give, which are mostly PostgreSQL's text.

type Conversion = (value: unknown) => unknown;

/** From what `{ exact: true }` gives, by the type's name. */
const CONVERSIONS: Readonly<Record<string, Conversion | undefined>> = {
  BIGINT: (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value),
  DECIMAL: String,
  REAL: (value) => Number(formatValue(value as number, REAL)),
  TIMESTAMPTZ: (value) => String(value).replace(/(?<=\d)( BC)?$/, '+00$1'),
  INTERVAL: (value) => formatValue(parseValue(String(value), INTERVAL), INTERVAL),
  JSON: (value) => JSON.parse(String(value)),
  JSONB: (value) => JSON.parse(String(value)),
};

function conversionOf(type: string): Conversion | undefined {
  const convert = CONVERSIONS[type.replace(/[([].*/, '')];
  if (!convert || !type.endsWith('[]')) return convert;
  return (items) => (items as unknown[]).map((item) => (item === null ? null : convert(item)));
}

/** Converts rows in place. */
export function forDrizzle(rows: unknown[][], columns: readonly ColumnInfo[]): unknown[][] {
  for (const [place, { type }] of columns.entries()) {
    const convert = conversionOf(type);
    if (!convert) continue;
    for (const row of rows) if (row[place] !== null) row[place] = convert(row[place]);
  }
  return rows;
}
