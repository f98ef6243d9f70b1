import { QuoinError } from '../core/errors.ts';
import { normalizeJsonVector } from '../core/json/vector.ts';
import { packArray } from '../core/types/array.ts';
import { type ExactNumber, powerOfTen, readExactNumber, rescale } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import { spelledInfinity } from '../core/types/infinity.ts';
import { canonicalJson, itemsOf } from '../core/types/jsonb.ts';
import { compareNumbers, toNumeric } from '../core/types/numeric.ts';
import { parseArrayWithBounds, severalDimensions } from '../core/types/parse-array.ts';
import { parseDatetime } from '../core/types/parse-datetime.ts';
import { parseValue } from '../core/types/parse-value.ts';
import {
  isDocument,
  isExactNumber,
  isExactOrNumeric,
  isFloat,
  JSON_TYPE,
  type SqlType,
  sameType,
  scaleOf,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../core/types/sql-type.ts';
import { MICROS_PER_DAY, rangeContains, rangeOfType, type Value } from '../core/types/value.ts';
import { invalidText, quoteText, withinType } from '../core/types/value-errors.ts';
import { nullVector, vectorOf } from '../core/vectors/build.ts';
import { integersFromNumbers, numbersFromIntegers, rangeOfIntegers } from '../core/vectors/integers.ts';
import { listsOf } from '../core/vectors/lists.ts';
import { setSafeLoose } from '../core/vectors/numerics.ts';
import { bytesOf, floatsOf, isValid, type VectorOf, valueAt, wordsOf } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../core/vectors/vector.ts';
import { rowOfItem, typedArrays } from './arrays.ts';
import { multiplyIntegers } from './declared-types.ts';
import { jsonbOfValue, jsonOfValue } from './json-text.ts';
import { locatedError, type TypedVector } from './source-batch.ts';
import { readClock } from './text/dates.ts';

/* A load converts values as a cast does, except that it refuses to round. */

const DAY_OR_MONTH_FIRST = /^\s*\d\d?[/.-]\d\d?[/.-]/;
/** A zero or a plus at its start would be lost on a number. */
const CODE = /^\s*(?:-?0\d|\+\d+\s*$)/;
/** Such as `48210e3`. Programs write an exponent after one digit that is not zero, or with a sign. */
const HASH = /^\s*(?:\d{2,}e\d|0e[1-9])\d*\s*$/i;
/** A decimal with at most 15 digits is the shortest text of the double nearest to it. */
const FAITHFUL_UNSCALED = 1e15;

function wouldRound(text: string, type: SqlType): QuoinError {
  return new QuoinError(
    'numeric_value_out_of_range',
    `${quoteText(text)} does not fit ${typeName(type)} without rounding.`,
  );
}

/** A JSON array, or PostgreSQL's text for one, which may also start with a bracket: `[0:1]={7,8}`. */
function parseItemsExactly(text: string, item: SqlType): Uint8Array {
  const isJson = /^\s*\[/.test(text) && !/}\s*$/.test(text);
  const textOf = (json: string): string | null => {
    if (json === 'null') return null;
    if (isDocument(item)) return json;
    if (json.startsWith('[')) throw severalDimensions();
    return json.startsWith('"') ? JSON.parse(json) : json;
  };
  const { items, lower } = isJson
    ? { items: itemsOf(canonicalJson(text)).map(textOf), lower: 1 }
    : parseArrayWithBounds(text);
  const values = items.map((written) => (written === null ? null : parseExactly(written, item)));
  return packArray(values, item, lower);
}

/** Lists have no lower bounds, and no source of arrays has any. */
function convertItems(arrays: Vector, from: SqlType, to: SqlType, { placeOf, isInferred }: Conversion): Vector {
  const lists = listsOf(arrays, rowCountOf(arrays), from);
  const items = { type: from.kind === 'jsonb' ? JSON_TYPE : from, vector: lists.items };
  const vector = convertVector(items, to, { placeOf: (item) => placeOf(rowOfItem(lists.offsets, item)), isInferred });
  return typedArrays({ ...lists, items: { type: to, vector } }).vector;
}

export function parseExactly(text: string, type: SqlType): Value {
  if (type.kind === 'array') return parseItemsExactly(text, type.item);
  if (type.kind === 'numeric') {
    const number = readExactNumber(text.trim());
    if (!number) throw invalidText(text, type);
    const stored = toNumeric(number, text);
    if (stored !== number && compareNumbers(stored, number) !== 0) throw wouldRound(text, type);
    return stored;
  }
  if (isExactNumber(type)) {
    const number = readExactNumber(text.trim());
    if (!number) throw invalidText(text, type);
    const unscaled = withinType(rescale(number.unscaled, number.scale, scaleOf(type)), type, text);
    if (rescale(unscaled, scaleOf(type), number.scale) !== number.unscaled) throw wouldRound(text, type);
    return unscaled;
  }
  if (type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'timestamptz') {
    if (DAY_OR_MONTH_FIRST.test(text)) throw invalidText(text, type, 'write the year first, like 2024-02-29');
    if (type.kind === 'date' && !spelledInfinity(text) && parseDatetime(text, TIMESTAMP) % MICROS_PER_DAY !== 0n) {
      throw wouldRound(text, type);
    }
    return parseDatetime(text, type);
  }
  const value = parseValue(text, type);
  if (type.kind === 'real' && Number.isFinite(value) && value !== Number(text) && text !== formatValue(value, type)) {
    // 0.1 is as much a REAL as a DOUBLE: what counts is that every digit given comes back.
    const digits = text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '').length;
    if (Number((value as number).toPrecision(Math.min(digits, 100))) !== Number(text)) throw wouldRound(text, type);
  }
  return value;
}

