import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { i8x16, i16x8, type V128 } from '../../../wasm/simd.ts';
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

/** Writes the places of the rows that pass, eight at a time, from a table of each byte's set bits. Gives their number. */
export function selectByBlocks(pipeline: PipelineBuilder, k: Kernel, test: BlockTest): I32 {
  const { f } = k;
  const { vectorSlot } = pipeline.context;
  const rows = k.initial(vectorSlot + VECTOR.rows);
  const lane = f.let(k.frame.add(pipeline.rowLane));
  const next = f.variable(lane);
  const places = f.variable(i16x8.splat(i32(0)));
  const eight = f.let(i16x8.splat(i32(8)));
  const testBlock = (first: I32): void => {
    const bits = f.let(test(first));
    f.storeNarrow(2, k.frame.add(first.shrU(3)), bits, pipeline.rowMask);
    for (const byte of [f.let(bits.and(0xff)), f.let(bits.shrU(8))]) {
      f.store(next, i16x8.add(load.v128(byte.shl(4), SET_BITS), places));
      f.increment(next, byte.countOnes().shl(1));
      f.set(places, i16x8.add(places, eight));
    }
  };
  f.forRange(0, rows, testBlock, BLOCK_ROWS);
  // The last block may reach past the vector's end.
  f.block((done) =>
    f.while(next.gtU(lane), () => {
      f.jumpIf(load.u16(next.sub(2)).ltU(rows), done);
      f.increment(next, -2);
    }),
  );
  const selected = f.let(next.sub(lane).shrU(1));
  f.store(k.addressOf(vectorSlot), selected, VECTOR.masked);
  return selected;
}

/** Ends the kernel with a selection by blocks, if its rows are more than one in `sparsest` and the mask is theirs. */
export function returnIfDense(
  pipeline: PipelineBuilder,
  k: Kernel,
  count: I32,
  sparsest: number,
  prepare: () => BlockTest,
): void {
  const { f } = k;
  const [rows, masked] = [VECTOR.rows, VECTOR.masked].map((field) => k.initial(pipeline.context.vectorSlot + field));
  const isWhole = f.let(count.eq(rows));
  const isDense = isWhole.or(count.eq(masked).and(count.mul(sparsest).gtU(rows)));
  // A test may follow the values that it reads, and so must not be given what lies past the vector's end.
  f.if(isDense.and(rows.and(BLOCK_ROWS - 1).isZero()), () => {
    const test = prepare();
    const forced = f.let(isWhole.mul(ALL_ROWS));
    const passedBefore = (first: I32): I32 => load.u16(k.frame.add(first.shrU(3)), pipeline.rowMask).or(forced);
    f.return(selectByBlocks(pipeline, k, (first) => test(first).and(passedBefore(first))));
  });
}

export function whereValid(k: Kernel, columns: readonly ScannedColumn[], first: I32, bits: I32): I32 {
  return columns.reduce(
    (valid, { validity }) =>
      validity === undefined ? valid : valid.and(load.u16(k.frame.add(first.shrU(3)), validity)),
    bits,
  );
}

const BIT_OF_PLACE = Uint8Array.from({ length: 16 }, (_, place) => 1 << place);

/** For each of sixteen bytes, whether the bit at the place from 0 to 7 in the same lane of `places` is set. */
export function bitsAreSet(k: Kernel, bytes: V128, places: V128): V128 {
  const bit = k.f.let(k.v128(BIT_OF_PLACE).swizzle(places));
  return i8x16.eq(bytes.and(bit), bit);
}
