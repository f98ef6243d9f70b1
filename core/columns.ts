import { required } from './errors.ts';
import type { Alignment } from './types/alignment.ts';
import type { SqlType } from './types/sql-type.ts';
import type { Range } from './types/value.ts';

// What storage and the planner both say of a column.

export interface ColumnDefinition {
  readonly name: string;
  readonly type: SqlType;
  readonly notNull: boolean;
  /** A load chose the type by the values, so an append may widen it. */
  readonly isInferred?: boolean;
}

/**
 * What is known of one column of a table version. Only the exact facts may affect a result. They are true of the
 * deleted rows that it still stores too, and so of any share of its rows.
 */
export interface ColumnFacts {
  readonly name: string;
  readonly type: SqlType;
  /** Declared NOT NULL. */
  readonly notNull: boolean;
  /** Exact when 0. */
  readonly nullCount: number;
  /** Exact: no value lies outside. Present for types whose values are bigints, unless all rows are NULL. */
  readonly range?: Range;
  /** Exact: no string is longer. It is 0 for a type of fixed width. */
  readonly longestBytes: number;
  /** Exact: likewise for a NUMERIC column. */
  readonly alignment?: Alignment;
  /** Exact when true: no two non-NULL values are equal. */
  readonly unique: boolean;
  /** Exact when true: there are no NULLs, and values never decrease from row to row. */
  readonly sorted: boolean;
  /** An estimate of the number of distinct non-NULL values. */
  readonly distinct: number;
  /** An estimate: the least and greatest finite values of a REAL or DOUBLE column. */
  readonly floatRange?: { readonly min: number; readonly max: number };
  /** An estimate of the bytes that a value takes as stored. */
  readonly averageBytes: number;
}

/** The places of columns that are known to exist. */
export function placesOf(columns: readonly { readonly name: string }[], names: readonly string[]): number[] {
  return names.map((name) => {
    const place = columns.findIndex((column) => column.name === name);
    return required(place < 0 ? undefined : place, `the column ${name}`);
  });
}

/** A column of which no exact fact is known. */
export function unknownColumn(name: string, type: SqlType, distinct: number): ColumnFacts {
  const exact = { notNull: false, nullCount: 1, unique: false, sorted: false };
  return { name, type, ...exact, distinct, averageBytes: 16, longestBytes: 64 };
}
