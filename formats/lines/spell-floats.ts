import { writeNumber } from '../../core/types/value-writers.ts';
import { itemAt } from '../../core/vectors/routine-parts.ts';
import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { type F64, I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { cellAt, deferCell, setCell } from './cells.ts';

/*
 * The shortest digits that read back as the same float, for the sizes that PostgreSQL writes without an exponent.
 *
 * The method is Giulietti's Schubfach. Scale the float by a power of ten, so that the gap to the next float is from 1
 * to 10. At most one multiple of ten then lies within half a gap: take it if there is one, and otherwise the nearest
 * whole number. At these sizes the scaled value is exact in 128 bits, so no table of rounded powers is needed.
 */

interface FloatKind {
  readonly fractionBits: number;
  /** From here up, and below `SMALLEST`, a float is written with an exponent. */
  readonly limit: number;
}

const SMALLEST = 1e-4;
const MOST_DECIMALS = 20;
const DOUBLE_FRACTION_BITS = 52;
const EXPONENT_BIAS = 1023;
/** log10(2), in 20 binary places. */
const LOG10_OF_2 = 315_653;

export const FLOAT_SLOT_BYTES = MOST_DECIMALS + '-0.'.length;
export const POWERS_OF_FIVE = BigInt64Array.from({ length: MOST_DECIMALS + 1 }, (_, power) => 5n ** BigInt(power));

/** The upper 64 bits of the product of two numbers below 2^63. */
function upperProduct(f: FunctionBuilder, a: I64, b: I64): I64 {
  const [aLow, aHigh, bLow, bHigh] = [a, b].flatMap((n) => [f.let(n.and(0xffff_ffffn)), f.let(n.shrU(32))]);
  const middle = aLow.mul(bLow).shrU(32).add(aLow.mul(bHigh)).add(aHigh.mul(bLow));
  return aHigh.mul(bHigh).add(middle.shrU(32));
}

/** A positive float as `digits` with `scale` of them after the point. The digits may end in zeros. */
function shortestDigits(
  f: FunctionBuilder,
  size: F64,
  { fractionBits }: FloatKind,
  powers: I32,
  otherwise: Label,
): { digits: I64; scale: I32 } {
  const bits = f.let(size.bits());
  const leadingOne = 1n << BigInt(fractionBits);
  const fraction = f.let(bits.shrU(DOUBLE_FRACTION_BITS - fractionBits).and(leadingOne - 1n));
  const significand = f.let(fraction.or(leadingOne));
  // The float is significand / 2^halvings, and scaled it is significand × 5^scale / 2^shift.
  const halvings = f.let(i32(EXPONENT_BIAS + fractionBits).sub(bits.shrU(DOUBLE_FRACTION_BITS).toI32()));
  const scale = f.let(halvings.mul(LOG10_OF_2).shrU(20).add(1));
  const shift = f.let(halvings.sub(scale).toI64U());
  // These distances are in units of 2^-shift. The gap is odd, so nothing lies exactly half a gap away.
  const gap = f.let(load.i64(itemAt(powers, scale, 8)));
  const one = f.let(i64(1).shl(shift));
  const lower = f.let(significand.mul(gap));
  const whole = f.let(upperProduct(f, significand, gap).shl(i64(64).sub(shift)).or(lower.shrU(shift)));
  const pastWhole = f.let(lower.and(one.sub(1)));
  const lastDigit = f.let(whole.remU(10));
  const pastTen = f.let(lastDigit.shl(shift).add(pastWhole));
  // The gap below a power of two is only half as wide.
  f.jumpIf(fraction.isZero().and(pastTen.ne(0)), otherwise);

  const isWithinHalfGap = (distance: I64): I32 => distance.shl(1).ltU(gap);
  const roundsUp = pastWhole.shl(1).add(whole.and(1)).gtU(one);
  const tenBelow = f.let(whole.sub(lastDigit));
  const unlessBelow = isWithinHalfGap(one.mul(10).sub(pastTen)).select(tenBelow.add(10), whole.add(roundsUp.toI64U()));
  return { digits: isWithinHalfGap(pastTen).select(tenBelow, unlessBelow), scale };
}

function floatSpeller(kind: FloatKind, width: 4 | 8): Routine<[I32, I32, I32, I32, I32, I32], []> {
  return routine(
    'spellFloats',
    [I32, I32, I32, I32, I32, I32],
    [],
    (f, cells, count, values, slots, slotBytes, powers) =>
      f.forRange(0, count, (row) => {
        const [cell, address] = [f.let(cellAt(cells, row)), itemAt(values, row, width)];
        const value = f.let(width === 4 ? load.f32(address).toF64() : load.f64(address));
        const [digits, scale] = [f.variable(i64(0)), f.variable(i32(0))];
        deferCell(f, cell);
        f.block((deferred) => {
          f.if(value.bits().ne(0), () => {
            const size = f.let(value.abs());
            f.jumpIf(size.ge(SMALLEST).and(size.lt(kind.limit)).isZero(), deferred);
            const shortest = shortestDigits(f, size, kind, powers, deferred);
            f.set(digits, shortest.digits);
            f.set(scale, shortest.scale);
          });
          for (const zeros of [16, 8, 4, 2, 1]) {
            const power = 10n ** BigInt(zeros);
            const rest = f.let(digits.divU(power));
            const endsInZeros = f.let(rest.mul(power).eq(digits).and(scale.ge(zeros)));
            f.set(digits, endsInZeros.select<I64>(rest, digits));
            f.increment(scale, endsInZeros.mul(-zeros));
          }
          const end = f.let(slots.add(row.add(1).mul(slotBytes)));
          setCell(f, cell, f.call(writeNumber, end, value.lt(0).select<I64>(digits.mul(-1), digits), scale)[0], end);
        });
      }),
  );
}

const spellersOf = (kind: FloatKind) => ({ 4: floatSpeller(kind, 4), 8: floatSpeller(kind, 8) });

/** By the type, and then by the width of the vector. */
export const SPELL_FLOATS = {
  real: spellersOf({ fractionBits: 23, limit: 1e6 }),
  double: spellersOf({ fractionBits: DOUBLE_FRACTION_BITS, limit: 1e15 }),
} as const;
