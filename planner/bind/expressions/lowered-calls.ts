import { QuoinError } from '../../../core/errors.ts';
import { daysFromCivil } from '../../../core/types/calendar.ts';
import {
  BOOLEAN,
  INTEGER,
  INTERVAL,
  type SqlType,
  TEXT,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../core/types/sql-type.ts';
import { type Interval, MICROS_PER_DAY } from '../../../core/types/value.ts';
import { onlyIf } from '../../logical/construct.ts';
import { type Expr, isNull, literal, not } from '../../logical/expr.ts';
import { parseTypeName } from '../../parse/parse.ts';
import { castTo, unify } from '../../typing/coercion.ts';
import { isUntyped, settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { castOnAssignment } from './cast.ts';
import { coalesce } from './conditional.ts';
import { constantValue } from './expression.ts';

// The functions that the engine does not know, since the binder writes them in terms of others.

type Lowering = (args: readonly Expr[], scope: Scope) => Expr;

function requireForm(isRight: boolean, name: string, args: readonly Expr[], takes: string): void {
  if (isRight) return;
  const given = args.map(({ type }) => typeName(type)).join(', ');
  throw new QuoinError('no_matching_overload', `There is no function ${name}(${given}). It takes ${takes}.`);
}

const ifNull: Lowering = (args) => {
  requireForm(args.length === 2, 'ifnull', args, 'two values');
  return coalesce(unify(args, 'ifnull'));
};

const inputIsValid: Lowering = (args, scope) => {
  const areTexts = args.every(({ type }) => type.kind === 'text' || type.kind === 'null');
  requireForm(args.length === 2 && areTexts, 'pg_input_is_valid', args, '(TEXT, TEXT)');
  const [text, written] = args.map((arg) => castTo(arg, TEXT));
  const name = constantValue(written, scope, 'the type of pg_input_is_valid');
  if (name === null) return literal(null, BOOLEAN);
  const isValid = callInternal(scope.binder.context, 'reads_as', [text, literal(null, parseTypeName(String(name)))]);
  return onlyIf(not(isNull(text)), isValid);
};

/** Buckets of months are counted from the start of 2000, and others from its first Monday. */
const defaultOrigin = (ofMonths: boolean, type: SqlType): Expr =>
  literal(BigInt(daysFromCivil(2000, 1, ofMonths ? 1 : 3)) * MICROS_PER_DAY, type);

/** DuckDB's `time_bucket(width, time)`, with an origin, an offset or a time zone as a third argument. */
const timeBucket: Lowering = (args, scope) => {
  const { context } = scope.binder;
  const call = (name: string, ...operands: Expr[]): Expr => callFunction(context, name, operands);
  const takes = 'an interval, a date or a timestamp, and perhaps an origin, an offset or a time zone';
  requireForm(args.length === 2 || args.length === 3, 'time_bucket', args, takes);
  const time = isUntyped(args[1]) || args[1].type.kind === 'null' ? castTo(args[1], TIMESTAMP) : args[1];
  requireForm(/^(date|timestamp)/.test(time.type.kind), 'time_bucket', args, takes);
  const value = constantValue(castOnAssignment(args[0], INTERVAL, 'time_bucket'), scope, 'the width of time_bucket');
  if (value === null) return literal(null, time.type);
  const { months, days, micros } = value as Interval;
  const isPositive = months === 0 ? BigInt(days) * MICROS_PER_DAY + micros > 0n : months > 0;
  if (!isPositive || (months !== 0 && (days !== 0 || micros !== 0n))) {
    const message = 'The width of time_bucket must be above zero, and must not mix months with days or hours.';
    throw new QuoinError('invalid_parameter_value', message);
  }
  const bucket = (moment: Expr, origin: Expr = defaultOrigin(months !== 0, moment.type)): Expr =>
    months === 0
      ? call('date_bin', literal(value, INTERVAL), moment, origin)
      : callInternal(context, 'month_bin', [literal(BigInt(months), INTEGER), moment, origin]);
  const moment = time.type.kind === 'date' ? castTo(time, TIMESTAMP) : time;
  const third = args.at(2);
  if (!third) return castTo(bucket(moment), time.type);
  if (third.type.kind === 'interval') return castTo(call('+', bucket(call('-', moment, third)), third), time.type);
  if (third.type.kind !== 'text' || (isUntyped(third) && time.type.kind !== 'timestamptz'))
    return castTo(bucket(moment, castOnAssignment(third, moment.type, 'The origin of time_bucket')), time.type);
  const [zone, instant] = [settle(third), castTo(time, TIMESTAMPTZ)];
  // Days and months follow the zone's calendar. Hours are evenly spaced from its midnight at the origin.
  return micros === 0n
    ? call('timezone', zone, bucket(call('timezone', zone, instant)))
    : bucket(instant, call('timezone', zone, defaultOrigin(false, TIMESTAMP)));
};

export const LOWERED_CALLS: ReadonlyMap<string, Lowering> = new Map([
  ['ifnull', ifNull],
  ['pg_input_is_valid', inputIsValid],
  ['time_bucket', timeBucket],
]);
