import { fault, QuoinError } from '../../../core/errors.ts';
import { exactOf } from '../../../core/types/numeric.ts';
import {
  BIGINT,
  DOUBLE,
  INTEGER,
  INTERVAL,
  isExactOrNumeric,
  isInteger,
  TEXT,
  TIMESTAMPTZ,
  typeName,
} from '../../../core/types/sql-type.ts';
import type { Interval } from '../../../core/types/value.ts';
import type { PlanContext } from '../../context.ts';
import { onlyIf, UP_TO_CURRENT_ROW } from '../../logical/construct.ts';
import { allOf, anyOf, type Column, compare, type Expr, isNull, literal, not } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { adapt, castsImplicitly, castTo, commonType, isNumber, unify } from '../../typing/coercion.ts';
import { isUnknown } from '../../typing/untyped.ts';
import { filter, Projection } from '../build-plan.ts';
import { callFunction, callInternal } from '../call.ts';
import { compareValues } from '../expressions/comparison.ts';
import { choose } from '../expressions/conditional.ts';
import { constantValue, isConstant } from '../expressions/expression.ts';
import type { Scope } from '../scope.ts';

// Plans `generate_series`.

/** The arguments of `generate_series`. Its values have the type of `start` and `stop`. */
export interface SeriesArguments {
  readonly start: Expr;
  readonly stop: Expr;
  readonly step: Expr;
  /** Whose calendar the days and months of the step follow. */
  readonly zone?: Expr;
}

export interface SeriesPlan {
  readonly plan: LogicalPlan;
  readonly value: Expr;
  /** Counts from 0. */
  readonly index: Column;
}

const SHORTEST_MONTH_SECONDS = 28n * 86_400n;

export function typeSeries(args: readonly Expr[], scope: Scope): SeriesArguments {
  const wrongTypes = (): QuoinError => {
    const given = args.map(({ type }) => typeName(type)).join(', ');
    const takes = 'two or three exact numbers, or two timestamps, an interval and perhaps a time zone';
    return new QuoinError('no_matching_overload', `There is no function generate_series(${given}). It takes ${takes}.`);
  };
  if (args.length < 2 || args.length > 4) throw wrongTypes();
  const zone = args[3] && adapt(args[3], TEXT);
  if (zone && zone.type.kind !== 'text' && zone.type.kind !== 'null') throw wrongTypes();
  const isTemporal = zone || args.some(({ type }) => /^(date|timestamp|interval)/.test(type.kind));
  if (!isTemporal) {
    if (!args.every((arg) => isUnknown(arg) || isNumber(arg.type))) throw wrongTypes();
    const [start, stop, step] = unify([args[0], args[1], args[2] ?? literal(1n, INTEGER)], 'generate_series');
    if (!isExactOrNumeric(start.type)) throw wrongTypes();
    return { start, stop, step };
  }
  const step = args[2] && adapt(args[2], INTERVAL);
  if (step?.type.kind !== 'interval' && step?.type.kind !== 'null') throw wrongTypes();
  const known = args.slice(0, 2).filter((arg) => !isUnknown(arg));
  const bounds =
    zone && known.length === 0
      ? TIMESTAMPTZ
      : commonType(
          known.map(({ type }) => type),
          'generate_series',
        );
  if (!castsImplicitly(bounds.kind, 'timestamptz')) throw wrongTypes();
  const type = bounds.kind === 'timestamp' && !zone ? bounds : TIMESTAMPTZ;
  const knownStep = isConstant(step) ? literal(constantValue(step, scope, 'generate_series'), INTERVAL) : step;
  const [start, stop] = [castTo(args[0], type), castTo(args[1], type)];
  return { start, stop, step: castTo(knownStep, INTERVAL), zone: zone && castTo(zone, TEXT) };
}

