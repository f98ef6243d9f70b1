import { type Alignment, hasOneScale } from '../../core/types/alignment.ts';
import { BIGINT, NUMERIC, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import { type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { datumVariable } from '../functions/define.ts';
import { digitsOf, withScale } from '../functions/numbers/numeric-operands.ts';
import { NUMERIC_TOTAL } from '../functions/numbers/numeric-total.ts';
import { divideLoose } from '../functions/numbers/quotients.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { alignedDatum, asForm, type Datum, formOf, ifAlignable, intDatum, looseDatum } from '../values/datum.ts';
import { DIGITS_38, rescaled } from '../values/digits.ts';
import { wideOutside } from '../values/int128.ts';
import { applyFunction } from './apply.ts';
import { rowCount, unlessEmpty } from './count.ts';
import {
  type AggregateFunction,
  type AggregateInput,
  type AggregateResult,
  overloads,
  type State,
} from './definition.ts';
import { type LongTotal, longOf, longSum, totalIn } from './long-total.ts';
import { exactSum } from './sums.ts';

// The aggregates that give NUMERIC: its own sum, and the average of any exact number.

type TotalOf = (k: Kernel, group: State) => LongTotal;

/** The largest scale among a group's aligned values, which is that of their sum. */
function largestScale(input: AggregateInput, alignment: Alignment): (group: State) => I32 {
  if (hasOneScale(alignment)) return () => i32(alignment.maxScale);
  // A bit for each scale that is seen takes fewer steps than a running maximum.
  const seen = input.accumulate({
    name: 'scales',
    words: [1n << BigInt(alignment.minScale)],
    operands: input.shapes,
    add: (_, state, [operand]) => state.set(0, state.int(0).or(i64(1).shl(asForm('aligned', operand).scale.toI64U()))),
    merge: (_, state, other) => state.set(0, state.int(0).or(other.int(0))),
  });
  return (group) => i32(63).sub(seen(group).int(0).leadingZeros().toI32());
}

function totalOf(input: AggregateInput): TotalOf {
  const [shape] = input.shapes;
  const { type, alignment } = shape;
  if (formOf(shape) === 'loose') {
    const total = input.accumulate(longSum(shape));
    return (_, group) => totalIn(total(group));
  }
  const sum = exactSum(input);
  const scaleIn = alignment && largestScale(input, alignment);
  return (k, group) => {
    const { value, overflows } = sum.read(k, group);
    if (!scaleIn) return { words: longOf(value, overflows), scale: i32(scaleOf(type)) };
    const scale = k.f.let(scaleIn(group));
    const digits = hasOneScale(alignment) ? value : rescaled(k.f, withScale(value, i32(alignment.maxScale)), scale)[0];
    return { words: longOf(digits), scale };
  };
}

/** The total, divided by the count unless that is absent. The host takes what has too many digits. */
function finish(k: Kernel, { words, scale }: LongTotal, count?: I64): Datum {
  const { f } = k;
  const [low, high, third, top] = words.map((word) => f.let(word));
  const total = looseDatum(low, high, f.let(scale));
  const [result, assign] = datumVariable(f, 'loose');
  f.block((done) => {
    if (count) f.jumpIf(count.isZero(), done);
    f.block((giveUp) => {
      f.jumpIf(
        third
          .ne(high.shr(63))
          .or(top.ne(third))
          .or(wideOutside(digitsOf(total), DIGITS_38)),
        giveUp,
      );
      assign(count ? divideLoose(f, giveUp, total, looseDatum(count, i64(0), i32(0))) : total);
      f.jump(done);
    });
    const args = [low, high, third, top, total.scale.toI64U(), count ?? i64(0)];
    assign(
      applyFunction(
        k,
        NUMERIC_TOTAL,
        args.map((word) => ({ type: BIGINT, datum: intDatum(word) })),
        NUMERIC,
      ),
    );
  });
  return result;
}

function planSum(input: AggregateInput, type: SqlType): AggregateResult {
  const [{ alignment: given }] = input.shapes;
  const sum = given && exactSum(input);
  const alignment = sum && ifAlignable({ ...given, range: sum.range });
  if (!alignment) {
    const total = totalOf(input);
    return unlessEmpty(input, type, (k, group) => finish(k, total(k, group)));
  }
  const scaleIn = largestScale(input, alignment);
  const result = unlessEmpty(input, type, (k, group) =>
    alignedDatum(sum.read(k, group).value.low, scaleIn(group), alignment),
  );
  return { ...result, shape: { ...result.shape, alignment } };
}

function planAverage(input: AggregateInput, type: SqlType): AggregateResult {
  const total = totalOf(input);
  const count = rowCount(input);
  return unlessEmpty(input, type, (k, group) => finish(k, total(k, group), count(group)));
}

export const NUMERIC_SUMS: readonly AggregateFunction[] = [
  ...overloads('sum', ['numeric'], () => NUMERIC, planSum),
  ...overloads('avg', ['smallint', 'integer', 'bigint', 'decimal', 'numeric'], () => NUMERIC, planAverage),
];
