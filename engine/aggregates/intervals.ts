import { fault } from '../../core/errors.ts';
import { DOUBLE, INTERVAL } from '../../core/types/sql-type.ts';
import { type I32, type I64, i64 } from '../../wasm/scalars.ts';
import { datumVariable } from '../functions/define.ts';
import { scalarFunctionById } from '../functions/scalars.ts';
import { infiniteIntervalDatum, isInfinite, isInfinity } from '../functions/time/infinities.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, type Datum, floatDatum, wideDatum } from '../values/datum.ts';
import { wideAdd, wideFits64 } from '../values/int128.ts';
import { applyFunction } from './apply.ts';
import { rowCount, unlessEmpty } from './count.ts';
import type { AggregateFunction, AggregateInput, State } from './definition.ts';

// `sum` and `avg` of intervals.

/** Applies one of INTERVAL's operators by its own definition. The right operand is an interval or a float. */
export function intervalArithmetic(k: Kernel, left: Datum, operator: '+' | '-' | '*' | '/', right: Datum): Datum {
  const type = right.form === 'float' ? DOUBLE : INTERVAL;
  const operands = [
    { type: INTERVAL, datum: left },
    { type, datum: right },
  ];
  return applyFunction(k, scalarFunctionById(`${operator}(interval,${type.kind})`), operands, INTERVAL);
}

/** Each field is summed in more bits than it has, so only the total must be in range. */
function intervalSum(input: AggregateInput): (k: Kernel, group: State) => Datum {
  const WORDS = [0, 1, 2, 3, 4];
  const [MICROS_LOW, MICROS_HIGH, DAYS, MONTHS, INFINITIES] = WORDS;
  /** The bits of INFINITIES. */
  const [SAW_POSITIVE, SAW_NEGATIVE] = [1, 2];
  const microsOf = (state: State) => wideDatum(state.int(MICROS_LOW), state.int(MICROS_HIGH));
  const add = ({ f }: Kernel, state: State, [low, high, days, months, infinities]: readonly I64[]): void => {
    const micros = wideAdd(f, microsOf(state), wideDatum(low, high));
    state.set(MICROS_LOW, micros.low);
    state.set(MICROS_HIGH, micros.high);
    state.set(DAYS, state.int(DAYS).add(days));
    state.set(MONTHS, state.int(MONTHS).add(months));
    state.set(INFINITIES, state.int(INFINITIES).or(infinities));
  };
  const sum = input.accumulate({
    name: 'sum',
    words: WORDS.map(() => 0n),
    operands: input.shapes,
    add: (k, state, [operand]) => {
      const { low, high } = asForm('wide', operand);
      const infinities = isInfinity(operand, INTERVAL, 1).or(isInfinity(operand, INTERVAL, -1).mul(SAW_NEGATIVE));
      add(k, state, [low, low.shr(63), high.toI32().toI64(), high.shr(32), infinities.toI64U()]);
    },
    merge: (k, state, other) => add(k, state, WORDS.map(other.int)),
  });
  return (k, group) => {
    const { f } = k;
    const state = sum(group);
    const [micros, days, months] = [microsOf(state), state.int(DAYS), state.int(MONTHS)];
    const infinities = f.let(state.int(INFINITIES));
    const finite = wideDatum(micros.low, f.let(months.shl(32).or(days.toI32().toI64U())));
    const fits32 = (value: I64): I32 => value.toI32().toI64().eq(value);
    const fits = wideFits64(micros).and(fits32(days)).and(fits32(months)).and(isInfinite(finite, INTERVAL).isZero());
    const fails = infinities.isZero().select(fits.isZero(), infinities.eq(SAW_POSITIVE | SAW_NEGATIVE));
    k.failIf(fails, fault('datetime_field_overflow', 'A sum is out of range for INTERVAL.'));
    const [total, assign] = datumVariable(f, 'wide');
    assign(finite);
    f.if(infinities.eq(SAW_POSITIVE), () => assign(infiniteIntervalDatum(1)));
    f.if(infinities.eq(SAW_NEGATIVE), () => assign(infiniteIntervalDatum(-1)));
    return total;
  };
}

const planSum: AggregateFunction['plan'] = (input, type) => unlessEmpty(input, type, intervalSum(input));

const planAverage: AggregateFunction['plan'] = (input, type) => {
  const sum = intervalSum(input);
  const count = rowCount(input);
  return unlessEmpty(input, type, (k, group) => {
    const rows = count(group);
    const divisor = floatDatum(k.f.let(rows.isZero().select(i64(1), rows).toF64()));
    return intervalArithmetic(k, sum(k, group), '/', divisor);
  });
};

export const INTERVAL_SUMS: readonly AggregateFunction[] = [
  { name: 'sum', parameters: ['interval'], returns: () => INTERVAL, plan: planSum },
  { name: 'avg', parameters: ['interval'], returns: () => INTERVAL, plan: planAverage },
];
