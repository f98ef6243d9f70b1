import { load, loadSigned } from '../../../wasm/memory.ts';
import { type Routine, routine, shared } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16, i32x4, loadByteLane, shiftBytesRight, type V128, words } from '../../../wasm/simd.ts';
import type { Kernel } from '../kernel.ts';
import type { Bitmap } from '../stores/join-index.ts';
import type { ScannedColumn } from '../table-scan.ts';
import { BLOCK_ROWS, bitsAreSet, columnPass, MASK_TYPES, type MaskPass, narrowMask, toBytes } from './blocks.ts';

const BITS_PER_WORD = 128;

type Lookup = Routine<[I32, I32, I32, I32, I32, I32, I32, I32], []>;

/** `addresses` is room for a block of them. */
function lookupOf(width: 2 | 4, areSorted: boolean): Lookup {
  const lookup: Lookup = routine(
    'keepInBitmap',
    [...MASK_TYPES, I32, I32, I32, I32, I32],
    [],
    (f, mask, rows, forced, values, min, span, start, addresses) => {
      const quartersOf = (keys: I32): V128[] =>
        [0, 1, 2, 3].map((quarter) => (width === 4 ? load.v128 : words.loadHalves)(keys, 4 * width * quarter));
      const seven = (): V128 => i8x16.splat(i32(7));

      /** Works out all the addresses at once, and then fetches a byte from each: Wasm has no gather. */
      const scattered = (keys: I32): I32 => {
        const lowBits = quartersOf(keys).map((four, quarter) => {
          const places = f.let(words.minU(words.sub(four, i32x4.splat(min)), i32x4.splat(span)));
          f.store(addresses, i32x4.add(words.shrU(places, i32(3)), i32x4.splat(start)), 16 * quarter);
          return places.and(i32x4.splat(i32(7)));
        });
        let bytes = seven();
        for (let lane = 0; lane < BLOCK_ROWS; lane++) bytes = loadByteLane(bytes, lane, load.i32(addresses, 4 * lane));
        return i8x16.bitmask(bitsAreSet(f, bytes, toBytes(lowBits)));
      };
      /** For keys whose bits all lie in the SIMD word that starts at the place `origin`. */
      const close = (keys: I32, origin: I32): I32 => {
        const base = f.let(i32x4.splat(min.add(origin)));
        const places = f.let(toBytes(quartersOf(keys).map((four) => words.sub(four, base))));
        const bytes = load.v128(start.add(origin.shrU(3))).swizzle(shiftBytesRight(places, i32(3)));
        return i8x16.bitmask(bitsAreSet(f, bytes, places.and(seven())));
      };

      narrowMask(f, [mask, rows, forced], (first) => {
        const keys = f.let(values.add(first.mul(width)));
        if (!areSorted) return scattered(keys);
        const placeAt = (row: number): I32 =>
          f.let(
            loadSigned(width, keys, width * row)
              .toI32()
              .sub(min),
          );
        const [least, greatest] = [placeAt(0), placeAt(BLOCK_ROWS - 1)];
        const origin = f.let(least.and(-8));
        const bits = f.variable(i32(0));
        f.if(
          least.leU(greatest).and(greatest.ltU(span)).and(greatest.sub(origin).ltU(BITS_PER_WORD)),
          () => f.set(bits, close(keys, origin)),
          () => f.set(bits, scattered(keys)),
        );
        return bits;
      });
    },
  );
  return shared(lookup);
}

const LOOKUPS = {
  sorted: { 2: lookupOf(2, true), 4: lookupOf(4, true) },
  scattered: { 2: lookupOf(2, false), 4: lookupOf(4, false) },
};

/** Looks 16-bit or 32-bit keys up in a bitmap. */
export function keysInBitmap(k: Kernel, column: ScannedColumn, { min, span, address }: Bitmap): MaskPass {
  k.scanBuffers.add(column.scanBuffer);
  const lookup = LOOKUPS[column.isSorted() ? 'sorted' : 'scattered'][column.width === 2 ? 2 : 4];
  const addresses = k.addressOf(k.program.buffer(4 * BLOCK_ROWS));
  return columnPass(k, column, (mask, keys) =>
    k.f.call(lookup, ...mask, keys, k.i32(min), k.i32(span), k.i32(address), addresses),
  );
}
