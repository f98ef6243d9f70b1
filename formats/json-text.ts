import { unpackArray } from '../core/types/array.ts';
import { formatValue } from '../core/types/format-value.ts';
import { canonicalNumber, jsonArrayText, jsonObjectText, jsonString } from '../core/types/jsonb.ts';
import { isDocument, isExactOrNumeric, type SqlType } from '../core/types/sql-type.ts';
import type { Value } from '../core/types/value.ts';
import { valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { TypedVector } from './source-batch.ts';

/** A SQL value as JSON. What JSON has no form for becomes a string, and timestamps are in ISO 8601. */
export function jsonOfValue(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  if (type.kind === 'array') return jsonOfItems(value as Uint8Array, type.item, jsonOfValue);
  const text = formatValue(value, type);
  if (typeof value === 'boolean' || isDocument(type) || isExactOrNumeric(type) || Number.isFinite(value)) return text;
  const isTimestamp = type.kind === 'timestamp' || type.kind === 'timestamptz';
  return JSON.stringify(isTimestamp ? text.replace(' ', 'T').replace('+00', 'Z') : text);
}

function jsonOfItems(array: Uint8Array, item: SqlType, write: typeof jsonOfValue): string {
  return jsonArrayText(unpackArray(array, item).map((value) => write(value, item)));
}

/** The same as JSONB spells it: with no exponent, no negative zero and no NUL. */
export function jsonbOfValue(value: Value, type: SqlType): string {
  if (type.kind === 'array' && value !== null) return jsonOfItems(value as Uint8Array, type.item, jsonbOfValue);
  if (type.kind === 'text' && value !== null) return jsonString(formatValue(value, type));
  const json = jsonOfValue(value, type);
  return Number.isFinite(value) ? canonicalNumber(json) : json;
}

export function jsonbOfRows({ type, vector, needsType }: TypedVector): string[] {
  return Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const value = valueAt(vector, type, row);
    // An oversized decimal comes as its digits, which JSON holds exactly.
    return needsType?.code === 'UNSUPPORTED' && typeof value === 'string' ? value : jsonbOfValue(value, type);
  });
}

/** An object from a map's keys and values, both in JSON. A key that is not a string is named by its JSON. */
export function jsonbOfMap(entries: readonly (readonly [string, string])[]): string {
  return jsonObjectText(new Map(entries.map(([key, value]) => [key.startsWith('"') ? JSON.parse(key) : key, value])));
}
