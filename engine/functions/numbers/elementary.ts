import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type F64, f64, type I32, type I64 } from '../../../wasm/scalars.ts';
import { productError } from '../../values/int128.ts';
import type { Emitter } from '../definition.ts';
import { binaryMath, unaryMath } from '../math-imports.ts';
import {
  ANGLES,
  angleTable,
  EXP_ENTRIES,
  expTable,
  FIRST_LOG_ENTRY,
  LOG_STEPS,
  log10OfE,
  logTable,
  type Table,
} from './constant-tables.ts';

// Exponentials, logarithms and trigonometry by Tang's method: the nearest entry of a table, and a short series for the
// rest. Sums are carried in two doubles and rounded once, so a result is nearly always the double nearest to the true
// one. Arguments near the ends of the range go to JavaScript's `Math`.

/** A number as a double and a far smaller correction. */
type Pair = readonly [head: F64, rest: F64];

/** Exact, if `a` is zero or the larger. */
function exactSum(f: FunctionBuilder, a: F64, b: F64): Pair {
  const head = f.let(a.add(b));
  return [head, f.let(a.sub(head).add(b))];
}

/** `c0 + c1 x + …`, in pairs of terms, which a processor works on side by side. */
function polynomial(f: FunctionBuilder, x: F64, coefficients: readonly (number | F64)[]): F64 {
  if (coefficients.length === 1) return f64(coefficients[0]);
  const pairs = Array.from({ length: Math.ceil(coefficients.length / 2) }, (_, index) => {
    const [even, odd] = coefficients.slice(2 * index);
    return odd === undefined ? even : x.mul(odd).add(even);
  });
  return polynomial(f, pairs.length > 1 ? f.let(x.mul(x)) : x, pairs);
}

/** Added to a double, this leaves the nearest whole number in the low bits. */
const ROUNDER = 1.5 * 2 ** 52;

function nearestWhole(f: FunctionBuilder, x: F64): { count: F64; bits: I64 } {
  const shifted = f.let(x.add(ROUNDER));
  return { count: f.let(shifted.sub(ROUNDER)), bits: f.let(shifted.bits()) };
}

const withoutLowBits = (x: F64, count: number): F64 =>
  x
    .bits()
    .and(-(2 ** count))
    .bitsAsF64();

/** Within this, an exponential is far from overflowing and from losing bits near zero. */
const TAME_EXPONENT = 700;

function exponential(f: FunctionBuilder, table: I32, x: F64, correction?: F64): F64 {
  const { step } = expTable();
  const { count, bits } = nearestWhole(f, x.mul(EXP_ENTRIES / Math.LN2));
  const reduced = x.sub(count.mul(step[0])).sub(count.mul(step[1]));
  const r = f.let(correction ? reduced.add(correction) : reduced);
  const entry = f.let(
    table.add(
      bits
        .toI32()
        .and(EXP_ENTRIES - 1)
        .mul(16),
    ),
  );
  const scale = f.let(
    load
      .i64(entry)
      .add(bits.shrU(Math.log2(EXP_ENTRIES)).shl(52))
      .bitsAsF64(),
  );
  const growth = load
    .f64(entry, 8)
    .add(r)
    .add(r.mul(r).mul(polynomial(f, r, [1 / 2, 1 / 6, 1 / 24, 1 / 120])));
  return scale.add(scale.mul(growth));
}

const isNormalAndPositive = (x: F64): I32 => x.ge(2 ** -1022).and(x.lt(Infinity));
const ROOT_OF_HALF_BITS = 0x3fe6_a09e_667f_3bcdn;

/** With `isPrecise`, to about 66 bits, which a power needs since its exponent magnifies the error. */
function logarithm(f: FunctionBuilder, table: I32, x: F64, isPrecise: boolean): Pair {
  const { step } = logTable();
  const twos = f.let(x.bits().sub(ROOT_OF_HALF_BITS).shr(52));
  const z = f.let(x.bits().sub(twos.shl(52)).bitsAsF64());
  const entry = f.let(table.add(nearestWhole(f, z.mul(LOG_STEPS)).bits.toI32().sub(FIRST_LOG_ENTRY).mul(24)));
  const [inverse, top, count] = [load.f64(entry), withoutLowBits(z, 10), twos.toF64()].map((value) => f.let(value));
  const [r, rRest] = exactSum(f, f.let(top.mul(inverse).sub(1)), f.let(z.sub(top).mul(inverse)));
  const [head, lost] = exactSum(f, f.let(count.mul(step[0]).add(load.f64(entry, 8))), r);
  const square = f.let(r.mul(r));
  const fromCubes = polynomial(
    f,
    r,
    [3, -4, 5, -6, 7, -8, ...(isPrecise ? [9, -10] : [])].map((n) => 1 / n),
  ).mul(square.mul(r));
  const small = count.mul(step[1]).add(load.f64(entry, 16)).add(lost).add(rRest);
  if (!isPrecise) return [head, small.add(fromCubes.sub(square.mul(0.5)))];
  const [closer, alsoLost] = exactSum(f, head, f.let(square.mul(-0.5)));
  const ofSquare = productError(f, r, r).mul(0.5).add(r.mul(rRest));
  return exactSum(f, closer, f.let(small.add(alsoLost).sub(ofSquare).add(fromCubes)));
}

/** Below this, a count of the table's angles multiplies their step exactly. */
const TAME_ANGLE = 1e5;
/** A sine below this lies so near a multiple of π that more of its digits would count than the step has. */
const LEAST_SINE = 1e-9;