/** Repeats each row of the input for each value of its series. */
export function planSeries(series: SeriesArguments, input: LogicalPlan, context: PlanContext): SeriesPlan {
  const operands = new Projection(context, input);
  const hold = (expr: Expr): Expr => (expr.kind === 'literal' ? expr : operands.column(expr));
  const { type } = series.start;
  const widen = (expr: Expr): Expr => (isInteger(type) ? castTo(hold(expr), BIGINT) : hold(expr));
  const [start, stop, step] = [series.start, series.stop, series.step].map(widen);
  const zone = series.zone && hold(series.zone);
  const index = context.newColumn('index', BIGINT);
  const repeat = (count: Expr): LogicalPlan => ({
    kind: 'series',
    input: operands.besideInput(),
    count,
    column: index,
  });
  const call = (name: string, ...args: Expr[]): Expr => callFunction(context, name, args);

  if (isExactOrNumeric(type)) {
    const offset = step.kind === 'literal' && step.value === 1n && isInteger(type) ? index : call('*', index, step);
    const later = castTo(call('+', start, offset), type);
    return {
      plan: repeat(countValues(call('-', stop, start), step, context)),
      // The first value has not yet taken on the step's scale.
      value: type.kind === 'numeric' ? choose(compare('=', index, literal(0n, BIGINT)), start, later) : later,
      index,
    };
  }
  const part = (field: string, expr: Expr): Expr => call('extract', literal(field, TEXT), expr);
  const span = call('-', part('epoch', stop), part('epoch', start));
  const value = call('+', start, call('*', step, castTo(index, DOUBLE)));
  const repeatIfFinite = (count: Expr): LogicalPlan => repeat(unlessEndless(count, { start, stop, step }, context));
  const { months = 0, days = 0, micros = 0n } = ((step.kind === 'literal' && step.value) || {}) as Partial<Interval>;
  const isOfHours = step.kind === 'literal' && months === 0 && days === 0;
  if ((zone && !isOfHours) || (months !== 0 && (days !== 0 || micros !== 0n))) {
    const stepwise = (name: string, last: Expr): Expr =>
      callInternal(context, name, [castTo(start, TIMESTAMPTZ), step, zone ?? literal('UTC', TEXT), last]);
    const count = stepwise('series_length', castTo(stop, TIMESTAMPTZ));
    return { plan: repeatIfFinite(count), value: castTo(stepwise('series_value', index), type), index };
  }
  if (zone) {
    // The zone has no say in hours, but must still be one.
    const count = onlyIf(not(isNull(call('timezone', zone, start))), countValues(span, part('epoch', step), context));
    return { plan: repeatIfFinite(count), value, index };
  }
  if (step.kind !== 'literal') {
    const message = 'A step of generate_series that has months must be a constant.';
    const hasMonths = anyOf(['year', 'month'].map((field) => compare('<>', part(field, step), literal(0n, INTEGER))));
    const count = choose(
      hasMonths,
      { kind: 'raise', type: BIGINT, args: [], fault: fault('invalid_parameter_value', message) },
      countValues(span, part('epoch', step), context),
    );
    return { plan: repeatIfFinite(count), value, index };
  }
  if (months === 0) return { plan: repeatIfFinite(countValues(span, part('epoch', step), context)), value, index };

  const atMost = countValues(span, literal(BigInt(months) * SHORTEST_MONTH_SECONDS, BIGINT), context);
  const partitionBy = start.kind === 'column' ? [start] : [];
  const monthly = keepShortestDay({ plan: repeatIfFinite(atMost), value, index }, partitionBy, context);
  return { ...monthly, plan: filter(monthly.plan, compareValues(months > 0 ? '<=' : '>=', monthly.value, stop)) };
}

/** A series of times with an infinite end is empty if the step leads away from `stop`, and is otherwise refused. */
function unlessEndless(count: Expr, { start, stop, step }: SeriesArguments, context: PlanContext): Expr {
  const isEndless = anyOf([start, stop].map((end) => not(callFunction(context, 'isfinite', [end]))));
  const ascends = compare('>', step, literal({ months: 0, days: 0, micros: 0n }, INTERVAL));
  const hasValues = anyOf([
    allOf([ascends, compare('<=', start, stop)]),
    allOf([not(ascends), compare('>=', start, stop)]),
  ]);
  const message = 'generate_series would never end, since its start or its stop is infinite.';
  return choose(
    isEndless,
    choose(
      hasValues,
      { kind: 'raise', type: BIGINT, args: [], fault: fault('invalid_parameter_value', message) },
      literal(0n, BIGINT),
    ),
    count,
  );
}

/** `(span + step) / step`, truncated: below 1 when the step leads away from the end. */
function countValues(span: Expr, step: Expr, context: PlanContext): Expr {
  const call = (name: string, ...args: Expr[]): Expr => callFunction(context, name, args);
  const reach = call('+', span, step);
  const count = castTo(call(isInteger(reach.type) ? '/' : 'div', reach, step), BIGINT);
  if (step.kind === 'literal' && exactOf(step.value, step.type).unscaled !== 0n) return count;
  const message = 'The step of generate_series must not be zero.';
  return choose(
    compareValues('=', step, literal(0n, INTEGER)),
    { kind: 'raise', type: BIGINT, args: [], fault: fault('invalid_parameter_value', message) },
    count,
  );
}

/**
 * PostgreSQL adds the step again and again, so January 31 leads to February 28 and then to March 28.
 * Hence each value's day of the month is the least so far.
 */
function keepShortestDay(
  { plan, value, index }: SeriesPlan,
  partitionBy: readonly Column[],
  context: PlanContext,
): SeriesPlan {
  const day = callFunction(context, 'extract', [literal('day', TEXT), value]);
  const least = context.newColumn('day', day.type);
  const excess = castTo(callFunction(context, '-', [day, least]), DOUBLE);
  const correction = callFunction(context, '*', [literal({ months: 0, days: 1, micros: 0n }, INTERVAL), excess]);
  const orderBy = [{ column: index, descending: false, nullsFirst: false }];
  const calls = [{ column: least, name: 'min', args: [day], frame: UP_TO_CURRENT_ROW }];
  return {
    plan: { kind: 'window', input: plan, partitionBy, orderBy, calls },
    value: callFunction(context, '-', [value, correction]),
    index,
  };
}
