import { types } from 'node:util';
import { declaredIntegers, multiplyIntegers } from '../../engine/formats/declared-types.ts';
import { inputError, locatedError, type TypedVector } from '../../engine/formats/source-batch.ts';
import { byteStringsOf, nullVector, validityOf, vectorOf } from '../../engine/vectors/build.ts';
import { integersFromNumbers } from '../../engine/vectors/integers.ts';
import { bytesOf } from '../../engine/vectors/read.ts';
import type { ByteStrings, IntegerWidth, Vector } from '../../engine/vectors/vector.ts';
import { formatValue } from '../../planner/types/format-value.ts';
import { BIGINT, BOOLEAN, BYTEA, DOUBLE, JSONB, NULL, REAL, TEXT, TIMESTAMPTZ } from '../../planner/types/sql-type.ts';
import { quoteText } from '../../planner/types/value-errors.ts';
import { jsonbOfJs } from './js-json.ts';

export type TypedArray = NodeJS.TypedArray;
type Kind = 'number' | 'bigint' | 'string' | 'boolean' | 'Date' | 'Uint8Array' | 'object' | 'function' | 'symbol';

/** Up to this average length, a loop copies strings faster than a native call for each. */
const SHORT_STRING = 48;

function kindOf(value: unknown): Kind {
  // A comparison with `typeof` compiles to a check, but its result as a value takes a call.
  if (typeof value === 'number') return 'number';
  if (typeof value === 'string') return 'string';
  if (typeof value !== 'object') return typeof value as Kind;
  // `instanceof` is quick, but misses values from another realm, as a test runner's sandbox makes them.
  if (value instanceof Date || types.isDate(value)) return 'Date';
  return types.isUint8Array(value) ? 'Uint8Array' : 'object';
}

/** A slice of a column of JS values, typed by what they are. `firstRow` counts from 0 in the whole source. */
export function columnOfValues(name: string, values: readonly unknown[], firstRow: number): TypedVector {
  const placeOf = (row: number): string => `Row ${firstRow + row + 1}, column "${name}"`;
  const firstRows = firstRowOfEachKind(values);
  const unloadable = firstRows.get('function') ?? firstRows.get('symbol');
  if (unloadable !== undefined)
    throw inputError(`${placeOf(unloadable)}: a ${typeof values[unloadable]} cannot be loaded.`);
  const invalidDate = firstRows.has('Date')
    ? values.findIndex((value) => value && kindOf(value) === 'Date' && Number.isNaN((value as Date).getTime()))
    : -1;
  if (invalidDate >= 0) throw inputError(`${placeOf(invalidDate)}: the Date is invalid.`);

  if (firstRows.has('object')) return { type: JSONB, vector: documents(values, placeOf) };
  if (firstRows.size > 1) {
    const [a, b] = [...firstRows].map(([kind, row]) => `a ${kind} in row ${firstRow + row + 1}, ${shown(values[row])}`);
    return untyped(values, `has ${a}, and ${b}`);
  }
  const validity = validityOf(values);
  switch (firstRows.keys().next().value) {
    case 'number':
      return { type: DOUBLE, vector: { layout: 'float', width: 8, values: bytesOf(numbersOf(values)), validity } };
    case 'string':
      return { type: TEXT, vector: { layout: 'bytes', ...encodeStrings(values as (string | null)[]), validity } };
    case 'boolean':
      return { type: BOOLEAN, vector: { layout: 'integer', width: 1, values: flagsOf(values), validity } };
    case 'Date':
      return { type: TIMESTAMPTZ, vector: multiplyIntegers(integersFromNumbers(millisOf(values), validity), 1000n) };
    case 'bigint':
      return bigints(values as (bigint | null)[], validity, firstRow);
    case 'Uint8Array':
      return { type: BYTEA, vector: { layout: 'bytes', ...byteStringsOf(values as Uint8Array[]), validity } };
    default:
      return { type: NULL, vector: nullVector(values.length, NULL) };
  }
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

function numbersOf(values: readonly unknown[]): Float64Array {
  const numbers = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) numbers[row] = (values[row] as number | null) ?? 0;
  return numbers;
}

function flagsOf(values: readonly unknown[]): Uint8Array {
  const flags = new Uint8Array(values.length);
  for (let row = 0; row < values.length; row++) flags[row] = values[row] === true ? 1 : 0;
  return flags;
}

function millisOf(values: readonly unknown[]): Float64Array {
  const millis = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) millis[row] = (values[row] as Date | null)?.getTime() ?? 0;
  return millis;
}

function encodeStrings(strings: readonly (string | null | undefined)[]): ByteStrings {
  let size = 0;
  for (let row = 0; row < strings.length; row++) size += strings[row]?.length ?? 0;
  return (size <= SHORT_STRING * strings.length && encodeAscii(strings, size)) || byteStringsOf(strings);
}

function encodeAscii(strings: readonly (string | null | undefined)[], size: number): ByteStrings | undefined {
  const offsets = new Int32Array(strings.length + 1);
  const values = new Uint8Array(size);
  let end = 0;
  for (let row = 0; row < strings.length; row++) {
    const string = strings[row] ?? '';
    for (let at = 0; at < string.length; at++) {
      const code = string.charCodeAt(at);
      if (code >= 0x80) return undefined;
      values[end++] = code;
    }
    offsets[row + 1] = end;
  }
  return { offsets, values };
}

function bigints(values: readonly (bigint | null)[], validity: Uint8Array | undefined, firstRow: number): TypedVector {
  const integers = new BigInt64Array(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] ?? 0n;
    integers[row] = value;
    if (integers[row] !== value)
      return untyped(values, `has ${value} in row ${firstRow + row + 1}, too large for BIGINT`);
  }
  return { type: BIGINT, vector: { layout: 'integer', width: 8, values: bytesOf(integers), validity } };
}

function documents(values: readonly unknown[], placeOf: (row: number) => string): Vector {
  const texts = Array.from(values, (value, row) => {
    try {
      return value === null || value === undefined ? null : jsonbOfJs(value);
    } catch (error) {
      throw locatedError(placeOf(row), error);
    }
  });
  return vectorOf(texts, JSONB);
}

function textOf(value: unknown): string {
  if (types.isDate(value)) return formatValue(BigInt(value.getTime()) * 1000n, TIMESTAMPTZ);
  return types.isUint8Array(value) ? formatValue(new Uint8Array(value), BYTEA) : String(value);
}

function shown(value: unknown): string {
  return typeof value === 'string' ? quoteText(value) : textOf(value).slice(0, 80);
}

/** Values that share no SQL type go as text, to be read in whichever type the user gives the column. */
function untyped(values: readonly unknown[], reason: string): TypedVector {
  const texts = Array.from(values, (value) => (value === null || value === undefined ? null : textOf(value)));
  return { type: TEXT, vector: vectorOf(texts, TEXT), needsType: { code: 'INPUT', reason } };
}
