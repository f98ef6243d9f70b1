import { QuoinError } from '../../../core/errors.ts';
import { daysFromCivil } from '../../../core/types/calendar.ts';
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  INTEGER,
  INTERVAL,
  isTimestamp,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { type Interval, MICROS_PER_DAY } from '../../../core/types/value.ts';
import { onlyIf } from '../../logical/construct.ts';
import { type Expr, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import { parseTypeName } from '../../parse/parse.ts';
import { unsupported } from '../../parse/tree.ts';
import { castTo, unify } from '../../typing/coercion.ts';
import { isUntyped, settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { castOnAssignment } from './cast.ts';
import { coalesce } from './conditional.ts';
import { constantValue } from './expression.ts';

// The calls that the binder writes in terms of others.

/** Gives nothing for a call that the engine's function of that name is to take. */
type Lowering = (args: readonly Expr[], scope: Scope) => Expr | undefined;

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
  const type = literal(null, parseTypeName(String(name)));
  const isValid = callInternal(scope.binder.context, 'reads_as', [text, type, isUntyped(args[0]) ? TRUE : FALSE]);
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

/** Without a collation or with one of ASCII letters, PostgreSQL folds to lower case. */
const caseFold: Lowering = (args, scope) => {
  const folded = callFunction(scope.binder.context, 'lower', args);
  const { collation } = modifiersOf(folded.type);
  if (collation === undefined || /^(?:default|C|POSIX)$/.test(collation)) return folded;
  throw unsupported(`casefold under the collation "${collation}"`, 'Use lower.');
};

/** `timestamp(date, time)`. */
const dateAtTime =
  (type: SqlType): Lowering =>
  (args, scope) =>
    args.length === 2 && args[0].type.kind === 'date' && args[1].type.kind === 'time'
      ? castTo(callFunction(scope.binder.context, '+', args), type)
      : undefined;

/** The Julian day of a timestamp has a fraction, with as many decimals as a quotient. */
const julianDay =
  (name: 'extract' | 'date_part'): Lowering =>
  (args, scope) => {
    const [field, moment] = args;
    if (args.length !== 2 || !isTimestamp(moment.type) || field.kind !== 'literal') return;
    if (String(field.value).toLowerCase() !== 'julian') return;
    const call = (called: string, ...operands: Expr[]): Expr => callFunction(scope.binder.context, called, operands);
    const seconds = call(name, literal('epoch', TEXT), castTo(moment, TIME));
    const fraction =
      name === 'date_part'
        ? call('/', seconds, literal(86_400, DOUBLE))
        : call('/', call('trunc', call('*', seconds, literal(1_000_000n, BIGINT))), literal(MICROS_PER_DAY, BIGINT));
    // An infinite timestamp has no time of day.
    const orZero = coalesce([fraction, castTo(literal(0n, INTEGER), fraction.type)]);
    return call('+', call(name, field, castTo(moment, DATE)), orZero);
  };

export const LOWERED_CALLS: ReadonlyMap<string, Lowering> = new Map<string, Lowering>([
  ['casefold', caseFold],
  ['current_schema', (args) => (args.length === 0 ? literal('public', TEXT) : undefined)],
  ['date_part', julianDay('date_part')],
  ['extract', julianDay('extract')],
  ['ifnull', ifNull],
  ['timestamp', dateAtTime(TIMESTAMP)],
  ['timestamptz', dateAtTime(TIMESTAMPTZ)],
  ['pg_input_is_valid', inputIsValid],
  ['time_bucket', timeBucket],
]);
