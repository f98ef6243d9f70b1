import type { DatumOf } from '../values/datum.ts';
import type { FunctionBuilder } from '../wasm/function-builder.ts';
import { load } from '../wasm/memory.ts';
import { type Routine, routine } from '../wasm/routine.ts';
import { I32, i32 } from '../wasm/scalars.ts';
import { i8x16, type V128 } from '../wasm/simd.ts';

// Everything here reads up to 31 bytes past the end of what it is given, and ignores them.

/** One bit for each of the 16 bytes that are equal at two addresses. */
const equalBits = (a: I32, b: I32): I32 => i8x16.bitmask(i8x16.eq(load.v128(a), load.v128(b)));

/** How many bytes are the same at two addresses. It stops counting somewhere past `limit`. */
function commonPrefix(f: FunctionBuilder, a: I32, b: I32, limit: I32 | number): I32 {
  const matched = f.variable(i32(0));
  f.loop((again) => {
    const run = f.let(equalBits(a.add(matched), b.add(matched)).xor(-1).trailingZeros());
    f.increment(matched, run);
    f.jumpIf(run.eq(16).and(matched.ltU(limit)), again);
  });
  return matched;
}

/** Whether two addresses hold the same bytes. The arguments are read more than once. */
export function sameBytes(f: FunctionBuilder, a: I32, b: I32, length: I32 | number): I32 {
  if (typeof length !== 'number' || length > 16) return commonPrefix(f, a, b, length).geU(length);
  const wanted = (1 << length) - 1;
  return equalBits(a, b).and(wanted).eq(wanted);
}

export function bytesLess(f: FunctionBuilder, a: DatumOf<'bytes'>, b: DatumOf<'bytes'>): I32 {
  const shorter = f.let(a.length.ltU(b.length).select(a.length, b.length));
  const matched = commonPrefix(f, a.address, b.address, shorter);
  const differsBelow = load.u8(a.address.add(matched)).ltU(load.u8(b.address.add(matched)));
  return matched.ltU(shorter).select(differsBelow, a.length.ltU(b.length));
}

/**
 * The address of the first `needle` between `from` and `end`, or 0. Each round tests 32 places for the needle's first
 * and last bytes, and only a place that has both is compared in full.
 */
export const findBytes: Routine<[I32, I32, I32, I32], [I32]> = routine(
  'findBytes',
  [I32, I32, I32, I32],
  [I32],
  (f, from, end, needle, needleLength) => {
    f.if(end.sub(from).ltU(needleLength), () => f.return(i32(0)));
    f.if(needleLength.isZero(), () => f.return(from));
    const lastPlace = f.let(end.sub(needleLength));
    const lastOffset = f.let(needleLength.sub(1));
    const firstByte = f.let(i8x16.splat(load.u8(needle)));
    const lastByte = f.let(i8x16.splat(load.u8(needle.add(lastOffset))));
    const position = f.variable(from);
    const candidatesAt = (offset: number): V128 => {
      const starts = i8x16.eq(load.v128(position, offset), firstByte);
      return f.let(starts.and(i8x16.eq(load.v128(position.add(lastOffset), offset), lastByte)));
    };
    f.loop((again) => {
      const [low, high] = [candidatesAt(0), candidatesAt(16)];
      f.if(i8x16.bitmask(low.or(high)), () => {
        const candidates = f.variable(i8x16.bitmask(low).or(i8x16.bitmask(high).shl(16)));
        f.loop((nextCandidate) => {
          const place = f.let(position.add(candidates.trailingZeros()));
          f.if(place.gtU(lastPlace), () => f.return(i32(0)));
          f.if(sameBytes(f, place, needle, needleLength), () => f.return(place));
          f.set(candidates, candidates.and(candidates.sub(1)));
          f.jumpIf(candidates, nextCandidate);
        });
      });
      f.increment(position, 32);
      f.jumpIf(position.leU(lastPlace), again);
    });
    f.return(i32(0));
  },
);
