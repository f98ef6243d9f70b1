import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  argument,
  difference,
  floorQuotient,
  floorRemainder,
  product,
  rangeOver,
  shifted,
  sum,
  wideOf,
} from '../../engine/functions/formula.ts';
import { requiredSubstring } from '../../engine/functions/like.ts';
import { SCALAR_FUNCTIONS } from '../../engine/functions/scalars.ts';
import { findBytes } from '../../engine/functions/search.ts';
import { wideDatum } from '../../engine/values/datum.ts';
import { wideDecimalToF64 } from '../../engine/values/int128.ts';
import { encodeModule } from '../../wasm/module.ts';
import { routine } from '../../wasm/routine.ts';
import { F64, I32, I64, i32, i64 } from '../../wasm/scalars.ts';

const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });

const env = { memory, table: new WebAssembly.Table({ element: 'anyfunc', initial: 64 }) };

function compile(exported) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(encodeModule([exported])), { env });
  return exports[exported.name];
}

const LARGEST = 10n ** 38n - 1n;
const halves = (value) => [BigInt.asIntN(64, value), value >> 64n];
const floorDivide = (a, b) => (a - (((a % b) + b) % b)) / b;

/** Numbers of every size, many of them at the edges of 32, 64 and 128 bits. */
const numbers = fc
  .oneof(
    fc.integer({ min: 0, max: 126 }).chain((bits) => fc.bigInt(0n, 1n << BigInt(bits))),
    fc
      .tuple(fc.constantFrom(1n, 2n ** 31n, 2n ** 32n, 2n ** 63n, 2n ** 64n, LARGEST - 1n), fc.bigInt(-1n, 1n))
      .map(([a, b]) => a + b),
  )
  .chain((size) => fc.constantFrom(size, -size));
/** A range is given by some of its values, and tried at each. */
const ranges = fc.array(numbers, { minLength: 1, maxLength: 3 });

/** Checks a formula's answers and its declared range against bigint arithmetic. */
function check(build, compute, lefts, rights) {
  const domains = [lefts, rights].map((values) => ({ range: rangeOver(...values) }));
  const formula = build(argument(domains, 0), argument(domains, 1));
  const run = compile(
    routine('formula', [I64, I64, I64, I64], [I32, I64, I64], (f, ...words) => {
      const failIf = (condition) => {
        expect(formula.canFail).toBe(true);
        f.if(condition, () => f.return(i32(1), i64(0), i64(0)));
      };
      const args = [0, 2].map((word) => ({ datum: wideDatum(words[word], words[word + 1]) }));
      const { low, high } = wideOf(formula.emit({ f, failIf }, args));
      f.return(i32(0), low, high);
    }),
  );
  for (const [a, b] of lefts.flatMap((left) => rights.map((right) => [left, right]))) {
    const [failed, low, high] = run(...halves(a), ...halves(b));
    const expected = compute(a, b);
    const fits = expected >= -LARGEST && expected <= LARGEST;
    expect(failed ? 'overflow' : (high << 64n) + BigInt.asUintN(64, low)).toBe(fits ? expected : 'overflow');
    if (fits) expect(rangeOver(formula.range.min, expected, formula.range.max)).toEqual(formula.range);
  }
}

describe('formulas', () => {
  const options = { seed: 1, numRuns: 400 };

  it.each([
    ['add', sum, (a, b) => a + b],
    ['subtract', difference, (a, b) => a - b],
    ['multiply', product, (a, b) => a * b],
  ])('%s exactly, whatever the ranges', (_, build, compute) => {
    fc.assert(
      fc.property(ranges, ranges, (lefts, rights) => check(build, compute, lefts, rights)),
      options,
    );
  });

  it.each([
    ['down', floorDivide],
    ['up', (a, unit) => -floorDivide(-a, unit)],
    ['towardZero', (a, unit) => a / unit],
    ['nearest', (a, unit) => (2n * a + (a < 0n ? -unit : unit)) / (2n * unit)],
  ])('drop digits, rounding %s', (rounding, round) => {
    const drops = (values, digits) =>
      check(
        (a) => shifted(a, -digits, rounding),
        (a) => round(a, 10n ** BigInt(digits)),
        values,
        [0n],
      );
    fc.assert(fc.property(ranges, fc.integer({ min: 1, max: 40 }), drops), options);
  });

  it('divide by constants, rounding down', () => {
    const values = fc.array(fc.bigInt(-(2n ** 61n), 2n ** 61n), { minLength: 1, maxLength: 3 });
    const divides = (dividends, by) => {
      check(
        (a) => floorQuotient(a, by),
        (a) => floorDivide(a, by),
        dividends,
        [0n],
      );
      check(
        (a) => floorRemainder(a, by),
        (a) => a - floorDivide(a, by) * by,
        dividends,
        [0n],
      );
    };
    fc.assert(fc.property(values, fc.constantFrom(1n, 7n, 86_400_000_000n), divides), { seed: 1, numRuns: 100 });
  });
});

it.each([0, 2, 18, 22, 23, 38])('a decimal with scale %i becomes the double that its text would', (scale) => {
  const toDouble = compile(
    routine('toDouble', [I64, I64], [F64], (f, low, high) =>
      f.return(wideDecimalToF64(f, wideDatum(low, high), scale)),
    ),
  );
  const isNearest = (value) => toDouble(...halves(value)) === Number(`${value}e-${scale}`);
  fc.assert(fc.property(numbers, isNearest), { seed: 2, numRuns: 2000 });
});

it('findBytes gives the first match, and none that runs past the end', () => {
  const find = compile(findBytes);
  const bytes = Buffer.from(memory.buffer);
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(...'aaaaaab'), minLength, maxLength, size: 'max' });
  const agrees = (haystack, beyond, needle) => {
    bytes.write(haystack + beyond, 1000);
    bytes.write(needle, 100);
    const index = haystack.indexOf(needle);
    return find(1000, 1000 + haystack.length, 100, needle.length) === (index < 0 ? 0 : 1000 + index);
  };
  fc.assert(fc.property(text(0, 150), text(32, 32), text(0, 36), agrees), { seed: 3, numRuns: 2000 });
});

it.each([
  ['%special%requests%', undefined, 'requests'],
  ['ab_cd\\%e%', undefined, 'cd%e'],
  ['é!_%a', '!', 'é_'],
  ['%_%', undefined, undefined],
  ['abc\\', undefined, undefined],
])('the required substring of %s is its longest plain run', (pattern, escapeMark, expected) => {
  expect(requiredSubstring(pattern, escapeMark)?.toString()).toBe(expected);
});

it('no two overloads have the same id', () => {
  const ids = SCALAR_FUNCTIONS.map(({ traits }) => traits.id);
  expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
});
