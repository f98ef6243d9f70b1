import { required } from '../../core/errors.ts';
import { BIGINT, decimal, MAX_DECIMAL_DIGITS, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import { type Range, rangeContains, rangeIntersection, rangeOfType, signedRange } from '../../core/types/value.ts';
import { overflowOf } from '../../core/types/value-errors.ts';
import { type I64, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, type Datum, formOf, INT64, inForm, intDatum, wideDatum } from '../values/datum.ts';
import { type Wide, wideAdd, wideOutside } from '../values/int128.ts';
import type { Shape } from '../values/shape.ts';
import { emptiness } from './count.ts';
import {
  type Accumulator,
  type AggregateFunction,
  type AggregateInput,
  type AggregateResult,
  overloads,
  type State,
} from './definition.ts';

// Exact sums of integers and decimals.

/** An exact sum, which is `value` plus `overflows` times 2^128. */
export interface ExactSum {
  readonly range: Range;
  read(k: Kernel, group: State): { value: Wide; overflows?: I64 };
}

/** Takes one word where the range and the row count prove that it is enough, and two or three elsewhere. */
export function exactSum(input: AggregateInput): ExactSum {
  const [shape] = input.shapes;
  const { min, max } = required(shape.range ?? shape.alignment?.range, "an exact number's range");
  const range = { min: min < 0n ? min * input.rowsBound : 0n, max: max > 0n ? max * input.rowsBound : 0n };
  if (formOf(shape) === 'wide') {
    const sum = input.accumulate(wideSum(shape));
    return { range, read: (_, group) => ({ value: wideOf(sum(group)), overflows: sum(group).int(2) }) };
  }
  const fits = rangeContains(INT64, range);
  const sum = input.accumulate(fits ? plainSum(shape) : carryingSum(shape, { min, max }));
  return {
    range,
    read: ({ f }, group) => {
      const low = sum(group).int(0);
      return { value: wideDatum(low, f.let(fits ? low.shr(63) : low.shr(63).add(sum(group).int(1)))) };
    },
  };
}

const wordOf = (operand: Datum): I64 => (operand.form === 'aligned' ? operand : asForm('int', operand)).value;

function plainSum(shape: Shape): Accumulator {
  return {
    name: 'sum',
    fold: 'sum',
    words: [0n],
    operands: [shape],
    add: (_, state, [operand]) => state.set(0, state.int(0).add(wordOf(operand))),
    merge: (_, state, other) => state.set(0, state.int(0).add(other.int(0))),
  };
}

/** Values below this seldom make a sum wrap. */
const SELDOM_WRAPS = signedRange(56);

/** A signed word, and the number of times that it has wrapped. */
function carryingSum(shape: Shape, range: Range): Accumulator {
  const neverNegative = range.min >= 0n;
  const add = ({ f }: Kernel, state: State, value: I64, isPositive: boolean): void => {
    const before = f.let(state.int(0));
    const after = f.let(before.add(value));
    const wrapped = isPositive ? after.lt(before) : before.xor(after).and(value.xor(after)).lt(0);
    const carry = isPositive ? i64(1) : value.shr(63).or(1);
    if (rangeContains(SELDOM_WRAPS, range)) f.if(wrapped, () => state.set(1, state.int(1).add(carry)));
    else state.set(1, state.int(1).add(isPositive ? wrapped.toI64U() : wrapped.select(carry, i64(0))));
    state.set(0, after);
  };
  return {
    name: 'sum',
    fold: 'sum',
    words: [0n, 0n],
    operands: [shape],
    add: (k, state, [operand]) => add(k, state, wordOf(operand), neverNegative),
    merge: (k, state, other) => {
      add(k, state, other.int(0), false);
      state.set(1, state.int(1).add(other.int(1)));
    },
  };
}

function wideSum(shape: Shape): Accumulator {
  const add = ({ f }: Kernel, state: State, value: Wide): void => {
    const before = wideOf(state);
    const after = wideAdd(f, before, value);
    const wrapped = before.high.xor(after.high).and(value.high.xor(after.high)).lt(0);
    f.if(wrapped, () => state.set(2, state.int(2).add(value.high.shr(63).or(1))));
    state.set(0, after.low);
    state.set(1, after.high);
  };
  return {
    name: 'sum',
    words: [0n, 0n, 0n],
    operands: [shape],
    add: (k, state, [operand]) => add(k, state, asForm('wide', operand)),
    merge: (k, state, other) => {
      add(k, state, wideOf(other));
      state.set(2, state.int(2).add(other.int(2)));
    },
  };
}

function wideOf(state: State): Wide {
  return wideDatum(state.int(0), state.int(1));
}

function planExactSum(input: AggregateInput, type: SqlType): AggregateResult {
  const sum = exactSum(input);
  const isEmpty = emptiness(input);
  const allowed = required(rangeOfType(type), "a sum's range");
  const shape = { type, range: rangeIntersection(sum.range, allowed), nullable: input.mayBeEmpty };
  return {
    shape,
    read: (k, group) => {
      const { value, overflows = i64(0) } = sum.read(k, group);
      if (!rangeContains(allowed, sum.range)) {
        k.failIf(wideOutside(value, allowed).or(overflows.ne(0)), overflowOf(type, 'A sum'));
      }
      return { datum: formOf(shape) === 'int' ? intDatum(value.low) : inForm('wide', value), isNull: isEmpty(group) };
    },
  };
}

export const SUMS: readonly AggregateFunction[] = [
  ...overloads('sum', ['smallint', 'integer'], () => BIGINT, planExactSum),
  ...overloads('sum', ['bigint', 'decimal'], ([{ type }]) => decimal(MAX_DECIMAL_DIGITS, scaleOf(type)), planExactSum),
];
