import { infiniteMoment } from '../../core/types/infinity.ts';
import {
  DOUBLE,
  decimal,
  isInteger,
  isTimestamp,
  type SqlType,
  TIMESTAMP,
  type TypeKind,
} from '../../core/types/sql-type.ts';
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import type { Column, Expr } from '../../planner/logical/expr.ts';
import { type F64, f64, i64 } from '../../wasm/scalars.ts';
import { roundedTo } from '../functions/numbers/floats.ts';
import { WIDE_INTERPOLATION } from '../functions/numbers/interpolation.ts';
import { isInfinite, isInfinity } from '../functions/time/infinities.ts';
import { CellVariable } from '../kernels/expressions/cell-variable.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, type Datum, floatDatum, intDatum } from '../values/datum.ts';
import { decoded, type Shape, widestShape } from '../values/shape.ts';
import { applyFunction } from './apply.ts';
import type { AggregateFunction, AggregateInput, AggregateResult } from './definition.ts';
import { fractionOf, interpolate, type Listed, percentileType, planCollected, select } from './ordered.ts';

// DuckDB's `median`, `quantile_cont` and `quantile_disc`. They need no WITHIN GROUP, and so may be windows.

/** The call, ordered by its first argument. A collection reads its keys as expressions, so that may be a constant. */
function inOwnOrder(input: AggregateInput): AggregateInput {
  return { ...input, orderBy: [{ column: input.args[0] as Column, descending: false, nullsFirst: false }] };
}

const fractionOrHalf = (input: AggregateInput): ((listed: Listed) => F64) =>
  input.args.length > 1 ? fractionOf(input) : () => f64(0.5);

function planDiscrete(input: AggregateInput): AggregateResult {
  const [value] = input.args;
  const fraction = fractionOrHalf(input);
  return planCollected(inOwnOrder(input), [value], (listed) => {
    const count = listed.count.toI64U().toF64();
    // DuckDB rounds so, and `percentile_disc` otherwise: they differ where the product is nearly whole.
    const place = listed.k.f.let(
      count
        .sub(count.sub(count.mul(fraction(listed))).floor())
        .toI64()
        .toI32(),
    );
    return select(listed, value, place.sub(place.ne(0)));
  });
}

function planContinuous(input: AggregateInput, type: SqlType): AggregateResult {
  const [value] = input.args;
  const fraction = fractionOrHalf(input);
  const shape: Shape = value.type.kind === type.kind ? decoded(input.shapes[0]) : widestShape(type);
  const compute = (listed: Listed): Datum => {
    const { k, count } = listed;
    const { f } = k;
    const place = f.let(fraction(listed).mul(count.sub(1).toI64U().toF64()));
    const [rank, share] = [f.let(place.toI64().toI32()), f.let(place.sub(place.floor()))];
    const result = new CellVariable(f, { ...shape, nullable: false });
    const below = asResult(k, select(listed, value, rank), value.type);
    result.set({ datum: below });
    f.if(share.gt(0), () => {
      const above = asResult(k, select(listed, value, rank.add(1), rank.add(1)), value.type);
      result.set({ datum: between(k, type, below, above, share) });
    });
    return result.datum;
  };
  return planCollected(inOwnOrder(input), [value], compute, shape);
}

/** Integers and dates are put in order as they are, and only the one or two that count are converted. */
function asResult({ f }: Kernel, datum: Datum, type: SqlType): Datum {
  if (isInteger(type)) return floatDatum(f.let(asForm('int', datum).value.toF64()));
  if (type.kind !== 'date') return datum;
  const end = isInfinity(datum, type, 1).select(i64(infiniteMoment(1, TIMESTAMP)), i64(infiniteMoment(-1, TIMESTAMP)));
  return intDatum(f.let(isInfinite(datum, type).select(end, asForm('int', datum).value.mul(MICROS_PER_DAY))));
}

function between(k: Kernel, type: SqlType, below: Datum, above: Datum, share: F64): Datum {
  const { f } = k;
  if (type.kind === 'interval') return interpolate(k, below, above, share);
  if (below.form === 'float') {
    const mixed = below.value.mul(f64(1).sub(share)).add(asForm('float', above).value.mul(share));
    return floatDatum(below.value.eq(asForm('float', above).value).select(below.value, roundedTo(type, mixed)));
  }
  if (below.form === 'wide') {
    const digits = decimal(38, 0);
    const ends = [below, above].map((datum) => ({ type: digits, datum }));
    return applyFunction(k, WIDE_INTERPOLATION, [...ends, { type: DOUBLE, datum: floatDatum(share) }], digits);
  }
  const [low, high] = [below, above].map((datum) => asForm('int', datum).value);
  const offset = f.let(high.sub(low).toF64U().mul(share));
  // Halved, since the gap may take all 64 bits.
  const half = f.let(offset.mul(0.5).toI64());
  const rest = f.let(offset.sub(half.toF64().mul(2)));
  const floor = f.let(low.add(half).add(half).add(rest.toI64()));
  const fraction = rest.sub(rest.floor());
  const rises = type.kind === 'decimal' ? fraction.gt(0).and(floor.lt(0)) : fraction.ge(0.5);
  const finite = f.let(floor.add(rises.toI64U()));
  if (!isTimestamp(type)) return intDatum(finite);
  return intDatum(isInfinite(below, type).select(low, isInfinite(above, type).select(high, finite)));
}

/** What has values between its values. */
const CONTINUOUS: readonly TypeKind[] = [
  ...(['double', 'smallint', 'integer', 'bigint', 'decimal', 'real'] as const),
  ...(['date', 'time', 'timestamp', 'timestamptz', 'interval'] as const),
];

function continuousType(args: readonly Expr[]): SqlType {
  const type = args.length > 1 ? percentileType(args) : args[0].type;
  return isInteger(type) ? DOUBLE : type.kind === 'date' ? TIMESTAMP : type;
}

export const QUANTILES: readonly AggregateFunction[] = [
  ...CONTINUOUS.flatMap((kind): AggregateFunction[] => [
    { name: 'median', parameters: [kind], returns: continuousType, plan: planContinuous },
    { name: 'quantile_cont', parameters: [kind, 'double'], returns: continuousType, plan: planContinuous },
  ]),
  { name: 'median', parameters: ['any'], returns: ([{ type }]) => type, plan: planDiscrete },
  { name: 'quantile_disc', parameters: ['any', 'double'], returns: percentileType, plan: planDiscrete },
];