/** Gives a function for the sine of the angle plus so many quarter turns. */
function sines(f: FunctionBuilder, table: I32, x: F64): (quarters: number) => Pair {
  const { step } = angleTable();
  const { count, bits } = nearestWhole(f, x.mul(ANGLES / (2 * Math.PI)));
  const [rough, lost] = exactSum(f, f.let(x.sub(count.mul(step[0]))), f.let(count.mul(-step[1])));
  const [r, rRest] = exactSum(f, rough, f.let(lost.sub(count.mul(step[2]))));
  const [square, top] = [f.let(r.mul(r)), f.let(withoutLowBits(r, 27))];
  const cosineLessOne = f.let(square.mul(polynomial(f, square, [-1 / 2, 1 / 24, -1 / 720])));
  const sineLessAngle = f.let(square.mul(r).mul(polynomial(f, square, [-1 / 6, 1 / 120, -1 / 5040])));
  return (quarters) => {
    const entry = f.let(
      table.add(
        bits
          .toI32()
          .add((quarters * ANGLES) / 4)
          .and(ANGLES - 1)
          .mul(32),
      ),
    );
    const [sine, sineRest, cosine, cosineRest] = [0, 8, 16, 24].map((offset) => f.let(load.f64(entry, offset)));
    const [head, rest] = exactSum(f, sine, f.let(cosine.mul(top)));
    const ofCosine = cosine.mul(r.sub(top).add(rRest).add(sineLessAngle)).add(cosineRest.mul(r.add(sineLessAngle)));
    return [head, f.let(rest.add(sineRest).add(ofCosine).add(sine.mul(cosineLessOne)))];
  };
}

type Elementary = (emitter: Emitter, x: F64) => F64;

/** Code that calls `answer` where it has one. */
type Attempt = (f: FunctionBuilder, table: I32, x: F64, answer: (result: F64) => void) => void;

function orMath(f: FunctionBuilder, attempt: (answer: (result: F64) => void) => void, fromMath: () => F64): F64 {
  const result = f.variable(f64(0));
  f.block((done) => {
    attempt((value) => {
      f.set(result, value);
      f.jump(done);
    });
    f.set(result, fromMath());
  });
  return result;
}

function byTable(name: keyof typeof unaryMath, tableOf: () => Table, attempt: Attempt): Elementary {
  return ({ f, constantBytes }, x) =>
    orMath(
      f,
      (answer) => attempt(f, constantBytes(tableOf().bytes), x, answer),
      () => f.call(unaryMath[name], x)[0],
    );
}

type Sines = ReturnType<typeof sines>;

/** The functions of one angle share most of their work, which is harmless even where its result is not used. */
function ofAngle(
  name: keyof typeof unaryMath,
  attempt: (f: FunctionBuilder, after: Sines, answer: (result: F64) => void) => void,
): Elementary {
  return ({ f, once, constantBytes }, x) => {
    const after = once(x, () => sines(f, constantBytes(angleTable().bytes), x));
    return orMath(
      f,
      (answer) => f.if(x.abs().lt(TAME_ANGLE), () => attempt(f, after, answer)),
      () => f.call(unaryMath[name], x)[0],
    );
  };
}

function sineAfter(name: 'sin' | 'cos', quarters: number): Elementary {
  return ofAngle(name, (f, after, answer) => {
    const [head, rest] = after(quarters);
    f.if(head.abs().gt(LEAST_SINE), () => answer(head.add(rest)));
  });
}

export const ELEMENTARY: Readonly<Record<'exp' | 'ln' | 'log10' | 'sin' | 'cos' | 'tan', Elementary>> = {
  exp: byTable('exp', expTable, (f, table, x, answer) =>
    f.if(x.abs().lt(TAME_EXPONENT), () => answer(exponential(f, table, x))),
  ),
  ln: byTable('ln', logTable, (f, table, x, answer) =>
    f.if(isNormalAndPositive(x), () => {
      const [head, rest] = logarithm(f, table, x, false);
      answer(head.add(rest));
    }),
  ),
  log10: byTable('log10', logTable, (f, table, x, answer) =>
    f.if(isNormalAndPositive(x), () => {
      const [[head, rest], [factor, factorRest]] = [logarithm(f, table, x, true), log10OfE().map(f64)];
      answer(head.mul(factor).add(productError(f, head, factor).add(head.mul(factorRest)).add(rest.mul(factor))));
    }),
  ),
  sin: sineAfter('sin', 0),
  cos: sineAfter('cos', 1),
  tan: ofAngle('tan', (f, after, answer) => {
    const [[sine, sineRest], [cosine, cosineRest]] = [0, 1].map((quarters) => exactSum(f, ...after(quarters)));
    f.if(sine.mul(cosine).abs().gt(LEAST_SINE), () => {
      const ratio = f.let(sine.div(cosine));
      const left = sine.sub(ratio.mul(cosine)).sub(productError(f, ratio, cosine));
      answer(ratio.add(left.add(sineRest).sub(ratio.mul(cosineRest)).div(cosine)));
    });
  }),
};

export function anyPower({ f, constantBytes }: Emitter, base: F64, exponent: F64): F64 {
  const [logs, exps] = [logTable(), expTable()].map(({ bytes }) => constantBytes(bytes));
  const attempt = (answer: (result: F64) => void): void =>
    f.if(isNormalAndPositive(base).and(exponent.abs().lt(2 ** 64)), () => {
      const [head, rest] = logarithm(f, logs, base, true);
      const product = f.let(exponent.mul(head));
      const lost = f.let(productError(f, exponent, head).add(exponent.mul(rest)));
      f.if(product.abs().lt(TAME_EXPONENT), () => answer(exponential(f, exps, product, lost)));
    });
  return orMath(f, attempt, () => f.call(binaryMath.power, base, exponent)[0]);
}
