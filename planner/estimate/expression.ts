import { isInteger, type SqlType } from '../../core/types/sql-type.ts';
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import { type Call, type Expr, exampleOf, exprKey } from '../logical/expr.ts';
import { isNumber } from '../typing/coercion.ts';
import { type ColumnEstimate, opaqueColumn, type RowsEstimate } from './column-estimate.ts';
import { type Spread, spreadOfArithmetic, toNumber, uniform } from './spread.ts';

/** How many values `extract` can give for the fields that repeat. */
const FIELD_VALUES: ReadonlyMap<unknown, number> = new Map(
  Object.entries({ quarter: 4, month: 12, week: 53, day: 31, doy: 366, dow: 7, isodow: 7, hour: 24, minute: 60 }),
);

/** The length in days of the units that `date_trunc` cuts to. */
const UNIT_DAYS: ReadonlyMap<unknown, number> = new Map(
  Object.entries({ year: 365.25, quarter: 91.3, month: 30.4, week: 7, day: 1, hour: 1 / 24, minute: 1 / 1440 }),
);

/** A guess at how many different characters one place in a text takes. */
const CHARACTERS_IN_USE = 16;

/** Estimates an expression over some rows as if it were one of their columns. */
export function estimateExpr(expr: Expr, input: RowsEstimate): ColumnEstimate {
  if (expr.kind === 'column') return input.column(expr.id) ?? opaqueColumn(expr.id, input.rows);
  const identity = exprKey(expr);
  const example = exampleOf(expr);
  if (example !== undefined) {
    const value = toNumber(example, expr.type);
    const spread = value === undefined ? undefined : uniform(value, value);
    return { identity, distinct: 1, domain: 1, nullShare: example === null ? 1 : 0, origins: [], spread };
  }
  if (expr.type.kind === 'boolean') return opaqueColumn(identity, 2);
  const args = expr.args.map((arg) => estimateExpr(arg, input));
  switch (expr.kind) {
    case 'cast':
      return estimateCast(args[0], expr.args[0].type, expr.type, identity);
    case 'call':
      return expr.fn.volatile ? opaqueColumn(identity, input.rows) : estimateCall(expr, args, input.rows);
    case 'items':
      return { ...args[0], identity };
    case 'item':
      return opaqueColumn(identity, input.rows);
    case 'coalesce':
      return { ...args[0], identity, nullShare: args.reduce((share, arg) => share * arg.nullShare, 1) };
    default: {
      const results = args.filter((_, at) => at % 2 === 1 || at === args.length - 1);
      const distinct = results.reduce((sum, result) => sum + result.distinct, 0);
      const varying = results.filter((result) => result.domain > 1);
      return varying.length === 1
        ? { ...varying[0], identity }
        : opaqueColumn(identity, Math.min(distinct, input.rows));
    }
  }
}

function estimateCast(operand: ColumnEstimate, from: SqlType, to: SqlType, identity: string): ColumnEstimate {
  if (isNumber(from) && isNumber(to)) return { ...operand, identity };
  const days = daysOf(operand.spread, from);
  const unitsPerDay = unitsPerDayOf(to);
  if (!days || !unitsPerDay) return { ...operand, identity, spread: undefined };
  const cast = { ...operand, identity, spread: uniform(days.min * unitsPerDay, days.max * unitsPerDay) };
  return to.kind === 'date' ? atMost(cast, days.max - days.min + 1) : cast;
}

function estimateCall(call: Call, args: readonly ColumnEstimate[], rows: number): ColumnEstimate {
  const varying = args.filter((arg) => arg.domain > 1);
  const distinct = varying.reduce((product, arg) => product * arg.distinct, 1);
  const [a, b] = args;
  const isArithmetic = args.length === 2 && !isTimestamp(call.type);
  const result: ColumnEstimate = {
    ...(varying.length === 1 ? varying[0] : opaqueColumn('', Math.min(distinct, rows))),
    identity: exprKey(call),
    nullShare: call.fn.strict ? 1 - args.reduce((share, arg) => share * (1 - arg.nullShare), 1) : 0,
    spread: isArithmetic && a.spread && b.spread ? spreadOfArithmetic(call.fn.name, a.spread, b.spread) : undefined,
    extremeOf: undefined,
  };
  return atMost(result, mostValuesOf(call, args, result.spread));
}

/** A bound on the values of the functions that people use to make buckets. */
function mostValuesOf(call: Call, args: readonly ColumnEstimate[], spread: Spread | undefined): number {
  const [first, second] = call.args;
  switch (call.fn.name) {
    case '%':
      return isInteger(call.type) && args[1].spread?.deviation === 0 ? Math.abs(args[1].spread.mean) : Infinity;
    case 'left':
    case 'right':
    case 'substr':
    case 'substring': {
      const length = args[call.fn.name.startsWith('sub') ? 2 : 1]?.spread?.bounds;
      return length && length.min >= 0 ? CHARACTERS_IN_USE ** length.max : Infinity;
    }
    case 'extract':
    case 'date_part':
    case 'date_trunc': {
      const unit = exampleOf(first);
      const repeating = call.fn.name === 'date_trunc' ? undefined : FIELD_VALUES.get(unit);
      const days = daysOf(args[1].spread, second.type);
      const unitDays = UNIT_DAYS.get(unit);
      return Math.min(repeating ?? Infinity, days && unitDays ? (days.max - days.min) / unitDays + 1 : Infinity);
    }
    default:
      return isInteger(call.type) && spread?.bounds ? spread.bounds.max - spread.bounds.min + 1 : Infinity;
  }
}

function atMost(column: ColumnEstimate, values: number): ColumnEstimate {
  if (values >= column.domain) return column;
  const domain = Math.max(values, 1);
  return { ...column, domain, distinct: Math.min(column.distinct, domain) };
}

function daysOf(spread: Spread | undefined, type: SqlType): Spread['bounds'] {
  const unitsPerDay = unitsPerDayOf(type);
  if (!spread?.bounds || !unitsPerDay) return;
  return { min: spread.bounds.min / unitsPerDay, max: spread.bounds.max / unitsPerDay };
}

function unitsPerDayOf(type: SqlType): number | undefined {
  if (type.kind === 'date') return 1;
  return isTimestamp(type) ? Number(MICROS_PER_DAY) : undefined;
}

function isTimestamp(type: SqlType): boolean {
  return type.kind === 'timestamp' || type.kind === 'timestamptz';
}
