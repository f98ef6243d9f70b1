import type { Fault } from '../../core/errors.ts';
import { DOUBLE, type SqlType } from '../../core/types/sql-type.ts';
import { overflowOf } from '../../core/types/value-errors.ts';
import { type F64, type I32, i32, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, floatDatum } from '../values/datum.ts';
import { rowCount, unlessEmpty } from './count.ts';
import { type AggregateFunction, type AggregateInput, overloads, type State } from './definition.ts';

// Sums and averages of floating-point numbers.

/** A NaN that no arithmetic makes. A sum that has overflowed holds it, and raises the error only if it is read. */
const OVERFLOWED = 0x7ff8_0f10_0f10_0f10n;

const isFiniteNumber = (value: F64): I32 => value.abs().le(Number.MAX_VALUE);
const hasOverflowed = (sum: F64): I32 => sum.bits().eq(OVERFLOWED);
const outOfRange = (type: SqlType): Fault => overflowOf(type, 'A sum');

/** The sum of one argument. As in PostgreSQL, it is an error for finite values to add up to an infinity. */
function floatSum(input: AggregateInput, argument = 0): (k: Kernel, group: State) => F64 {
  const add = ({ f }: Kernel, state: State, value: F64, valueHasOverflowed: I32): void => {
    const before = state.float(0);
    const after = f.variable(before.add(value));
    f.if(isFiniteNumber(after).isZero(), () => {
      const overflows = isFiniteNumber(before).and(isFiniteNumber(value));
      const marked = overflows.or(hasOverflowed(before)).or(valueHasOverflowed);
      f.set(after, marked.select<F64>(i64(OVERFLOWED).bitsAsF64(), after));
    });
    state.set(0, after);
  };
  const sum = input.accumulate({
    name: 'sum',
    // Adding to -0 changes nothing, not even the sign of a zero.
    words: [-0],
    operands: input.shapes.slice(0, argument + 1),
    add: (k, state, operands) => add(k, state, asForm('float', operands[argument]).value, i32(0)),
    merge: (k, state, other) => {
      const part = other.float(0);
      add(k, state, part, hasOverflowed(part));
    },
  });
  return (k, group) => {
    const total = sum(group).float(0);
    k.failIf(hasOverflowed(total), outOfRange(DOUBLE));
    return total;
  };
}

const planSum: AggregateFunction['plan'] = (input, type) => {
  const sum = floatSum(input);
  return unlessEmpty(input, type, (k, group) => {
    const total = sum(k, group);
    if (type.kind !== 'real') return floatDatum(total);
    const rounded = k.f.let(total.toF32().toF64());
    k.failIf(isFiniteNumber(total).and(isFiniteNumber(rounded).isZero()), outOfRange(type));
    return floatDatum(rounded);
  });
};

export function planFloatAverage(argument: number): AggregateFunction['plan'] {
  return (input, type) => {
    const sum = floatSum(input, argument);
    const count = rowCount(input);
    // As in PostgreSQL, no average is -0.
    return unlessEmpty(input, type, (k, group) => floatDatum(sum(k, group).add(0).div(count(group).toF64())));
  };
}

export const FLOAT_SUMS: readonly AggregateFunction[] = [
  ...overloads('sum', ['real', 'double'], ([{ type }]) => type, planSum),
  ...overloads('avg', ['real', 'double'], () => DOUBLE, planFloatAverage(0)),
];
