import { QuoinError } from '../../core/errors.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { packArray } from '../../core/types/array.ts';
import { type ExactNumber, formatDecimal, powerOfTen, readExactNumber } from '../../core/types/decimal.ts';
import { digitsIn, fitsNumeric, isNumericValue, toNumeric } from '../../core/types/numeric.ts';
import type { Parameter, ScalarParameter } from '../../core/types/parameter.ts';
import { jsonOfParameter } from '../../core/types/parameter.ts';
import { partOfInstant } from '../../core/types/parse-datetime.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import type { TypeKind } from '../../core/types/sql-type.ts';
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  BYTEA,
  DOUBLE,
  decimal,
  INTEGER,
  isDocument,
  isInteger,
  isTimestamp,
  JSONB,
  MAX_DECIMAL_DIGITS,
  NULL,
  NUMERIC,
  type SqlType,
  TEXT,
  TIMESTAMPTZ,
  typeName,
} from '../../core/types/sql-type.ts';
import { fitsType } from '../../core/types/value.ts';
import { outOfRange } from '../../core/types/value-errors.ts';
import { type Expr, type Literal, literal } from '../logical/expr.ts';
import { blame } from '../parse/excerpt.ts';
import { mapLiteral } from '../prepare/run-literals.ts';
import { isCostlyToRead } from './costly-literals.ts';

// A quoted literal or a parameter has no type until its use gives it one.

/**
 * A quoted literal or a parameter, which takes the type that its place calls for. Its own `type` and `value` are
 * those that it has where nothing calls for any. It exists only while binding.
 */
export interface Untyped extends Literal {
  readonly written: Exclude<Parameter, { kind: 'null' }>;
  /** Where it stands in the SQL, for the error if it cannot be read. */
  readonly location: number | undefined;
  /** Tells when the statement began, which is what `'now'` and `'today'` refer to. */
  readonly readClock?: () => number;
}

export function isUntyped(expr: Expr): expr is Untyped {
  return 'written' in expr;
}

/** Whether the expression says nothing of the type that it should have: NULL, or a string not yet read. */
export function isUnknown(expr: Expr): boolean {
  return expr.type.kind === 'null' || (isUntyped(expr) && expr.type.kind === 'text');
}

export function untyped(written: Parameter, location?: number, readClock?: () => number): Literal | Untyped {
  if (written.kind === 'null') return literal(null, NULL);
  const { value, type, args } = naturalLiteral(written);
  return { kind: 'literal', value, type, args, written, location, readClock };
}

/** Ends an expression's wait for a type. */
export function settle(expr: Expr): Expr {
  if (!isUntyped(expr)) return expr;
  if (expr.run) return mapLiteral(expr, 'settle', undefined, settle);
  if (expr.type.kind === 'jsonb') return readAs(expr, JSONB);
  if (isOversized(expr as Expr)) throw outOfRange(NUMERIC, 'text' in expr.written ? expr.written.text : undefined);
  return literal(expr.value, expr.type);
}

function naturalLiteral(written: Untyped['written']): Literal {
  switch (written.kind) {
    case 'string':
      return literal(written.text, TEXT);
    case 'boolean':
      return literal(written.text === 'true', BOOLEAN);
    case 'number':
      return exactNumberLiteral(written.text) ?? literal(Number(written.text), DOUBLE);
    case 'bigint': {
      const number = numberLiteral(written.text);
      return isInteger(number.type) ? literal(number.value, BIGINT) : number;
    }
    case 'date':
      return literal(BigInt(written.epochMillis) * 1000n, TIMESTAMPTZ);
    case 'bytes':
      return literal(written.bytes, BYTEA);
    case 'json':
      return literal(written.text, JSONB);
    case 'array':
      if (written.items.some(({ kind }) => kind === 'json')) return literal(jsonOfParameter(written), JSONB);
      return readItems(written.items, arrayOf(naturalItemType(written.items)), undefined);
  }
}

/** The type that holds all the numbers, or the one type that all the items have, or else TEXT. */
function naturalItemType(items: readonly ScalarParameter[]): SqlType {
  const kinds = new Set<TypeKind>();
  for (const item of items) if (item.kind !== 'null') kinds.add(naturalLiteral(item).type.kind);
  if (kinds.delete('decimal')) kinds.add('numeric');
  const numbers = [INTEGER, BIGINT, NUMERIC, DOUBLE].filter(({ kind }) => kinds.has(kind));
  if (numbers.length === kinds.size) return numbers.at(-1) ?? TEXT;
  return (
    [BOOLEAN, TIMESTAMPTZ, BYTEA].find(({ kind }) => kinds.has(kind) && (kinds.size === 1 || kind === 'bytea')) ?? TEXT
  );
}

function readItems(items: readonly ScalarParameter[], type: SqlType, now: bigint | undefined): Literal {
  if (type.kind !== 'array') {
    const advice = 'To test for any of its values, write = any(…) around it.';
    throw new QuoinError('TYPE', `An array parameter cannot be read as ${typeName(type)}. ${advice}`);
  }
  const values = items.map((item) => {
    if (item.kind === 'null') return null;
    const read = readWritten(item, type.item, now);
    if (read.kind === 'literal') return read.value;
    throw new QuoinError('LIMIT', `An item of an array parameter is too long to be read as ${typeName(type.item)}.`);
  });
  return literal(packArray(values, type.item), type);
}

