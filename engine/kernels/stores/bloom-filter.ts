import { load } from '../../../wasm/memory.ts';
import { type Routine, routine, shared } from '../../../wasm/routine.ts';
import { I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { halvesOf, i32x4, type V128, words } from '../../../wasm/simd.ts';
import type { Kernel } from '../kernel.ts';
import type { Late } from '../run.ts';
import {
  BLOCK_ROWS,
  bitsAtPlaces,
  columnPass,
  MASK_TYPES,
  type MaskPass,
  narrowMask,
  packedBits,
} from '../steps/blocks.ts';
import type { ScannedColumn } from '../table-scan.ts';
import type { HeapRange } from './join-index.ts';

const [LOW_MIXER, HIGH_MIXER, BITS_MIXER] = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35];
const BIT_PLACES = 0x07070707;

/**
 * Sets one bit in each byte of one 32-bit word for a key. Its arithmetic is all in 32 bits, and one shuffle makes the four
 * bits, so a block of integers is tested four at a time.
 */
export class BloomFilter {
  private readonly address: Late<number> = (run) => this.block(run).address;
  private readonly mask: Late<number> = (run) => this.block(run).bytes - 4;
  /** The hash's best bits are its highest. */
  private readonly shift: Late<number> = (run) => 32 - Math.log2(this.block(run).bytes);

  /** The block is a power of two of words. */
  constructor(private readonly block: Late<HeapRange>) {}

  /** Where the bits of a key are, by its `wordOfKeys`. */
  addressOf(k: Kernel, key: I64): I32 {
    return k.i32(this.address).add(narrowHashOf(key).shrU(k.i32(this.shift)).and(k.i32(this.mask)));
  }

  bitsOf(k: Kernel, key: I64): I32 {
    const hash = k.f.let(narrowHashOf(key));
    const places = hash.xor(hash.shrU(16)).mul(BITS_MIXER).shrU(5).and(BIT_PLACES);
    return words.first(bitsAtPlaces(k.f, i32x4.splat(places)));
  }

  /** For a column of integers that take 4 or 8 bytes. */
  pass(k: Kernel, column: ScannedColumn): MaskPass {
    k.scanBuffers.add(column.scanBuffer);
    const lookup = LOOKUPS[column.width === 8 ? 8 : 4];
    const addresses = k.addressOf(k.program.buffer(4 * BLOCK_ROWS));
    return columnPass(k, column, (mask, keys) =>
      k.f.call(lookup, ...mask, keys, k.i32(this.address), k.i32(this.mask), k.i32(this.shift), addresses),
    );
  }
}

type Lookup = Routine<[I32, I32, I32, I32, I32, I32, I32, I32], []>;

/** `addresses` is room for a block of them. */
function lookupOf(width: 4 | 8): Lookup {
  const lookup: Lookup = routine(
    'keepInBloomFilter',
    [...MASK_TYPES, I32, I32, I32, I32, I32],
    [],
    (f, mask, rows, forced, values, start, offsetBits, shift, addresses) => {
      const lanesOf = (value: I32 | number): V128 => f.let(i32x4.splat(i32(value)));
      const [starts, offsetMask] = [start, offsetBits].map(lanesOf);
      const [lowMixer, highMixer, bitsMixer, bitPlaces] = [LOW_MIXER, HIGH_MIXER, BITS_MIXER, BIT_PLACES].map(lanesOf);
      const hashesAt = (keys: I32, quarter: number): V128 => {
        const first = f.let(load.v128(keys, 4 * width * quarter));
        const second = width === 8 ? f.let(load.v128(keys, 4 * width * quarter + 16)) : undefined;
        const low = second ? halvesOf('lower', first, second) : first;
        const high = second ? halvesOf('upper', first, second) : words.shr(first, i32(31));
        return f.let(i32x4.add(words.mul(low, lowMixer), words.mul(high, highMixer)));
      };
      narrowMask(f, [mask, rows, forced], (first) => {
        const keys = f.let(values.add(first.mul(width)));
        const wanted = [0, 1, 2, 3].map((quarter) => {
          const hashes = hashesAt(keys, quarter);
          f.store(addresses, i32x4.add(words.shrU(hashes, shift).and(offsetMask), starts), 16 * quarter);
          const mixed = words.mul(hashes.xor(words.shrU(hashes, i32(16))), bitsMixer);
          return f.let(bitsAtPlaces(f, words.shrU(mixed, i32(5)).and(bitPlaces)));
        });
        const found = wanted.map((bits, quarter) => {
          let held = bits;
          for (let lane = 0; lane < 4; lane++)
            held = words.loadLane(held, lane, load.i32(addresses, 16 * quarter + 4 * lane));
          return i32x4.eq(held.and(bits), bits);
        });
        return packedBits(found);
      });
    },
  );
  return shared(lookup);
}

const LOOKUPS = { 4: lookupOf(4), 8: lookupOf(8) };

function narrowHashOf(key: I64): I32 {
  return key.toI32().mul(LOW_MIXER).add(key.shrU(32).toI32().mul(HIGH_MIXER));
}
