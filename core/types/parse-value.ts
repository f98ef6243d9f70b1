import { checkRoomForText } from '../js-heap.ts';
import { canonicalPath } from '../jsonpath/write.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import { packArray } from './array.ts';
import { type ExactNumber, nearestReal, readExactNumber, withoutSeparators } from './decimal.ts';
import { readHexFloat } from './hex-float.ts';
import { checkedJson } from './json-text.ts';
import { canonicalJson } from './jsonb.ts';
import { digitsAt, toNumeric } from './numeric.ts';
import { parseArrayWithBounds } from './parse-array.ts';
import { parseDatetime } from './parse-datetime.ts';
import { parseInterval } from './parse-interval.ts';
import { cellsOfRecord, packRecord } from './record-text.ts';
import type { RecordType } from './sql-type.ts';
import { BOOLEAN, BYTEA, type DecimalType, type SqlType, UUID } from './sql-type.ts';
import { modifiersOf, withinLength } from './text-type.ts';
import { atResolution, resolutionOf } from './time-resolution.ts';
import type { Interval, Value } from './value.ts';
import { invalidText, outOfRange, withinType } from './value-errors.ts';

const WHOLE_NUMBER = /^([+-]?)(\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i;
const DIGIT_SEPARATOR = /(?<=[\da-fxo])_(?=[\da-f])/gi;
const FLOAT = /^[+-]?(\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const NOT_FINITE = /^([+-]?)(?:(nan)|inf|infinity)$/i;
const UUID_DIGITS = /^(?:[\da-f]{4}-?){7}[\da-f]{4}$/i;

/**
 * Reads a value from text, as PostgreSQL's cast from TEXT does. Throws a DATA error if it is not one. `now` is the
 * instant that `'now'` and `'today'` refer to, where they are allowed.
 */
export function parseValue(text: string, type: SqlType, now?: bigint): Value {
  switch (type.kind) {
    case 'null':
      return null;
    case 'text':
      return text;
    case 'boolean':
      return parseBoolean(text);
    case 'smallint':
    case 'integer':
    case 'bigint':
      return parseInteger(text, type);
    case 'decimal':
      return parseDecimal(text, type);
    case 'numeric':
      return toNumeric(parseExact(text, type), text);
    case 'real':
    case 'double':
      return parseFloating(text, type);
    case 'bytea':
      return parseBytea(text);
    case 'uuid':
      return parseUuid(text);
    case 'record':
      return packRecord(unpackRecord(text, type), type);
    case 'json':
      return checkedJson(text);
    case 'jsonb':
      return canonicalJson(text);
    case 'array': {
      const { items, lower } = parseArrayWithBounds(text);
      const values = items.map((item) => (item === null ? null : parseValue(item, type.item, now)));
      return packArray(values, type.item, lower);
    }
    case 'jsonpath':
      return canonicalPath(text);
    case 'interval':
      return parseInterval(text, resolutionOf(type));
    default:
      return parseDatetime(text, type, now);
  }
}

export function unpackRecord(text: string, type: RecordType): Value[] {
  return cellsOfRecord(text, type).map((cell, place) =>
    cell === null ? null : parseField(cell, type.fields[place].type),
  );
}

/** Reads a text as a column of the type would, and pads a CHAR(n) as a row shows it. */
export function parseField(text: string, type: SqlType): Value {
  if (type.kind === 'array') {
    const { items, lower } = parseArrayWithBounds(text);
    const padding = modifiersOf(type.item).form === 'char' ? (modifiersOf(type.item).length ?? 0) : 0;
    checkLimit(items.length * padding, LIMITS.arrayBytes, 'bytes in an array');
    checkRoomForText(items.length * padding);
    return packArray(
      items.map((item) => (item === null ? null : parseField(item, type.item))),
      type.item,
      lower,
    );
  }
  const { form, length } = modifiersOf(type);
  if (length !== undefined) {
    const kept = withinLength(text, type);
    return form === 'char' ? kept + ' '.repeat(length - [...kept].length) : kept;
  }
  const [value, resolution] = [parseValue(text, type), resolutionOf(type)];
  return resolution ? atResolution(value as bigint | Interval, type, resolution) : value;
}

function parseBoolean(text: string): boolean {
  const word = text.trim().toLowerCase();
  if (/^(?:t|tr|tru|true|y|ye|yes|on|1)$/.test(word)) return true;
  if (/^(?:f|fa|fal|fals|false|n|no|of|off|0)$/.test(word)) return false;
  throw invalidText(text, BOOLEAN);
}

function parseInteger(text: string, type: SqlType): bigint {
  const [, sign, digits] = WHOLE_NUMBER.exec(text.trim().replace(DIGIT_SEPARATOR, '')) ?? [];
  if (digits === undefined) throw invalidText(text, type);
  return withinType(sign === '-' ? -BigInt(digits) : BigInt(digits), type, text);
}

export function parseExact(text: string, type: SqlType): ExactNumber {
  const [, sign, digits] = WHOLE_NUMBER.exec(text.trim().replace(DIGIT_SEPARATOR, '')) ?? [];
  const isInOtherBase = digits !== undefined && /^0[xob]/i.test(digits);
  const number = isInOtherBase
    ? { unscaled: sign === '-' ? -BigInt(digits) : BigInt(digits), scale: 0 }
    : readExactNumber(withoutSeparators(text));
  if (number) return number;
  throw invalidText(text, type, NOT_FINITE.test(text.trim()) ? 'only a DOUBLE can be NaN or infinite' : undefined);
}

function parseDecimal(text: string, type: DecimalType): bigint {
  return withinType(digitsAt(parseExact(text, type), type.scale), type, text);
}

function parseFloating(text: string, type: SqlType): number {
  const trimmed = text.trim();
  const mantissa = FLOAT.exec(trimmed)?.[1];
  if (mantissa === undefined) {
    const hexadecimal = readHexFloat(trimmed, type.kind === 'real' ? 'real' : 'double');
    if (hexadecimal === 'out of range') throw outOfRange(type, text);
    if (hexadecimal !== undefined) return hexadecimal;
    const special = NOT_FINITE.exec(trimmed);
    if (!special) throw invalidText(text, type);
    return special[2] ? Number.NaN : Number(`${special[1]}Infinity`);
  }
  const value = type.kind === 'real' ? nearestReal(Number(trimmed), () => readExactNumber(trimmed)) : Number(trimmed);
  if (!Number.isFinite(value) || (value === 0 && /[1-9]/.test(mantissa))) throw outOfRange(type, text);
  return value;
}

function parseBytea(text: string): Uint8Array {
  if (text.startsWith('\\x')) return parseHex(text.slice(2));
  return parseEscapedBytes(text);
}

export function parseHex(text: string): Uint8Array {
  // Space may stand only between bytes.
  const digits = text.replace(/[ \t\n\r]*(\S\S|$)/gy, '$1');
  if (digits.length % 2 !== 0 || /[^\da-f]/i.test(digits))
    throw invalidText(text, BYTEA, 'expected pairs of hex digits', 'invalid_parameter_value');
  return new Uint8Array(Buffer.from(digits, 'hex'));
}

/** Reads text in which a backslash starts three octal digits or another backslash. */
export function parseEscapedBytes(text: string): Uint8Array {
  const bytes = Buffer.from(text)
    .toString('latin1')
    .replace(/\\(\\|[0-3][0-7]{2})?/g, (_, escaped?: string) => {
      if (!escaped) throw invalidText(text, BYTEA, 'a backslash must start three octal digits');
      return escaped === '\\' ? escaped : String.fromCharCode(Number.parseInt(escaped, 8));
    });
  return new Uint8Array(Buffer.from(bytes, 'latin1'));
}

function parseUuid(text: string): Uint8Array {
  const digits = text.startsWith('{') && text.endsWith('}') ? text.slice(1, -1) : text;
  if (!UUID_DIGITS.test(digits)) throw invalidText(text, UUID);
  return parseHex(digits.replaceAll('-', ''));
}
