import { load, loadSigned } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16, i32x4, loadByteLane, shiftBytesRight, type V128, words } from '../../../wasm/simd.ts';
import type { Kernel } from '../kernel.ts';
import type { Bitmap } from '../stores/join-index.ts';
import type { ScannedColumn } from '../table-scan.ts';
import { BLOCK_ROWS, type BlockTest, bitsAreSet, toBytes, whereValid } from './blocks.ts';

const BITS_PER_WORD = 128;

/** Looks a block of 16-bit or 32-bit keys up in a bitmap. */
export function bitmapTest(k: Kernel, column: ScannedColumn, bitmap: Bitmap): BlockTest {
  const { f } = k;
  const { values } = column;
  const width = column.width === 2 ? 2 : 4;
  k.scanBuffers.add(column.scanBuffer);
  const [min, span, start] = [bitmap.min, bitmap.span, bitmap.address].map((value) => k.i32(value));
  const addresses = k.program.buffer(4 * BLOCK_ROWS);
  const quartersOf = (keys: I32): V128[] =>
    [0, 1, 2, 3].map((quarter) => (width === 4 ? load.v128 : words.loadHalves)(keys, values + 4 * width * quarter));
  const seven = (): V128 => i8x16.splat(i32(7));

  /** Works out all the addresses at once, and then fetches a byte from each: Wasm has no gather. */
  const scattered = (keys: I32): V128 => {
    const lowBits = quartersOf(keys).map((four, quarter) => {
      const places = f.let(words.minU(words.sub(four, i32x4.splat(min)), i32x4.splat(span)));
      f.store(k.frame, i32x4.add(words.shrU(places, i32(3)), i32x4.splat(start)), addresses + 16 * quarter);
      return places.and(i32x4.splat(i32(7)));
    });
    let bytes = seven();
    for (let lane = 0; lane < BLOCK_ROWS; lane++) {
      bytes = loadByteLane(bytes, lane, load.i32(k.frame, addresses + 4 * lane));
    }
    return bitsAreSet(k, bytes, toBytes(lowBits));
  };

  /** For keys whose bits all lie in the SIMD word that starts at the place `origin`. */
  const close = (keys: I32, origin: I32): V128 => {
    const base = f.let(i32x4.splat(min.add(origin)));
    const places = f.let(toBytes(quartersOf(keys).map((four) => words.sub(four, base))));
    const bytes = load.v128(start.add(origin.shrU(3))).swizzle(shiftBytesRight(places, i32(3)));
    return bitsAreSet(k, bytes, places.and(seven()));
  };

  return (first) => {
    const keys = f.let(k.frame.add(first.mul(width)));
    if (!column.isSorted()) return whereValid(k, [column], first, i8x16.bitmask(scattered(keys)));
    const placeAt = (row: number): I32 =>
      f.let(
        loadSigned(width, keys, values + width * row)
          .toI32()
          .sub(min),
      );
    const [least, greatest] = [placeAt(0), placeAt(BLOCK_ROWS - 1)];
    const origin = f.let(least.and(-8));
    const bits = f.variable(i32(0));
    f.if(
      least.leU(greatest).and(greatest.ltU(span)).and(greatest.sub(origin).ltU(BITS_PER_WORD)),
      () => f.set(bits, i8x16.bitmask(close(keys, origin))),
      () => f.set(bits, i8x16.bitmask(scattered(keys))),
    );
    return bits;
  };
}