/** Whether the double nearest to a number gives all its digits back. */
export function fitsDouble(text: string): boolean {
  const number = readExactNumber(text.trim());
  const double = Number(text);
  if (!number || !Number.isFinite(double)) return !number;
  const isSame = (printed: string): boolean => {
    const { unscaled, scale } = readExactNumber(printed) as ExactNumber;
    const finest = Math.max(scale, number.scale);
    return rescale(unscaled, scale, finest) === rescale(number.unscaled, number.scale, finest);
  };
  const digits = String(number.unscaled).replace(/^-|0+$/g, '').length;
  return isSame(String(double)) || isSame(double.toPrecision(Math.max(1, Math.min(digits, 100))));
}

/** Refuses what SQL reads as the type, but nobody has said is one: `007` or `yes` may be meant as they stand. */
function checkInferable(text: string, to: SqlType): void {
  if (to.kind === 'boolean' && !/^(?:true|false)$/i.test(text)) throw invalidText(text, to);
  const dropsZone = to.kind === 'date' || to.kind === 'timestamp';
  if (dropsZone && parseExactly(text, TIMESTAMP) !== parseExactly(text, TIMESTAMPTZ)) {
    throw invalidText(text, to, 'it would lose its time zone');
  }
  if (to.kind === 'time' && readClock(text.trim())?.hasZone !== false) {
    throw invalidText(text, to, 'it is not a time of day alone');
  }
  if (!isExactOrNumeric(to) && !isFloat(to)) return;
  if (HASH.test(text)) throw invalidText(text, to, 'it seems to be a code');
  if (CODE.test(text)) throw invalidText(text, to, 'it would lose its first character');
  if (isFloat(to) && !fitsDouble(text)) throw wouldRound(text, to);
}

function convertValue(value: NonNullable<Value>, from: SqlType, to: SqlType, isInferred: boolean): Value {
  if (from.kind === 'json' && to.kind === 'jsonb') return parseValue(value as string, to);
  if (to.kind === 'json' && (from.kind !== 'text' || isInferred)) return jsonOfValue(value, from);
  if (to.kind === 'jsonb' && from.kind === 'text' && isInferred) return canonicalJson(JSON.stringify(value));
  if (to.kind === 'jsonb' && from.kind !== 'text') return jsonbOfValue(value, from);
  if (from.kind === 'real' && to.kind === 'double') return value;
  if (from.kind === 'uuid' && to.kind === 'bytea') return value;
  if (from.kind === 'bytea' && to.kind === 'uuid')
    return parseValue(Buffer.from(value as Uint8Array).toString('hex'), to);
  if (from.kind === 'bytea' && to.kind === 'text') {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(value as Uint8Array);
  }
  if (from.kind === 'double' && to.kind === 'text') return String(value);
  const json = isDocument(from) ? String(value) : undefined;
  if (json === 'null' && to.kind === 'array') return null;
  const text = json?.startsWith('"') ? JSON.parse(json) : formatValue(value, from);
  if ((isExactOrNumeric(from) || isFloat(from)) && (to.kind === 'date' || to.kind.startsWith('time'))) {
    throw invalidText(text, to, 'it is a number');
  }
  if (isInferred) checkInferable(text, to);
  const converted = parseExactly(text, to);
  const isWhole = isExactNumber(from) && scaleOf(from) === 0;
  if (isWhole && typeof converted === 'number' && BigInt(converted) !== value) throw wouldRound(text, to);
  return converted;
}

export interface Conversion {
  /** Names a row in an error. */
  readonly placeOf: (row: number) => string;
  /** Nobody has declared the new type. So TEXT becomes a JSON string rather than being read as JSON, and `007` no number. */
  readonly isInferred: boolean;
}

