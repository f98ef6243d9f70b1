// Tests that a block of an integer column's values lie in a range.

import { type Range, rangeIntersection, signedRange } from '../../../core/types/value.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load, type Width } from '../../../wasm/memory.ts';
import { type Routine, routine, shared } from '../../../wasm/routine.ts';
import { I32, I64 } from '../../../wasm/scalars.ts';
import { i8x16, i16x8, i32x4, i64x2 } from '../../../wasm/simd.ts';
import type { Kernel } from '../kernel.ts';
import type { Late } from '../run.ts';
import type { ScannedColumn } from '../table-scan.ts';
import { ALL_ROWS, type BlockTest, columnPass, MASK_TYPES, type MaskPass, narrowMask, packedBits } from './blocks.ts';

export function integerLanes(width: number): Pick<typeof i8x16, 'gt' | 'eq'> {
  return width === 1 ? i8x16 : width === 2 ? i16x8 : width === 4 ? i32x4 : i64x2;
}

type Ends = readonly [low: I64, high: I64];

/** Cuts a range to what the column's width holds. */
export function endsOf(k: Kernel, { width }: ScannedColumn, wanted: Late<Range>): Ends {
  const whole = signedRange(8 * width);
  const storable: Late<Range> = (run) => {
    const cut = rangeIntersection(wanted(run), whole);
    return cut.min <= cut.max ? cut : { min: whole.max, max: whole.min };
  };
  return [k.i64((run) => storable(run).min), k.i64((run) => storable(run).max)];
}

export function rangeTest(f: FunctionBuilder, width: number, values: I32, ends: Ends): BlockTest {
  const narrowLanes = width === 1 ? i8x16 : width === 2 ? i16x8 : i32x4;
  const [low, high] = ends.map((end) => f.hoist(width === 8 ? i64x2.splat(end) : narrowLanes.splat(end.toI32())));
  const { gt } = integerLanes(width);
  return (first) => {
    const block = f.let(values.add(first.mul(width)));
    const outside = Array.from({ length: width }, (_, word) => {
      const some = f.let(load.v128(block, 16 * word));
      return gt(low, some).or(gt(some, high));
    });
    return packedBits(outside).xor(ALL_ROWS);
  };
}

function keepWithin(width: Width): Routine<[I32, I32, I32, I32, I64, I64], []> {
  return shared(
    routine('keepWithin', [...MASK_TYPES, I32, I64, I64], [], (f, mask, rows, forced, values, ...ends) =>
      narrowMask(f, [mask, rows, forced], rangeTest(f, width, values, ends)),
    ),
  );
}

const KEEP_WITHIN = { 1: keepWithin(1), 2: keepWithin(2), 4: keepWithin(4), 8: keepWithin(8) };

/** For a column whose values take up to 8 bytes. */
export function rangePass(k: Kernel, column: ScannedColumn, wanted: Late<Range>): MaskPass {
  return columnPass(k, column, (mask, values) =>
    k.f.call(KEEP_WITHIN[column.width as Width], ...mask, values, ...endsOf(k, column, wanted)),
  );
}
