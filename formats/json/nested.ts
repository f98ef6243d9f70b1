import { bytesEqual } from '../../core/json/cursor.ts';
import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';

/* Sixteen bytes of JSON are looked at together, as masks with a bit for each byte. */

const placesOf = (bytes: V128, mark: string): I32 => i8x16.bitmask(bytesEqual(bytes, mark));
const lowestBit = (bits: I32): I32 => bits.and(i32(0).sub(bits));

/** The quotes that no backslash escapes. `carry` is 1 between two calls if the next byte is escaped. */
function realQuotes(f: FunctionBuilder, bytes: V128, carry: Variable<I32>): I32 {
  const escaped = f.variable<I32>(carry);
  const backslashes = f.variable(placesOf(bytes, '\\').and(escaped.xor(-1)));
  f.while(backslashes, () => {
    const first = f.let(lowestBit(backslashes));
    f.set(escaped, escaped.or(first.shl(1)));
    f.set(backslashes, backslashes.and(first.or(escaped).xor(-1)));
  });
  f.set(carry, escaped.shrU(16));
  return placesOf(bytes, '"').and(escaped.xor(-1));
}

/** The bytes that follow an odd number of quotes. `carry` is all ones between two calls if a string is open. */
function insideStrings(f: FunctionBuilder, quotes: I32, carry: Variable<I32>): I32 {
  const inside = f.variable(quotes);
  for (const distance of [1, 2, 4, 8]) f.set(inside, inside.xor(inside.shl(distance)));
  f.set(inside, inside.xor(carry));
  f.set(carry, inside.shl(16).shr(31));
  return inside;
}

/**
 * The end of the array or object at `start`, or 0 if it is not closed before `end`. It only counts brackets: what is
 * between them is checked when it becomes JSONB.
 */
export const endOfNested = routine('endOfNestedJson', [I32, I32], [I32], (f, start, end) => {
  const [depth, escapeCarry, stringCarry] = [0, 0, 0].map((zero) => f.variable(i32(zero)));
  const scanSixteen = (at: I32): void => {
    const bytes = f.let(load.v128(at));
    const outside = insideStrings(f, realQuotes(f, bytes, escapeCarry), stringCarry).xor(-1);
    // One bit tells square brackets from braces.
    const folded = f.let(bytes.or(i8x16.splat(i32(0x20))));
    const openers = f.let(placesOf(folded, '{'));
    const brackets = f.variable(openers.or(placesOf(folded, '}')).and(outside));
    f.while(brackets, () => {
      const first = f.let(lowestBit(brackets));
      f.increment(depth, openers.and(first).select(i32(1), i32(-1)));
      f.if(depth.isZero(), () => {
        const closer = f.let(at.add(first.trailingZeros()));
        f.return(closer.ltU(end).select(closer.add(1), i32(0)));
      });
      f.set(brackets, brackets.xor(first));
    });
  };
  f.forRange(start, end, scanSixteen, 16);
  f.return(i32(0));
});
