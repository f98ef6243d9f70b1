import type { CollateClause, TypeCast } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { parseInterval } from '../../../core/types/parse-interval.ts';
import { INTEGER, INTERVAL, type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import type { Interval } from '../../../core/types/value.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName, MICROSECOND_DIGITS, readTypeName, resolveType, type WrittenType } from '../../parse/type-name.ts';
import { canCast } from '../../typing/casts.ts';
import { castsOnAssignment, castTo } from '../../typing/coercion.ts';
import { isUntyped } from '../../typing/untyped.ts';
import { callFunction } from '../call.ts';
import type { Scope } from '../scope.ts';
import { bindExpr } from './expression.ts';

export function bindCast({ arg, typeName: written, ...rest }: TypeCast, scope: Scope): Expr {
  refuseRest(rest);
  const type = readTypeName(written);
  const [digits] = type.modifiers;
  const operand = bindExpr(arg, scope);
  if (!type.name.startsWith('time') || digits === undefined || digits >= MICROSECOND_DIGITS)
    return castExplicitly(operand, type);
  const exact = castExplicitly(operand, { name: type.name, modifiers: [] });
  return callFunction(scope.binder.context, type.name, [exact, literal(BigInt(digits), INTEGER)]);
}

export function castExplicitly(expr: Expr, written: WrittenType): Expr {
  const { name, modifiers } = written;
  if (name === 'interval' && modifiers.length === 1 && isUntyped(expr) && 'text' in expr.written) {
    checkLimit(expr.written.text.length, LIMITS.scalarCharacters, 'characters in an interval');
    return literal(intervalWithFields(expr.written.text, modifiers[0]), INTERVAL);
  }
  const type = resolveType(written);
  if (!isUntyped(expr) && !canCast(expr.type, type)) {
    throw new QuoinError('cannot_coerce', `Cannot cast ${typeName(expr.type)} to ${typeName(type)}.`);
  }
  return castTo(expr, type);
}

/** Converts a value for a place of a fixed type, such as a table's column or LIMIT. */
export function castOnAssignment(expr: Expr, type: SqlType, place: string): Expr {
  if (isUntyped(expr) || castsOnAssignment(expr.type, type)) return castTo(expr, type);
  throw new QuoinError('TYPE', `${place} needs ${typeName(type)}, not ${typeName(expr.type)}. Add a cast.`);
}

/** The parser's bit for each field of `INTERVAL '…' DAY TO HOUR`, finest first. */
const FIELD_BITS = { second: 1 << 12, minute: 1 << 11, hour: 1 << 10, day: 1 << 3, month: 1 << 1, year: 1 << 2 };

/** The finest field gives a bare number its unit, and whatever is finer still is dropped. */
function intervalWithFields(text: string, fields: number): Interval {
  const [unit] = Object.entries(FIELD_BITS).find(([, bit]) => fields & bit) ?? ['second'];
  let spelled = text.trim();
  if (/(^|\s)[+-]?[\d.]+$/.test(spelled)) spelled += ` ${unit}`;
  else if (fields === (FIELD_BITS.minute | FIELD_BITS.second) && /^[+-]?\d+:\d+$/.test(spelled)) spelled += '.0';
  const { months, days, micros } = parseInterval(spelled);
  if (unit === 'year') return { months: months - (months % 12), days: 0, micros: 0n };
  if (unit === 'month') return { months, days: 0, micros: 0n };
  if (unit === 'day') return { months, days, micros: 0n };
  const step = unit === 'hour' ? 3_600_000_000n : unit === 'minute' ? 60_000_000n : 1n;
  return { months, days, micros: micros - (micros % step) };
}

/** The collations that order text by its bytes, as Quoin always does. */
const BYTE_COLLATIONS: ReadonlySet<string> = new Set(['C', 'POSIX', 'ucs_basic', 'pg_c_utf8', 'default']);

export function bindCollate({ arg, collname, ...rest }: CollateClause, scope: Scope): Expr {
  refuseRest(rest);
  const name = builtInName(collname);
  if (!BYTE_COLLATIONS.has(name)) throw unsupported(`The collation "${name}"`, 'Text compares by its UTF-8 bytes.');
  const expr = bindExpr(arg, scope);
  if (expr.type.kind === 'text' || expr.type.kind === 'null') return castTo(expr, TEXT);
  throw new QuoinError('TYPE', `COLLATE needs TEXT, not ${typeName(expr.type)}.`);
}
