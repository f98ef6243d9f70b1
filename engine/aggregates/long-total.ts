import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, I64, i64 } from '../../wasm/scalars.ts';
import { digitsOf } from '../functions/numbers/numeric-operands.ts';
import { TOTAL_WORDS } from '../functions/numbers/numeric-total.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, tenToThe } from '../values/datum.ts';
import { smallWide } from '../values/digits.ts';
import type { Wide } from '../values/int128.ts';
import { wideMultiply } from '../values/int128.ts';
import type { Shape } from '../values/shape.ts';
import type { Accumulator, State } from './definition.ts';

// The running sum of loose NUMERIC values: 256 bits at the largest scale so far. That is far more digits than a
// result has, so rounding waits until the end. Only digits more than 55 places below the total's first are ever dropped.

/** A signed integer, from its lowest word, and its scale. */
export interface LongTotal {
  readonly words: readonly I64[];
  readonly scale: I32;
}

const LOW_32_BITS = 0xffff_ffff;
/** 10^9 times a half-word fits a word. */
const DIGITS_PER_STEP = 9;
/** A total of under 184 bits has room for one more step, and then for 2^40 additions. */
const ROOMY_THIRD_WORD = 2 ** 56;

export function longOf({ low, high }: Pick<Wide, 'low' | 'high'>, overflows: I64 = i64(0)): I64[] {
  const third = high.shr(63).add(overflows);
  return [low, high, third, third.shr(63)];
}

function multiply(f: FunctionBuilder, words: readonly Variable<I64>[], factor: I64): void {
  const carry = f.variable(i64(0));
  for (const word of words) {
    const lower = f.let(word.and(LOW_32_BITS).mul(factor).add(carry));
    const upper = f.let(word.shrU(32).mul(factor).add(lower.shrU(32)));
    f.set(word, upper.shl(32).or(lower.and(LOW_32_BITS)));
    f.set(carry, upper.shrU(32));
  }
}

/** Rounds toward zero. */
function dropDigit(f: FunctionBuilder, words: readonly Variable<I64>[]): void {
  const sign = f.let(words[TOTAL_WORDS - 1].shr(63));
  const negateIfNegative = (): void => {
    for (const word of words) f.set(word, word.xor(sign));
    add(f, words, [sign.and(1), i64(0), i64(0), i64(0)]);
  };
  negateIfNegative();
  const rest = f.variable(i64(0));
  for (const word of words.toReversed()) {
    const upper = f.let(rest.shl(32).or(word.shrU(32)));
    const lower = f.let(upper.remU(10).shl(32).or(word.and(LOW_32_BITS)));
    f.set(word, upper.divU(10).shl(32).or(lower.divU(10)));
    f.set(rest, lower.remU(10));
  }
  negateIfNegative();
}

function add(f: FunctionBuilder, words: readonly Variable<I64>[], other: readonly I64[]): void {
  const carry = f.variable(i64(0));
  for (const [index, word] of words.entries()) {
    const partial = f.let(word.add(other[index]));
    f.set(word, partial.add(carry));
    f.set(carry, partial.ltU(other[index]).or(word.ltU(partial)).toI64U());
  }
}

/** Brings the coarser of two totals to the finer one's scale, or where it has no room, the finer one to its own. */
function meet(f: FunctionBuilder, coarse: Variables, fine: Variables): void {
  f.while(coarse.scale.lt(fine.scale), () => {
    const [, , third, top] = coarse.words;
    f.if(
      top.eq(third.shr(63)).and(third.xor(top).ltU(ROOMY_THIRD_WORD)),
      () => {
        const step = f.let(fine.scale.sub(coarse.scale).minU(DIGITS_PER_STEP));
        multiply(f, coarse.words, f.let(tenToThe(step, DIGITS_PER_STEP)));
        f.increment(coarse.scale, step);
      },
      () => {
        dropDigit(f, fine.words);
        f.increment(fine.scale, -1);
      },
    );
  });
}

interface Variables {
  readonly words: readonly Variable<I64>[];
  readonly scale: Variable<I32>;
}

const ADD = routine(
  'addTotals',
  [I64, I64, I64, I64, I32, I64, I64, I64, I64, I32],
  [I64, I64, I64, I64, I32],
  (f, a0, a1, a2, a3, aScale, b0, b1, b2, b3, bScale) => {
    const a: Variables = { words: [a0, a1, a2, a3].map((word) => f.variable(word)), scale: f.variable(aScale) };
    const b: Variables = { words: [b0, b1, b2, b3].map((word) => f.variable(word)), scale: f.variable(bScale) };
    meet(f, a, b);
    meet(f, b, a);
    add(f, a.words, b.words);
    f.return(...a.words, a.scale);
  },
);

function addTo({ f }: Kernel, state: State, other: LongTotal): void {
  const [{ words: a, scale }, b] = [totalIn(state), other.words];
  const sum = f.call(ADD, a[0], a[1], a[2], a[3], scale, b[0], b[1], b[2], b[3], other.scale);
  for (const [index, word] of [sum[0], sum[1], sum[2], sum[3], sum[4].toI64U()].entries()) state.set(index, word);
}

export function totalIn(state: State): LongTotal {
  return {
    words: Array.from({ length: TOTAL_WORDS }, (_, word) => state.int(word)),
    scale: state.int(TOTAL_WORDS).toI32(),
  };
}

export function longSum(shape: Shape): Accumulator {
  return {
    name: 'sum',
    words: Array(TOTAL_WORDS + 1).fill(0n),
    operands: [shape],
    add: (k, state, [operand]) => {
      const value = asForm('loose', operand);
      const { f } = k;
      const total = totalIn(state);
      const zeros = f.let(total.scale.sub(value.scale));
      // Most values have the total's scale or a little less, and room for the zeros that they lack.
      f.if(
        zeros.leU(DIGITS_PER_STEP).and(value.high.add(2 ** 31).ltU(2 ** 32)),
        () => {
          const aligned = wideMultiply(f, digitsOf(value), smallWide(f.let(tenToThe(zeros, DIGITS_PER_STEP))));
          const words = total.words.map((word) => f.variable(word));
          add(f, words, longOf(aligned));
          for (const [index, word] of words.entries()) state.set(index, word);
        },
        () => addTo(k, state, { words: longOf(value), scale: value.scale }),
      );
    },
    merge: (k, state, other) => addTo(k, state, totalIn(other)),
  };
}
