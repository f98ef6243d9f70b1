import type { SqlType } from './sql-type.ts';
import type { Interval, Value } from './value.ts';

// `infinity` and `-infinity` are ordinary values that lie beyond all others of their type, so comparing, sorting,
// hashing and storing need not know of them. Dates and timestamps have the same bits as in DuckDB's files.

/** 1 for `infinity`, -1 for `-infinity`, and 0 for a finite value. */
export type InfinitySign = -1 | 0 | 1;

/** The DATE `infinity`, in days. `-infinity` is its negation. */
export const INFINITE_DATE = 2n ** 31n - 1n;
/** The TIMESTAMP or TIMESTAMPTZ `infinity`, in microseconds. `-infinity` is its negation. */
export const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

/** As in PostgreSQL, an infinite interval has all three fields at their limits. */
const LONGEST_INTERVAL: Interval = { months: 2 ** 31 - 1, days: 2 ** 31 - 1, micros: 2n ** 63n - 1n };
const SHORTEST_INTERVAL: Interval = { months: -(2 ** 31), days: -(2 ** 31), micros: -(2n ** 63n) };

export function hasInfinity({ kind }: SqlType): boolean {
  return kind === 'date' || kind === 'timestamp' || kind === 'timestamptz' || kind === 'interval';
}

export function infiniteInterval(sign: number): Interval {
  return sign > 0 ? LONGEST_INTERVAL : SHORTEST_INTERVAL;
}

export function infiniteMoment(sign: number, type: SqlType): bigint {
  const size = type.kind === 'date' ? INFINITE_DATE : INFINITE_TIMESTAMP;
  return sign > 0 ? size : -size;
}

/** The infinity of a type that has one. */
export function infiniteValue(sign: number, type: SqlType): bigint | Interval {
  return type.kind === 'interval' ? infiniteInterval(sign) : infiniteMoment(sign, type);
}

export function infinitySignOf(value: Value, type: SqlType): InfinitySign {
  if (value === null || !hasInfinity(type)) return 0;
  if (type.kind !== 'interval')
    return value === infiniteMoment(1, type) ? 1 : value === infiniteMoment(-1, type) ? -1 : 0;
  const { months, days, micros } = value as Interval;
  const end = infiniteInterval(months);
  return months === end.months && days === end.days && micros === end.micros ? (months > 0 ? 1 : -1) : 0;
}

/** Which infinity a text spells, in any case and with any spaces around it. */
export function spelledInfinity(text: string): InfinitySign {
  const match = /^\s*(?:([+-])\s*)?infinity\s*$/i.exec(text);
  return match ? (match[1] === '-' ? -1 : 1) : 0;
}

export function infinityText(sign: number): string {
  return sign > 0 ? 'infinity' : '-infinity';
}
