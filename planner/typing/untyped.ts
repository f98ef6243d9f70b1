import { QuoinError } from '../../core/errors.ts';
import { splitTimestamp } from '../../core/types/calendar.ts';
import { magnitudeOf, readExactNumber, rescale, withoutSeparators } from '../../core/types/decimal.ts';
import type { ScalarParameter } from '../../core/types/parameter.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import {
  BIGINT,
  BOOLEAN,
  BYTEA,
  DOUBLE,
  decimal,
  INTEGER,
  isInteger,
  isTimestamp,
  MAX_DECIMAL_DIGITS,
  NULL,
  type SqlType,
  TEXT,
  TIMESTAMPTZ,
  typeName,
} from '../../core/types/sql-type.ts';
import { fitsType } from '../../core/types/value.ts';
import { type Expr, type Literal, literal } from '../logical/expr.ts';
import { isCostlyToRead } from './costly-literals.ts';

/**
 * A quoted literal or a parameter, which takes the type that its place calls for. Its own `type` and `value` are
 * those that it has where nothing calls for any. It exists only while binding.
 */
export interface Untyped extends Literal {
  readonly written: Exclude<ScalarParameter, { kind: 'null' }>;
}

export function isUntyped(expr: Expr): expr is Untyped {
  return 'written' in expr;
}

/** Whether the expression says nothing of the type that it should have: NULL, or a string not yet read. */
export function isUnknown(expr: Expr): boolean {
  return expr.type.kind === 'null' || (isUntyped(expr) && expr.written.kind === 'string');
}

export function untyped(written: ScalarParameter): Literal | Untyped {
  if (written.kind === 'null') return literal(null, NULL);
  const { value, type, args } = naturalLiteral(written);
  return { kind: 'literal', value, type, args, written };
}

/** Ends an expression's wait for a type. */
export function settle(expr: Expr): Expr {
  return isUntyped(expr) ? literal(expr.value, expr.type) : expr;
}

function naturalLiteral(written: Untyped['written']): Literal {
  switch (written.kind) {
    case 'string':
      return literal(written.text, TEXT);
    case 'boolean':
      return literal(written.text === 'true', BOOLEAN);
    case 'number':
      return numberLiteral(written.text);
    case 'bigint': {
      const number = numberLiteral(written.text);
      return isInteger(number.type) ? literal(number.value, BIGINT) : number;
    }
    case 'date':
      return literal(BigInt(written.epochMillis) * 1000n, TIMESTAMPTZ);
    case 'bytes':
      return literal(written.bytes, BYTEA);
  }
}

/** Reads the value as the given type, as if it had been written in quotes. */
export function readAs(expr: Untyped, type: SqlType): Expr {
  const { written } = expr;
  if (written.kind === 'date') return literal(readDate(written.epochMillis, type), type);
  if (written.kind !== 'bytes') {
    if (isCostlyToRead(written.text, type)) return { kind: 'cast', type, args: [literal(written.text, TEXT)] };
    return literal(parseValue(written.text, type), type);
  }
  if (type.kind === 'bytea' || (type.kind === 'uuid' && written.bytes.length === 16)) {
    return literal(written.bytes, type);
  }
  throw new QuoinError('TYPE', `A Uint8Array parameter cannot be read as ${typeName(type)}.`);
}

function readDate(epochMillis: number, type: SqlType): bigint | string {
  if (type.kind === 'text') return new Date(epochMillis).toISOString();
  const micros = BigInt(epochMillis) * 1000n;
  const { days, time } = splitTimestamp(micros);
  if (type.kind === 'time') return time;
  if (type.kind !== 'date' && !isTimestamp(type)) {
    throw new QuoinError('TYPE', `A Date parameter cannot be read as ${typeName(type)}.`);
  }
  const value = type.kind === 'date' ? BigInt(days) : micros;
  if (!fitsType(value, type)) throw new QuoinError('DATA', `A Date parameter is out of range for ${typeName(type)}.`);
  return value;
}

/** A number as SQL writes it: the first of INTEGER, BIGINT and DECIMAL that holds it, or else a DOUBLE. */
export function numberLiteral(written: string): Literal {
  const text = written.replaceAll('_', '');
  if (/^-?(\d{1,40}|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(text)) {
    const value = text.startsWith('-') ? -BigInt(text.slice(1)) : BigInt(text);
    if (fitsType(value, INTEGER)) return literal(value, INTEGER);
    if (fitsType(value, BIGINT)) return literal(value, BIGINT);
    return decimalLiteral(String(value)) ?? literal(Number(value), DOUBLE);
  }
  return decimalLiteral(text) ?? literal(parseValue(text, DOUBLE), DOUBLE);
}

/** The text as a DECIMAL of just its own digits. Undefined if it is no number, or has too many. */
export function decimalLiteral(text: string): Literal | undefined {
  const number = readExactNumber(withoutSeparators(text));
  if (!number || Math.abs(number.scale) > MAX_DECIMAL_DIGITS) return;
  const scale = Math.max(number.scale, 0);
  const unscaled = rescale(number.unscaled, number.scale, scale);
  const precision = Math.max(String(magnitudeOf(unscaled)).length, scale);
  return precision > MAX_DECIMAL_DIGITS ? undefined : literal(unscaled, decimal(precision, scale));
}
