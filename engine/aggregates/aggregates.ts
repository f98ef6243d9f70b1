import { required } from '../../core/errors.ts';
import type { Expr } from '../../planner/logical/expr.ts';
import { ARRAY_AGG } from './arrays.ts';
import { BITS } from './bits.ts';
import { COUNT } from './count.ts';
import type { AggregateFunction } from './definition.ts';
import { DISTINCT_SKETCH } from './distinct-sketch.ts';
import { EXTREMES } from './extremes.ts';
import { FLOAT_SUMS } from './float-sums.ts';
import { INTERVAL_SUMS } from './intervals.ts';
import { NUMERIC_SUMS } from './numeric-sums.ts';
import { ORDERED } from './ordered.ts';
import { QUANTILES } from './quantiles.ts';
import { STATISTICS } from './statistics.ts';
import { SUMS } from './sums.ts';

// The list of all aggregate functions.

export const AGGREGATE_FUNCTIONS: readonly AggregateFunction[] = [
  ...COUNT,
  ...SUMS,
  ...NUMERIC_SUMS,
  ...FLOAT_SUMS,
  ...INTERVAL_SUMS,
  ...EXTREMES,
  ...BITS,
  ...STATISTICS,
  ...ORDERED,
  ...QUANTILES,
  DISTINCT_SKETCH,
  ARRAY_AGG,
];

/** The overload that a bound call means: its arguments already have their parameters' kinds. */
export function aggregateFunctionOf(name: string, args: readonly Expr[]): AggregateFunction {
  const overload = AGGREGATE_FUNCTIONS.find(
    ({ name: own, parameters }) =>
      own === name &&
      parameters.length === args.length &&
      parameters.every(
        (kind, index) => kind === 'any' || (kind.endsWith('[]') ? 'array' : kind) === args[index].type.kind,
      ),
  );
  return required(overload, `the aggregate ${name}`);
}
