import { isAscii } from 'node:buffer';
import { QuoinError } from '../errors.ts';
import { formatValue } from '../types/format-value.ts';
import { infinitySignOf } from '../types/infinity.ts';
import { isDocument, type SqlType, scaleOf, TIMESTAMP } from '../types/sql-type.ts';
import type { Interval } from '../types/value.ts';
import { listsOf } from '../vectors/lists.ts';
import { nearestDoubles } from '../vectors/numeric-doubles.ts';
import {
  bufferOf,
  codesOf,
  floatsOf,
  integerAt,
  isValid,
  numericAt,
  type VectorOf,
  valueAt,
  viewOf,
} from '../vectors/read.ts';
import type { ByteStrings, Vector } from '../vectors/vector.ts';
import { isoInterval } from './iso-interval.ts';
import { checkJsonNumbers } from './json-numbers.ts';

/** The largest power of ten that a double holds exactly. Dividing one exact double by another rounds correctly. */
const EXACT_POWER_OF_TEN = 22;
const LONGEST_SHARED_TEXT = 2 ** 28;

type ValueOfRow = (row: number) => unknown;

interface NamedColumn {
  readonly name: string;
  readonly type: SqlType;
}

/** One column of one batch as JS values. Plain numbers stay in a typed array. */
export function jsValuesOf(vector: Vector, rowCount: number, column: NamedColumn, exact: boolean): ArrayLike<unknown> {
  const { validity } = vector;
  const { type } = column;
  if (type.kind === 'array') return arrayValues(vector, rowCount, { ...column, type: type.item }, exact);
  switch (vector.layout) {
    case 'float':
      return withNulls(floatsOf(vector), rowCount, validity);
    case 'integer':
      return integerValues(vector, rowCount, column, exact);
    case 'numeric':
      if (exact) return eachRow(rowCount, validity, (row) => formatValue(numericAt(vector, row), type));
      return withNulls(nearestDoubles(vector), rowCount, validity);
    case 'interval':
      return eachRow(rowCount, validity, (row) => isoInterval(valueAt(vector, type, row) as Interval));
    case 'bytes':
      if (type.kind === 'text') return textValues(vector, rowCount, validity);
      return eachRow(rowCount, validity, entryReader(vector, type, exact));
    case 'dictionary':
      return dictionaryValues(vector, rowCount, type, exact);
  }
}

function arrayValues(vector: Vector, rowCount: number, itemColumn: NamedColumn, exact: boolean): unknown[] {
  const { offsets, items } = listsOf(vector, rowCount, itemColumn.type);
  if (isDocument(itemColumn.type) && !exact) checkJsonNumbers(items, offsets[rowCount], itemColumn.name);
  const values = jsValuesOf(items, offsets[rowCount], itemColumn, exact);
  return eachRow(rowCount, vector.validity, (row) => {
    const array = new Array<unknown>(offsets[row + 1] - offsets[row]);
    for (let index = 0; index < array.length; index++) array[index] = values[offsets[row] + index];
    return array;
  });
}

/** What a NULL row holds is unspecified, so `read` never sees one. */
function eachRow(rowCount: number, validity: Uint8Array | undefined, read: ValueOfRow): unknown[] {
  const values = new Array<unknown>(rowCount);
  for (let row = 0; row < rowCount; row++) values[row] = isValid(validity, row) ? read(row) : null;
  return values;
}

function withNulls(values: ArrayLike<unknown>, rowCount: number, validity: Uint8Array | undefined): ArrayLike<unknown> {
  return validity ? eachRow(rowCount, validity, (row) => values[row]) : values;
}

function integerValues(
  vector: VectorOf<'integer'>,
  rowCount: number,
  { name, type }: NamedColumn,
  exact: boolean,
): ArrayLike<unknown> {
  const { validity } = vector;
  const view = viewOf(vector.values);
  const bigintAt = (row: number): bigint => integerAt(view, vector.width, row);
  const textAs = (as: SqlType): unknown[] => eachRow(rowCount, validity, (row) => formatValue(bigintAt(row), as));
  const { numbers, allSafe } = numbersOf(vector, rowCount);
  switch (type.kind) {
    case 'null':
      return new Array<unknown>(rowCount).fill(null);
    case 'boolean':
      return eachRow(rowCount, validity, (row) => numbers[row] !== 0);
    case 'date':
      return dateValues(numbers, rowCount, validity, type);
    case 'time':
      return textAs(type);
    case 'timestamp':
    case 'timestamptz':
      if (exact) return textAs(TIMESTAMP);
      if (allSafe) return eachRow(rowCount, validity, (row) => new Date(floorToMillis(numbers[row])));
      return eachRow(rowCount, validity, (row) => dateOf(bigintAt(row), name));
    case 'smallint':
    case 'integer':
      return withNulls(numbers, rowCount, validity);
  }
  const scale = scaleOf(type);
  if (exact) return scale === 0 ? eachRow(rowCount, validity, bigintAt) : textAs(type);
  if (allSafe && scale <= EXACT_POWER_OF_TEN)
    return withNulls(scaledDown(numbers, rowCount, scale), rowCount, validity);
  return eachRow(rowCount, validity, (row) => {
    const value = bigintAt(row);
    if (scale > 0) return Number(`${value}e-${scale}`);
    if (value >= -(2n ** 53n) && value <= 2n ** 53n) return Number(value);
    throw new QuoinError(
      'numeric_value_out_of_range',
      `Column ${JSON.stringify(name)} holds ${value}, which a JS number cannot hold exactly. Pass { exact: true } to get bigints.`,
    );
  });
}

