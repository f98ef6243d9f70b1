import { fault } from '../../core/errors.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type F64, f64, type I64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, type Datum } from '../values/datum.ts';
import type { AggregateInput, State } from './definition.ts';

// Welford's running moments, merged by the formula of Chan, Golub and LeVeque. Values are first measured from the
// group's first one, so a small spread keeps its digits however far from zero it lies, and equal values give exactly 0.

/** Of unscaled values. An argument that was ever NaN or infinite has NaN for its sums. */
export interface Moments {
  readonly count: F64;
  readonly means: readonly F64[];
  /** For each argument, the sum of the squares of its deviations from its mean. */
  readonly squares: readonly F64[];
  /** The sum of the products of the first and last arguments' deviations. */
  readonly products: F64;
}

const COUNT = 0;
const PRODUCTS = 7;
const wordsOf = (argument: number) => ({ origin: 1 + 3 * argument, mean: 2 + 3 * argument, squares: 3 + 3 * argument });

/** Keeps the moments of one argument or two. */
export function moments(input: AggregateInput): (k: Kernel, group: State) => Moments {
  const { shapes } = input;
  const variables = shapes.map((_, argument) => wordsOf(argument));
  const isPair = shapes.length === 2;
  const increase = (state: State, word: number, amount: F64): void => state.set(word, state.float(word).add(amount));

  /** Takes in `rows` more rows, whose means lie at the given distances from the origins. */
  const absorb = (f: FunctionBuilder, state: State, rows: F64, means: readonly F64[]): void => {
    const before = state.float(COUNT);
    const share = f.let(rows.div(before.add(rows)));
    const weight = f.let(before.mul(share));
    const gaps = variables.map(({ mean }, argument) => f.let(means[argument].sub(state.float(mean))));
    for (const [argument, { mean, squares }] of variables.entries()) {
      const gap = gaps[argument];
      increase(state, mean, gap.mul(share));
      // The last term is 0, unless the gap is infinite.
      increase(state, squares, gap.mul(weight).mul(gap).add(gap.sub(gap)));
    }
    if (isPair) increase(state, PRODUCTS, gaps[0].mul(weight).mul(gaps[1]));
    state.set(COUNT, before.add(rows));
  };
  const adoptOrigins = (f: FunctionBuilder, state: State, origins: readonly F64[]): void =>
    f.if(state.float(COUNT).eq(0), () => {
      for (const [argument, { origin }] of variables.entries()) state.set(origin, origins[argument]);
    });

  const kept = input.accumulate({
    name: 'moments',
    words: new Array<number>(isPair ? 8 : 4).fill(0),
    operands: shapes,
    add: ({ f }, state, operands) => {
      const terms = operands.map((operand) => exactTerms(operand).map((term) => f.let(term)));
      adoptOrigins(f, state, terms.map(total));
      const distances = variables.map(({ origin }, argument) => total([state.float(origin).neg(), ...terms[argument]]));
      absorb(f, state, f64(1), distances);
    },
    merge: ({ f }, state, other) =>
      f.if(other.float(COUNT).ne(0), () => {
        const origins = variables.map(({ origin }) => other.float(origin));
        adoptOrigins(f, state, origins);
        const distances = variables.map(({ origin, mean }, argument) =>
          origins[argument].sub(state.float(origin)).add(other.float(mean)),
        );
        absorb(f, state, other.float(COUNT), distances);
        for (const { squares } of variables) increase(state, squares, other.float(squares));
        if (isPair) increase(state, PRODUCTS, other.float(PRODUCTS));
      }),
  });

  return (k, group) => {
    const state = kept(group);
    const squares = variables.map((words) => state.float(words.squares));
    for (const sum of squares)
      k.failIf(sum.eq(Infinity), fault('numeric_value_out_of_range', 'A sum of squares is out of range for DOUBLE.'));
    return {
      count: state.float(COUNT),
      means: variables.map(({ origin, mean }) => state.float(origin).add(state.float(mean))),
      squares,
      products: isPair ? total([state.float(PRODUCTS), ...squares.map((sum) => sum.sub(sum))]) : squares[0],
    };
  };
}

function total(terms: readonly F64[]): F64 {
  return terms.reduce((sum, term) => sum.add(term));
}

/** Floats that add up to a number without rounding, the largest first. */
function exactTerms(datum: Datum): F64[] {
  const ofWord = (word: I64): F64[] => [word.and(~0x7ff).toF64(), word.and(0x7ff).toF64()];
  if (datum.form === 'int') return ofWord(datum.value);
  if (datum.form !== 'wide') return [asForm('float', datum).value];
  const { low, high } = datum;
  const aboveSignedLow = high.add(low.shrU(63)).toF64();
  return [aboveSignedLow.mul(2 ** 64), ...ofWord(low)];
}
