import { firstDifference } from '../../core/vectors/routine-parts.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';
import { allowInterruptIfLong } from '../runtime/interrupts.ts';

// Searches for bytes in a text. Everything here reads up to 31 bytes past the end of what it is given, and ignores them.

/** Whether two addresses hold the same bytes at each of the first sixteen places that has a bit in `places`. */
export function sameWhere(a: I32, b: I32, places: I32): I32 {
  const same = i8x16.bitmask(i8x16.eq(load.v128(a), load.v128(b)));
  return same.and(places).eq(places);
}

/**
 * The address of the first `needle` between `from` and `end`, or 0. Each round tests 32 places for the needle's first,
 * middle and last bytes, and only a place that has all three is compared in full.
 */
export const findBytes: Routine<[I32, I32, I32, I32], [I32]> = routine(
  'findBytes',
  [I32, I32, I32, I32],
  [I32],
  (f, from, end, needle, needleLength) => {
    f.if(end.sub(from).ltU(needleLength), () => f.return(i32(0)));
    f.if(needleLength.isZero(), () => f.return(from));
    const lastPlace = f.let(end.sub(needleLength));
    const tests = [i32(0), f.let(needleLength.shrU(1)), f.let(needleLength.sub(1))].map((distance) => ({
      distance,
      byte: f.let(i8x16.splat(load.u8(needle.add(distance)))),
    }));
    const position = f.variable(from);
    const candidatesAt = (offset: number): V128 =>
      f.let(
        tests
          .map(({ distance, byte }) => i8x16.eq(load.v128(position.add(distance), offset), byte))
          .reduce((a, b) => a.and(b)),
      );
    f.loop((again) => {
      const [low, high] = [candidatesAt(0), candidatesAt(16)];
      f.if(i8x16.bitmask(low.or(high)), () => {
        const candidates = f.variable(i8x16.bitmask(low).or(i8x16.bitmask(high).shl(16)));
        f.loop((nextCandidate) => {
          const place = f.let(position.add(candidates.trailingZeros()));
          f.if(place.gtU(lastPlace), () => f.return(i32(0)));
          const sameLength = firstDifference(f, place, needle, needleLength);
          f.if(sameLength.geU(needleLength), () => f.return(place));
          allowInterruptIfLong(f, sameLength);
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