export const CLOCK_WORDS: RegExp = /now|today|tomorrow|yesterday/i;

/** Reads the value as the given type, as if it had been written in quotes. */
export function readAs(expr: Untyped, type: SqlType): Expr {
  if (expr.run) return mapLiteral(expr, 'read', type, (plain) => readAs(plain, type));
  const { written, location, readClock } = expr;
  const needsClock = readClock && type.kind !== 'text' && written.kind === 'string' && CLOCK_WORDS.test(written.text);
  try {
    return readWritten(written, type, needsClock ? BigInt(readClock()) * 1000n : undefined);
  } catch (error) {
    throw blame(error, location);
  }
}

function readWritten(written: Untyped['written'], type: SqlType, now: bigint | undefined): Expr {
  if (written.kind === 'array' && isDocument(type))
    return readWritten({ kind: 'json', text: jsonOfParameter(written) }, type, now);
  if (written.kind === 'json' && !isDocument(type)) {
    const what = written.text.startsWith('[') ? 'a nested array' : 'an object';
    throw new QuoinError('INPUT', `A parameter is ${what}, which can be JSON or JSONB, but not ${typeName(type)}.`);
  }
  if (written.kind === 'array') return readItems(written.items, type, now);
  if (written.kind === 'date') return literal(readDate(written.epochMillis, type), type);
  if (written.kind !== 'bytes') {
    if (isCostlyToRead(written.text, type)) return { kind: 'cast', type, args: [literal(written.text, TEXT)] };
    const value = parseValue(written.text, type, now);
    // Only the engine can tell whether a pattern is valid.
    if (type.kind === 'jsonpath' && String(value).includes(' like_regex '))
      return { kind: 'cast', type, args: [literal(value, TEXT)] };
    return literal(value, type);
  }
  if (type.kind === 'bytea' || (type.kind === 'uuid' && written.bytes.length === 16)) {
    return literal(written.bytes, type);
  }
  throw new QuoinError('TYPE', `A Uint8Array parameter cannot be read as ${typeName(type)}.`);
}

function readDate(epochMillis: number, type: SqlType): bigint | string {
  if (type.kind === 'text') return new Date(epochMillis).toISOString();
  if (type.kind !== 'date' && type.kind !== 'time' && !isTimestamp(type)) {
    throw new QuoinError('TYPE', `A Date parameter cannot be read as ${typeName(type)}.`);
  }
  const value = partOfInstant(BigInt(epochMillis) * 1000n, type);
  if (!fitsType(value, type))
    throw new QuoinError('datetime_field_overflow', `A Date parameter is out of range for ${typeName(type)}.`);
  return value;
}

/** The first of INTEGER, BIGINT, DECIMAL and NUMERIC that holds a number. Undefined if none does. */
function exactNumberLiteral(text: string): Literal | undefined {
  const number = readLiteral(text);
  if (!number || !fitsNumeric(number)) return undefined;
  const type = /^-?(\d+|0[xob].*)$/i.test(text) && [INTEGER, BIGINT].find((kind) => fitsType(number.unscaled, kind));
  return type ? literal(number.unscaled, type) : exactLiteral(toNumeric(number, text));
}

function readLiteral(text: string): ExactNumber | undefined {
  if (!/^-?0[xob]/i.test(text)) return readExactNumber(text);
  return { unscaled: text.startsWith('-') ? -BigInt(text.slice(1)) : BigInt(text), scale: 0 };
}

/** A DECIMAL of just the number's own digits, unless it has too many decimals for one. */
export function exactLiteral(number: ExactNumber): Literal {
  const { unscaled, scale } = number;
  if (scale > MAX_DECIMAL_DIGITS) return literal(number, NUMERIC);
  return literal(unscaled, decimal(Math.max(digitsIn(unscaled), scale, 1), scale));
}

/**
 * A number as SQL writes it. One with over 38 whole digits is *oversized*: it waits for a place that takes it, such as
 * a DOUBLE's, and is an error in any other. Meanwhile its value is 10^38 with its sign.
 */
export function numberLiteral(written: string): Literal | Untyped {
  checkLimit(written.length, LIMITS.scalarCharacters, 'characters in a number');
  const text = written.replaceAll('_', '');
  const exact = exactNumberLiteral(text);
  if (exact) return exact;
  const number = readLiteral(text);
  if (!number) throw outOfRange(NUMERIC, text);
  const value = { unscaled: (number.unscaled < 0n ? -1n : 1n) * powerOfTen(MAX_DECIMAL_DIGITS), scale: 0 };
  return {
    ...literal(value, NUMERIC),
    written: { kind: 'bigint', text: formatDecimal(number.unscaled, number.scale) },
  };
}

export function isOversized(expr: Expr): expr is Untyped {
  return isUntyped(expr) && expr.type.kind === 'numeric' && isNumericValue(expr.value) && !fitsNumeric(expr.value);
}