export function convertVector({ type, vector, stringRows }: TypedVector, to: SqlType, conversion: Conversion): Vector {
  const jsonTextRows = new Set(isDocument(to) && !conversion.isInferred ? stringRows : []);
  if (sameType(type, to) && jsonTextRows.size === 0) return vector;
  if (type.kind === 'null') return nullVector(rowCountOf(vector), to);
  if (type.kind === 'array' && to.kind === 'array') return convertItems(vector, type.item, to.item, conversion);
  if (type.kind === 'text' && to.kind === 'jsonb' && !conversion.isInferred && jsonTextRows.size === 0) {
    const texts = vector as VectorOf<'bytes' | 'dictionary'>;
    return normalizeJsonVector(texts, (error, row) => locatedError(conversion.placeOf(row), error));
  }
  const inBulk = isExactNumber(to)
    ? toExactNumbers(vector, type, to)
    : to.kind === 'numeric'
      ? toNumerics(vector, type)
      : toDoubles(vector, type, to);
  if (inBulk) return inBulk;
  const values = new Array<Value>(rowCountOf(vector));
  for (let row = 0; row < values.length; row++) {
    const value = valueAt(vector, type, row);
    try {
      if (jsonTextRows.has(row)) values[row] = parseValue(JSON.parse(value as string), to);
      else values[row] = value === null ? null : convertValue(value, type, to, conversion.isInferred);
    } catch (error) {
      throw locatedError(conversion.placeOf(row), error);
    }
  }
  return vectorOf(values, to);
}

/** The usual conversions between numbers, without a detour through text. Undefined if any row needs a closer look. */
function toExactNumbers(vector: Vector, from: SqlType, to: SqlType): Vector | undefined {
  const source = from.kind === 'double' ? unscaleDoubles(vector as VectorOf<'float'>, scaleOf(to)) : vector;
  const shift = from.kind === 'double' ? 0 : scaleOf(to) - scaleOf(from);
  if (source?.layout !== 'integer' || shift < 0 || !(isExactNumber(from) || from.kind === 'double')) return undefined;
  const factor = powerOfTen(shift);
  const range = rangeOfIntegers(source);
  const allowed = rangeOfType(to);
  const fits = !range || !allowed || rangeContains(allowed, { min: range.min * factor, max: range.max * factor });
  return fits ? multiplyIntegers(source, factor) : undefined;
}

function toDoubles(vector: Vector, from: SqlType, to: SqlType): Vector | undefined {
  const isShort = to.kind === 'double' && isExactNumber(from) && scaleOf(from) <= 15;
  if (!isShort || vector.layout !== 'integer' || vector.width === 16) return undefined;
  const { min = 0n, max = 0n } = rangeOfIntegers(vector) ?? {};
  if (min <= -FAITHFUL_UNSCALED || max >= FAITHFUL_UNSCALED) return undefined;
  // Both operands are exact, so the quotient is the double nearest to the number.
  const divisor = 10 ** scaleOf(from);
  const doubles = numbersFromIntegers(vector).map((unscaled) => unscaled / divisor);
  return { layout: 'float', width: 8, values: bytesOf(doubles), validity: vector.validity };
}

/** Likewise to NUMERIC, where a DOUBLE has the scale of its shortest text. */
function toNumerics(vector: Vector, from: SqlType): Vector | undefined {
  const isNarrow = isExactNumber(from) && vector.layout === 'integer' && vector.width <= 8;
  if (!isNarrow && (from.kind !== 'double' || vector.layout !== 'float')) return undefined;
  const numbers = vector.layout === 'float' ? floatsOf(vector) : numbersFromIntegers(vector);
  const values = new Uint8Array(numbers.length * LOOSE_BYTES);
  const words = wordsOf(values);
  for (let row = 0; row < numbers.length; row++) {
    if (!isValid(vector.validity, row)) continue;
    let [digits, places] = [Math.round(numbers[row]), 0];
    for (let factor = 1; digits / factor !== numbers[row] && factor <= FAITHFUL_UNSCALED; places++) {
      factor *= 10;
      digits = Math.round(numbers[row] * factor);
    }
    if (!(Math.abs(digits) < FAITHFUL_UNSCALED) || places > 15) return undefined;
    setSafeLoose(words, row, digits, places + scaleOf(from));
  }
  return { layout: 'numeric', width: LOOSE_BYTES, values, validity: vector.validity };
}

function unscaleDoubles(vector: VectorOf<'float'>, scale: number): Vector | undefined {
  if (scale > 15) return undefined;
  const floats = floatsOf(vector);
  const unscaled = new Float64Array(floats.length);
  const factor = 10 ** scale;
  for (let row = 0; row < floats.length; row++) {
    if (!isValid(vector.validity, row)) continue;
    unscaled[row] = Math.round(floats[row] * factor);
    if (Math.abs(unscaled[row]) >= FAITHFUL_UNSCALED || unscaled[row] / factor !== floats[row]) return undefined;
  }
  return integersFromNumbers(unscaled, vector.validity);
}
