// Aggregate calls in two steps: over each node's rows, and then over those parts. An average is a sum and a count.

import { fault, required } from '../../core/errors.ts';
import { DOUBLE, isExactOrNumeric, isFloat, MAX_DECIMAL_DIGITS, TEXT } from '../../core/types/sql-type.ts';
import { callFunction, resolveOverload } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import { aggregateCall, caseOf } from '../logical/construct.ts';
import type { Column, Expr } from '../logical/expr.ts';
import { compare, literal } from '../logical/expr.ts';
import type { AggregateCall, Assignment } from '../logical/plan.ts';
import { operandsOf } from '../logical/traverse.ts';
import { exprsKey } from '../prepare/shape-key.ts';
import { asPartial, convert, isMergeable, mergeParts } from '../rewrite/partial-aggregates.ts';

export interface SplitCalls {
  readonly partials: AggregateCall[];
  readonly merges: AggregateCall[];
  /** The original calls' columns, from those of `merges`. */
  readonly results: Assignment[];
  /** It may raise an overflow that the original would not. It never gives another value. */
  mayOverflow: boolean;
}

const MERGED_BY_THEMSELVES: ReadonlySet<string> = new Set(['bit_and', 'bit_or', 'bit_xor']);
/** No node has so many rows that they would add this many digits to a sum. */
const ROW_COUNT_DIGITS = 15;
const ROUNDED = fault('numeric_value_out_of_range', 'A part of a sum has too many digits to be exact.');

/** Undefined if some call needs all its rows at once. */
export function splitCalls(calls: readonly AggregateCall[], context: PlanContext): SplitCalls | undefined {
  const split: SplitCalls = { partials: [], merges: [], results: [], mayOverflow: false };
  const add = (to: AggregateCall[], name: string, args: readonly Expr[], filter?: Expr): Column => {
    const keyOf = (operands: readonly Expr[]): string => `${operands.length} ${exprsKey(operands)}`;
    const key = keyOf(operandsOf({ args, filter }));
    const same = to.find((call) => call.name === name && !call.filter === !filter && keyOf(operandsOf(call)) === key);
    if (same) return same.column;
    const { type } = resolveOverload(name, required(context.functions.aggregates.get(name), name), args);
    const column = context.newColumn(name, type);
    to.push(aggregateCall(column, name, args, filter));
    return column;
  };
  const sumOf = (operand: Expr, filter: Expr | undefined): Expr => {
    const { type } = operand;
    const isRoomy = type.kind === 'decimal' && type.precision + ROW_COUNT_DIGITS <= MAX_DECIMAL_DIGITS;
    split.mayOverflow ||= !isRoomy && type.kind !== 'bigint' && type.kind !== 'smallint';
    const part = add(split.partials, 'sum', [isFloat(type) ? convert(operand, DOUBLE) : operand], filter);
    return add(split.merges, 'sum', [unlessRounded(part, context)]);
  };

  for (const call of calls) {
    const { column, name, args, filter } = call;
    if (call.distinct || call.orderBy.length > 0) return undefined;
    if (name === 'sum' || name === 'avg') {
      if (!isExactOrNumeric(args[0].type) && !isFloat(args[0].type)) return undefined;
      const total = convert(sumOf(args[0], filter), column.type);
      const count = name === 'avg' && add(split.merges, 'sum', [add(split.partials, 'count', args, filter)]);
      split.results.push({ column, expr: count ? averageOf(total, count, context) : total });
    } else if (isMergeable(call)) {
      const partial = asPartial(call, context);
      const merge = mergeParts(call, partial.column, context);
      split.partials.push(partial);
      split.merges.push(merge.call);
      split.results.push(merge.result);
    } else if (MERGED_BY_THEMSELVES.has(name)) {
      split.results.push({ column, expr: add(split.merges, name, [add(split.partials, name, args, filter)]) });
    } else return undefined;
  }
  return split;
}

function averageOf(total: Expr, count: Expr, context: PlanContext): Expr {
  // Adding zero keeps an average of floats from being -0.
  const dividend = isFloat(total.type) ? callFunction(context, '+', [total, literal(0, DOUBLE)]) : total;
  return callFunction(context, '/', [unlessRounded(dividend, context), convert(count, total.type)]);
}

/** A NUMERIC sum that has all 38 digits may have been rounded, and going on from it would round twice. */
function unlessRounded(sum: Expr, context: PlanContext): Expr {
  const { type } = sum;
  if (type.kind !== 'numeric' || sum.kind === 'cast') return sum;
  const length = callFunction(context, 'length', [convert(sum, TEXT)]);
  const isFull = compare('>=', length, literal(BigInt(MAX_DECIMAL_DIGITS), length.type));
  return caseOf(type, [isFull, { kind: 'raise', type, args: [], fault: ROUNDED }, sum]);
}