/** The integers as numbers, without making a bigint of any. They are exact if `allSafe`. */
function numbersOf(
  { values, width }: VectorOf<'integer'>,
  rowCount: number,
): { numbers: ArrayLike<number>; allSafe: boolean } {
  const { buffer, byteOffset } = values;
  if (width === 1) return { numbers: new Int8Array(buffer, byteOffset, rowCount), allSafe: true };
  if (width === 2) return { numbers: new Int16Array(buffer, byteOffset, rowCount), allSafe: true };
  const stride = width / 4;
  const words = new Int32Array(buffer, byteOffset, rowCount * stride);
  if (width === 4) return { numbers: words, allSafe: true };
  const numbers = new Float64Array(rowCount);
  let allSafe = true;
  let allSmall = true;
  for (let row = 0, at = 0; row < rowCount; row++, at += stride) {
    const low = words[at];
    const high = words[at + 1];
    numbers[row] = high * 2 ** 32 + (low >>> 0);
    if (high !== low >> 31) allSmall = false;
    if (high >> 21 !== high >> 31) allSafe = false;
    if (stride === 4 && (words[at + 2] !== high >> 31 || words[at + 3] !== high >> 31)) allSafe = false;
  }
  // V8 keeps a small integer inside the row, but gives each double a box of its own.
  return { numbers: allSmall && allSafe ? new Int32Array(numbers) : numbers, allSafe };
}

function scaledDown(numbers: ArrayLike<number>, rowCount: number, scale: number): ArrayLike<number> {
  if (scale === 0) return numbers;
  const divisor = Number(`1e${scale}`);
  const scaled = new Float64Array(rowCount);
  for (let row = 0; row < rowCount; row++) scaled[row] = numbers[row] / divisor;
  return scaled;
}

function floorToMillis(micros: number): number {
  return (micros - (((micros % 1000) + 1000) % 1000)) / 1000;
}

function dateOf(micros: bigint, column: string): Date | string {
  if (infinitySignOf(micros, TIMESTAMP)) return formatValue(micros, TIMESTAMP);
  const date = new Date(Number(micros / 1000n) - (micros % 1000n < 0n ? 1 : 0));
  if (!Number.isNaN(date.getTime())) return date;
  throw new QuoinError(
    'datetime_field_overflow',
    `Column ${JSON.stringify(column)} holds ${formatValue(micros, TIMESTAMP)}, which is later than any JS Date. Pass { exact: true } to get text.`,
  );
}

/** The text of recent dates, by day modulo the size. A result holds few distinct days, and formatting one is slow. */
const DATE_CACHE_SIZE = 8192;
const cachedDays = new Float64Array(DATE_CACHE_SIZE).fill(Number.NaN);
const cachedDates = new Array<string>(DATE_CACHE_SIZE).fill('');

function dateValues(
  days: ArrayLike<number>,
  rowCount: number,
  validity: Uint8Array | undefined,
  type: SqlType,
): unknown[] {
  const values = new Array<unknown>(rowCount).fill(null);
  for (let row = 0; row < rowCount; row++) {
    if (!isValid(validity, row)) continue;
    const day = days[row];
    const place = day & (DATE_CACHE_SIZE - 1);
    if (cachedDays[place] !== day) {
      cachedDates[place] = formatValue(BigInt(day), type);
      cachedDays[place] = day;
    }
    values[row] = cachedDates[place];
  }
  return values;
}

/** ASCII is decoded in one call and then cut, which is several times faster than a call for each row. */
function textValues({ offsets, values }: ByteStrings, rowCount: number, validity: Uint8Array | undefined): unknown[] {
  const buffer = bufferOf(values);
  if (buffer.length > LONGEST_SHARED_TEXT) {
    return eachRow(rowCount, validity, (row) => buffer.toString('utf8', offsets[row], offsets[row + 1]));
  }
  const latin1 = buffer.toString('latin1');
  const allAscii = isAscii(buffer);
  const texts = new Array<unknown>(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (!isValid(validity, row)) texts[row] = null;
    else if (allAscii || isAsciiBetween(values, start, end)) texts[row] = latin1.substring(start, end);
    else texts[row] = buffer.toString('utf8', start, end);
  }
  return texts;
}

function isAsciiBetween(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] > 0x7f) return false;
  return true;
}

function dictionaryValues(vector: VectorOf<'dictionary'>, rowCount: number, type: SqlType, exact: boolean): unknown[] {
  const { dictionary, validity } = vector;
  const codes = codesOf(vector);
  const size = dictionary.offsets.length - 1;
  // Rows may share a string, but never an object that the user could change.
  if (type.kind !== 'text' || size > 4 * rowCount) {
    const read = entryReader(dictionary, type, exact);
    return eachRow(rowCount, validity, (row) => read(codes[row]));
  }
  const entries = textValues(dictionary, size, undefined);
  const texts = new Array<unknown>(rowCount);
  for (let row = 0; row < rowCount; row++) texts[row] = isValid(validity, row) ? entries[codes[row]] : null;
  return texts;
}

function entryReader({ offsets, values }: ByteStrings, type: SqlType, exact: boolean): ValueOfRow {
  const buffer = bufferOf(values);
  const bytesAt = (index: number): Uint8Array => new Uint8Array(values.subarray(offsets[index], offsets[index + 1]));
  const textAt = (index: number): string => buffer.toString('utf8', offsets[index], offsets[index + 1]);
  if (type.kind === 'bytea') return bytesAt;
  if (type.kind === 'uuid') return (index) => formatValue(bytesAt(index), type);
  return isDocument(type) && !exact ? (index) => JSON.parse(textAt(index)) : textAt;
}
