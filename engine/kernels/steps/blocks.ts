import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine, shared } from '../../../wasm/routine.ts';
import { I32, i32, i64 } from '../../../wasm/scalars.ts';
import { halvesOf, i8x16, i16x8, i64x2, narrowTo8, narrowTo16, type V128 } from '../../../wasm/simd.ts';
import { SET_BITS } from '../../runtime/heap.ts';
import { VECTOR } from '../../runtime/work.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { ScannedColumn } from '../table-scan.ts';

// While many of a vector's rows are left, filters test all of them, sixteen at a time. They leave a bit for each row
// in a mask as well as its place in the row lane, so that the next such filter can go on from there.

export const BLOCK_ROWS = 16;
export const ALL_ROWS = 0xffff;

/** Tests the block of rows that starts at `first`, and gives a bit for each that passes. */
export type BlockTest = (first: I32) => I32;

/** The mask's address, the vector's rows, and bits that count as set in each block: all, until a pass has filled the mask. */
export type Mask = readonly [address: I32, rows: I32, forced: I32];
export const MASK_TYPES = [I32, I32, I32] as const;

/** Goes over a vector, and clears the bits of the rows that fail. The common ones call a shared routine. */
export type MaskPass = (mask: Mask) => void;

/** With fewer rows than one in so many, a word of 64 seldom has more than `FEW_BITS`. */
const SPARSE_ROWS = 28;
const FEW_BITS = 4;

/** Takes the first few bits of each word whether it has them or not, so that there is seldom a branch to guess. */
function listFewBits(f: FunctionBuilder, mask: I32, end: I32, lane: I32): void {
  const [next, base] = [f.variable(lane), f.variable(i32(0))];
  const listWord = (at: I32): void => {
    const bits = f.variable(load.i64(at));
    const after = f.let(next.add(bits.countOnes().toI32().shl(1)));
    const takeBit = (offset: number): void => {
      f.storeNarrow(2, next, base.add(bits.trailingZeros().toI32()), offset);
      f.set(bits, bits.and(bits.sub(1)));
    };
    for (let bit = 0; bit < FEW_BITS; bit++) takeBit(2 * bit);
    f.while(bits.ne(0), () => {
      takeBit(2 * FEW_BITS);
      f.increment(next, 2);
    });
    f.set(next, after);
    f.increment(base, 64);
  };
  f.forRange(mask, end, listWord, 8);
}

/** Writes eight places at a time, from a table of each byte's set bits. */
function listManyBits(f: FunctionBuilder, mask: I32, end: I32, lane: I32): void {
  const [next, places] = [f.variable(lane), f.variable(i16x8.splat(i32(0)))];
  const eight = f.let(i16x8.splat(i32(8)));
  const listBytes = (at: I32): void => {
    for (let offset = 0; offset < 4; offset++) {
      const byte = f.let(load.u8(at, offset));
      f.store(next, i16x8.add(load.v128(byte.shl(4), SET_BITS), places));
      f.increment(next, byte.countOnes().shl(1));
      f.set(places, i16x8.add(places, eight));
    }
  };
  f.forRange(mask, end, listBytes, 4);
}

/** Writes the places of the rows whose bits are set, and gives their number. */
const listRows = shared(
  routine('listRows', [I32, I32, I32], [I32], (f, mask, rows, lane) => {
    // The last block may reach past the vector's end.
    const last = f.let(mask.add(rows.shrU(6).shl(3)));
    f.store(last, load.i64(last).and(i64(1).shl(rows.toI64U()).sub(1)));
    const [end, count] = [f.let(last.add(8)), f.variable(i32(0))];
    f.forRange(mask, end, (at) => f.increment(count, load.i64(at).countOnes().toI32()), 8);
    f.if(
      count.mul(SPARSE_ROWS).ltU(rows),
      () => f.if(count, () => listFewBits(f, mask, end, lane)),
      () => listManyBits(f, mask, end, lane),
    );
    f.return(count);
  }),
);

export function narrowMask(f: FunctionBuilder, [address, rows, forced]: Mask, test: BlockTest): void {
  const testBlock = (first: I32): void => {
    const [bits, at] = [f.let(test(first)), f.let(address.add(first.shrU(3)))];
    f.storeNarrow(2, at, bits.and(load.u16(at).or(forced)));
  };
  f.forRange(0, rows, testBlock, BLOCK_ROWS);
}

