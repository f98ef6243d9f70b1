import { readExactNumber } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import { compareNumbers } from '../core/types/numeric.ts';
import {
  arrayOf,
  INTERVAL,
  JSON_TYPE,
  JSONPATH,
  NUMERIC,
  type SqlType,
  TEXT,
  type TextType,
  TIME,
  typeName,
} from '../core/types/sql-type.ts';
import { typeKey } from '../core/types/text-type.ts';
import { MICROS_PER_DAY } from '../core/types/value.ts';
import { vectorOf } from '../core/vectors/build.ts';
import { type IntegerVector, rangeOfIntegers } from '../core/vectors/integers.ts';
import { listsOf } from '../core/vectors/lists.ts';
import { nearestDoubles } from '../core/vectors/numeric-doubles.ts';
import { isValid, numericAt, valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import type { TypedLists } from './arrays.ts';
import { typedArrays } from './arrays.ts';
import { convertVector } from './convert.ts';
import { columnarType, columnarVector, restoredNumerics } from './numeric-export.ts';
import type { TypedVector } from './source-batch.ts';
import { fitTexts } from './text-fit.ts';
import type { SavedColumn } from './writer.ts';

/*
 * A column that Arrow or Parquet has no type for goes out in one that every reader takes for what it is, and the
 * file's metadata remembers its SQL type for Quoin.
 */

/** In an Arrow field's metadata, the name of its type. In a Parquet footer, a JSON object of them by column. */
export const REMEMBERED_TYPES_KEY = 'quoin.type';

/** The items of a column of arrays, as a column. It is they that are written as text, if need be. */
export function itemColumnOf(column: SavedColumn): SavedColumn {
  return column.type.kind === 'array' ? { ...column, type: column.type.item, notNull: false } : column;
}

/** Whether a format holds the items of these arrays. The scales of NUMERIC ones have no bound, so they must fit a DOUBLE. */
export function holdsItems(arrays: Vector, item: SqlType, holds: (items: Vector, type: SqlType) => boolean): boolean {
  if (item.kind !== 'numeric' && item.kind !== 'time' && item.kind !== 'interval') return true;
  const { items } = listsOf(arrays, rowCountOf(arrays), item);
  if (items.layout !== 'numeric') return holds(items, item);
  return nearestDoubles(items).every((double, row) => {
    const nearest = isValid(items.validity, row) && readExactNumber(String(double));
    return !nearest || compareNumbers(nearest, numericAt(items, row)) === 0;
  });
}

export function writtenType(column: SavedColumn): SqlType {
  const { type, asText } = column;
  if (type.kind === 'array') return arrayOf(writtenType(itemColumnOf(column)));
  return asText ? TEXT : columnarType(type);
}

export function writtenVector(vector: Vector, column: SavedColumn): Vector {
  const { type, asText } = column;
  if (!asText) return columnarVector(vector, column);
  const texts = Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const value = valueAt(vector, type, row);
    return value === null ? null : formatValue(value, type);
  });
  return vectorOf(texts, TEXT);
}

/** Both formats end a day before 24:00, and some of their readers take that for midnight. */
export function isWithinDay(times: Vector): boolean {
  return rangeOfIntegers(times as IntegerVector)?.max !== MICROS_PER_DAY;
}

/** What a file must remember of a column, if anything. */
export function rememberedNameOf({ type, asText }: SavedColumn): string | undefined {
  if (type.kind === 'array') return typeKey(type);
  if (type.kind === 'numeric') return type.scales && `NUMERIC, least scale ${type.scales.minScale}`;
  if (type.kind === 'text') return typeKey(type) === typeKey(TEXT) ? undefined : typeKey(type);
  return asText || type.kind === 'json' || type.kind === 'jsonpath' ? typeName(type) : undefined;
}

export const remembersArrays = (rememberedName: unknown): boolean => String(rememberedName).endsWith('[]');

/** Lists as arrays, whose items have the type that they were saved with, if any. */
export function restoreArrays(lists: TypedLists, rememberedName: unknown, firstRow: number): TypedVector {
  const read = typedArrays(lists);
  const name = String(rememberedName).slice(0, -'[]'.length);
  const item = name === 'NUMERIC' ? NUMERIC : typeNamed(name);
  if (!item) return read;
  const type = arrayOf(item);
  const placeOf = (row: number): string => `row ${firstRow + row + 1}`;
  return { type, vector: fitTexts(convertVector(read, type, { placeOf, isInferred: false }), type, placeOf) };
}

/** A column as it was saved. A name that this version does not know, or that does not suit it, changes nothing. */
export function restoreType(column: TypedVector, rememberedName: unknown, firstRow: number): TypedVector {
  const leastScale = /^NUMERIC, least scale (\d+)$/.exec(String(rememberedName))?.[1];
  if (leastScale && column.type.kind === 'decimal') return restoredNumerics(column, Number(leastScale));
  const type = leastScale ? NUMERIC : typeNamed(String(rememberedName));
  if (!type || column.type.kind !== 'text') return column;
  const placeOf = (row: number): string => `row ${firstRow + row + 1}`;
  return { type, vector: fitTexts(convertVector(column, type, { placeOf, isInferred: false }), type, placeOf) };
}

function typeNamed(name: string): SqlType | undefined {
  const [, word, digits, collation] = /^(TEXT|VARCHAR|CHAR|BPCHAR)(?:\(([1-9]\d{0,7})\))?(?: (.+))?$/.exec(name) ?? [];
  if (!word) return [INTERVAL, TIME, JSON_TYPE, JSONPATH].find((known) => typeName(known) === name);
  const form = word === 'TEXT' ? undefined : word === 'VARCHAR' ? 'varchar' : 'char';
  const text: TextType = { kind: 'text', form, length: form && digits ? Number(digits) : undefined, collation };
  return text;
}
