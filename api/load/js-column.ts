import { types } from 'node:util';
import { formatValue } from '../../core/types/format-value.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { BIGINT, BYTEA, DOUBLE, JSONB, NULL, REAL, TIMESTAMPTZ } from '../../core/types/sql-type.ts';
import { quoteText } from '../../core/types/value-errors.ts';
import { byteStringsOf, nullVector, validityOf, vectorOf } from '../../core/vectors/build.ts';
import { bytesOf } from '../../core/vectors/read.ts';
import type { IntegerWidth } from '../../core/vectors/vector.ts';
import { declaredIntegers } from '../../formats/declared-types.ts';
import { HALF_CHARACTER, HALF_CHARACTER_REASON, jsonbOfJs } from '../../formats/js-json.ts';
import {
  givenRowsOf,
  inputError,
  locatedError,
  type SourceColumn,
  type TypedVector,
} from '../../formats/source-batch.ts';
import { booleansOf, doublesOf, isDate, textsOf, timestampsOf } from './js-scalars.ts';

export type TypedArray = NodeJS.TypedArray;
type Kind = 'number' | 'bigint' | 'string' | 'boolean' | 'Date' | 'Uint8Array' | 'object' | 'function' | 'symbol';

function kindOf(value: unknown): Kind {
  // A comparison with `typeof` compiles to a check, but its result as a value takes a call.
  if (typeof value === 'number') return 'number';
  if (typeof value === 'string') return 'string';
  if (typeof value !== 'object') return typeof value as Kind;
  if (isDate(value)) return 'Date';
  return types.isUint8Array(value) ? 'Uint8Array' : 'object';
}

/** A slice of a column of JS values, typed by what they are. `firstRow` counts from 0 in the whole source. */
export function columnOfValues(name: string, values: readonly unknown[], firstRow: number): SourceColumn {
  const first = values.find((value) => value !== null && value !== undefined);
  const column =
    first === undefined
      ? { type: NULL, vector: nullVector(values.length, NULL) }
      : {
          ...(uniformColumn(name, kindOf(first), values, firstRow) ?? mixedColumn(name, values, firstRow)),
          isInferred: true,
        };
  return { name, ...column, given: givenRowsOf(column.vector, (row) => values[row] === undefined) };
}

/** Undefined unless every value that is not NULL is a valid scalar of the kind. */
function uniformColumn(
  name: string,
  kind: Kind,
  values: readonly unknown[],
  firstRow: number,
): TypedVector | undefined {
  if (kind === 'number') return doublesOf(values);
  if (kind === 'string') return textsOf(values);
  if (kind === 'boolean') return booleansOf(values);
  if (kind === 'Date') return timestampsOf(values);
  if ((kind !== 'bigint' && kind !== 'Uint8Array') || firstRowOfEachKind(values).size > 1) return undefined;
  const validity = validityOf(values);
  if (kind === 'bigint') return bigints(name, values as (bigint | null)[], validity, firstRow);
  return { type: BYTEA, vector: { layout: 'bytes', ...byteStringsOf(values as Uint8Array[]), validity } };
}

function placeIn(name: string, firstRow: number): (row: number) => string {
  return (row) => `Row ${firstRow + row + 1}, column "${name}"`;
}

/** As `rows()` gives an infinite timestamp. */
const isInfinity = (value: unknown): boolean => value === 'infinity' || value === '-infinity';

function mixedColumn(name: string, values: readonly unknown[], firstRow: number): TypedVector {
  const placeOf = placeIn(name, firstRow);
  const firstRows = firstRowOfEachKind(values);
  const unloadable = firstRows.get('function') ?? firstRows.get('symbol');
  if (unloadable !== undefined) {
    throw inputError(`${placeOf(unloadable)}: a ${typeof values[unloadable]} cannot be loaded.`);
  }
  const invalidDate = firstRows.has('Date')
    ? values.findIndex((value) => isDate(value) && Number.isNaN(value.getTime()))
    : -1;
  if (invalidDate >= 0) throw inputError(`${placeOf(invalidDate)}: the Date is invalid.`);
  const halved = values.findIndex((value) => typeof value === 'string' && HALF_CHARACTER.test(value));
  if (halved >= 0) throw inputError(`${placeOf(halved)}: ${HALF_CHARACTER_REASON}.`);
  if (firstRows.has('object')) return documents(values, placeOf);
  if (values.every((value) => value === null || value === undefined || isDate(value) || isInfinity(value))) {
    const instants = Array.from(values, (value) => (value ? parseValue(textOf(value), TIMESTAMPTZ) : null));
    return { type: TIMESTAMPTZ, vector: vectorOf(instants, TIMESTAMPTZ) };
  }
  const [a, b] = [...firstRows].map(([kind, row]) => `a ${kind} in row ${firstRow + row + 1}, ${shown(values[row])}`);
  return untyped(name, values, firstRow, `has ${a}, and ${b}`);
}

export function columnOfTypedArray(array: TypedArray): TypedVector {
  const values = new Uint8Array(bytesOf(array));
  const tag = array[Symbol.toStringTag];
  if (tag === 'Float32Array') return { type: REAL, vector: { layout: 'float', width: 4, values } };
  if (tag === 'Float64Array') return { type: DOUBLE, vector: { layout: 'float', width: 8, values } };
  if (tag.startsWith('Float')) return columnOfTypedArray(new Float32Array(array as Float32Array));
  const width = array.BYTES_PER_ELEMENT as IntegerWidth;
  return declaredIntegers({ layout: 'integer', width, values }, width * 8, !tag.includes('Uint'));
}

function firstRowOfEachKind(values: readonly unknown[]): Map<Kind, number> {
  const firstRows = new Map<Kind, number>();
  let last: Kind | undefined;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value === null || value === undefined) continue;
    const kind = kindOf(value);
    if (kind !== last && !firstRows.has(kind)) firstRows.set(kind, row);
    last = kind;
  }
  return firstRows;
}

function bigints(
  name: string,
  values: readonly (bigint | null)[],
  validity: Uint8Array | undefined,
  firstRow: number,
): TypedVector {
  const integers = new BigInt64Array(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] ?? 0n;
    integers[row] = value;
    if (integers[row] !== value)
      return untyped(name, values, firstRow, `has ${value} in row ${firstRow + row + 1}, too large for BIGINT`);
  }
  return { type: BIGINT, vector: { layout: 'integer', width: 8, values: bytesOf(integers), validity } };
}

function documents(values: readonly unknown[], placeOf: (row: number) => string): TypedVector {
  const stringRows: number[] = [];
  const texts = Array.from(values, (value, row) => {
    if (typeof value === 'string') stringRows.push(row);
    try {
      return value === null || value === undefined ? null : jsonbOfJs(value);
    } catch (error) {
      throw locatedError(placeOf(row), error);
    }
  });
  return { type: JSONB, vector: vectorOf(texts, JSONB), stringRows };
}

function textOf(value: unknown): string {
  if (types.isDate(value)) return formatValue(BigInt(value.getTime()) * 1000n, TIMESTAMPTZ);
  return types.isUint8Array(value) ? formatValue(new Uint8Array(value), BYTEA) : String(value);
}

function shown(value: unknown): string {
  return typeof value === 'string' ? quoteText(value) : textOf(value).slice(0, 80);
}

/** Values that share no SQL type go as JSON, to be read in whichever type the user gives the column. */
function untyped(name: string, values: readonly unknown[], firstRow: number, reason: string): TypedVector {
  return { ...documents(values, placeIn(name, firstRow)), needsType: { code: 'INPUT', reason } };
}