const keepSetBits = shared(
  routine('keepSetBits', [...MASK_TYPES, I32], [], (f, address, rows, forced, bitmap) => {
    const forcedBits = f.let(i16x8.splat(forced));
    const keep = (at: I32): void =>
      f.store(address.add(at), load.v128(bitmap.add(at)).and(load.v128(address.add(at)).or(forcedBits)));
    f.forRange(0, rows.add(7).shrU(3), keep, 16);
  }),
);

/** Keeps the rows whose bits are set in a buffer. */
export function bitmapPass(k: Kernel, buffer: number): MaskPass {
  return (mask) => k.f.call(keepSetBits, ...mask, k.addressOf(buffer));
}

/** A pass that is given the address of a column's values, and then drops its NULLs. */
export function columnPass(k: Kernel, column: ScannedColumn, pass: (mask: Mask, values: I32) => void): MaskPass {
  return (mask) => {
    const [address, rows] = mask;
    pass(mask, k.addressOf(column.values));
    if (column.validity !== undefined) bitmapPass(k, column.validity)([address, rows, i32(0)]);
  };
}

/** Has `fill` make the mask. Leaves its rows in the row lane, and gives their number. */
export function selectByMask(pipeline: PipelineBuilder, k: Kernel, fill: (address: I32, rows: I32) => void): I32 {
  const { f } = k;
  const { vectorSlot } = pipeline.context;
  const [address, rows] = [f.let(k.addressOf(pipeline.rowMask)), k.initial(vectorSlot + VECTOR.rows)];
  fill(address, rows);
  const [selected] = f.call(listRows, address, rows, k.addressOf(pipeline.rowLane));
  f.store(k.addressOf(vectorSlot), selected, VECTOR.masked);
  return selected;
}

/** Ends the kernel with a pass over the mask, if its rows are more than one in `sparsest` and the mask is theirs. */
export function returnIfDense(
  pipeline: PipelineBuilder,
  k: Kernel,
  count: I32,
  sparsest: number,
  pass: MaskPass,
): void {
  const { f } = k;
  const [rows, masked] = [VECTOR.rows, VECTOR.masked].map((field) => k.initial(pipeline.context.vectorSlot + field));
  const isWhole = f.let(count.eq(rows));
  const isDense = isWhole.or(count.eq(masked).and(count.mul(sparsest).gtU(rows)));
  // A test may follow the values that it reads, and so must not be given what lies past the vector's end.
  f.if(isDense.and(rows.and(BLOCK_ROWS - 1).isZero()), () => {
    const forced = f.let(isWhole.mul(ALL_ROWS));
    f.return(selectByMask(pipeline, k, (address) => pass([address, rows, forced])));
  });
}

export function whereValid(k: Kernel, columns: readonly ScannedColumn[], first: I32, bits: I32): I32 {
  return columns.reduce(
    (valid, { validity }) =>
      validity === undefined ? valid : valid.and(load.u16(k.frame.add(first.shrU(3)), validity)),
    bits,
  );
}

/** For each of sixteen bytes, whether the bit at the place from 0 to 7 in the same lane of `places` is set. */
export function bitsAreSet(f: FunctionBuilder, bytes: V128, places: V128): V128 {
  const bit = f.let(bitsAtPlaces(f, places));
  return i8x16.eq(bytes.and(bit), bit);
}

const BIT_OF_PLACE = BigInt.asIntN(64, 0x80_40_20_10_08_04_02_01n);

/** Turns each byte from 0 to 7 into one with that bit set. */
export function bitsAtPlaces(f: FunctionBuilder, places: V128): V128 {
  return f.hoist(i64x2.splat(i64(BIT_OF_PLACE))).swizzle(places);
}

/** Packs a block's comparisons, which fill as many SIMD words as a value has bytes, into sixteen bits. */
export function packedBits(compared: readonly V128[]): I32 {
  const [a, b] = compared;
  if (compared.length <= 2) return i8x16.bitmask(b ? narrowTo8(a, b) : a);
  if (compared.length === 4) return i8x16.bitmask(toBytes(compared));
  return packedBits([0, 2, 4, 6].map((word) => halvesOf('lower', compared[word], compared[word + 1])));
}

/** Packs a block's 32-bit lanes into bytes. */
export function toBytes([a, b, c, d]: readonly V128[]): V128 {
  return narrowTo8(narrowTo16(a, b), narrowTo16(c, d));
}
