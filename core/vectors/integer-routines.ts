import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned, type Width } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { i8x16, i16x8, i32x4, i64x2, type V128 } from '../../wasm/simd.ts';
import { byWidth, forEachValid, itemAt } from './routine-parts.ts';

const LANES = { 1: i8x16, 2: i16x8, 4: i32x4, 8: i64x2 } as const;
/** Several vectors a step, so that a comparison need not wait for the one before. */
const STEP_BYTES = 32;

/** Vectors whose lanes hold the least and the greatest value, and no others than some row has. */
function extremesOfLanes(f: FunctionBuilder, width: Width, start: I32, end: I32): V128[] {
  const { gt } = LANES[width];
  const last = f.let(end.sub(STEP_BYTES));
  const pairs = [0, 16].map((offset) => ({
    offset,
    min: f.variable(load.v128(last, offset)),
    max: f.variable(load.v128(last, offset)),
  }));
  const step = (at: I32): void => {
    for (const { offset, min, max } of pairs) {
      const values = f.let(load.v128(at, offset));
      f.set(min, gt(min, values).select(values, min));
      f.set(max, gt(values, max).select(values, max));
    }
  };
  f.forRange(start, last, step, STEP_BYTES);
  return pairs.flatMap(({ min, max }) => [min, max]);
}

/** Writes the least and the greatest value as 64-bit integers. If there is no value, the least is the greater. */
export const FIND_RANGE = byWidth((width) =>
  routine('findRange', [I32, I32, I32, I32], [], (f, values, count, validity, out) => {
    const min = f.variable(i64(2n ** 63n - 1n));
    const max = f.variable(i64(-(2n ** 63n)));
    const see = (address: I32): void => {
      const value = f.let(loadSigned(width, address));
      f.if(value.lt(min), () => f.set(min, value));
      f.if(value.gt(max), () => f.set(max, value));
    };
    const end = f.let(itemAt(values, count, width));
    f.if(
      validity.or(end.sub(values).ltU(STEP_BYTES)),
      () => forEachValid(f, { count, validity }, (row) => see(itemAt(values, row, width))),
      () => {
        for (const extreme of extremesOfLanes(f, width, values, end)) {
          f.store(out, extreme);
          f.forRange(out, out.add(16), see, width);
        }
      },
    );
    f.store(out, min);
    f.store(out, max, 8);
  }),
);

/** How many runs of equal values there are, or 0 if the values ever decrease. */
export const COUNT_SORTED_RUNS = byWidth((width) =>
  routine('countSortedRuns', [I32, I32], [I32], (f, values, count) => {
    const runs = f.variable(i32(1));
    const last = f.variable(loadSigned(width, values));
    f.forRange(1, count, (row) => {
      const value = f.let(loadSigned(width, itemAt(values, row, width)));
      f.if(value.lt(last), () => f.return(i32(0)));
      f.increment(runs, value.ne(last));
      f.set(last, value);
    });
    f.return(runs);
  }),
);

/** The bits that the widest value needs, with its sign. */
export const COUNT_BITS = byWidth((width) =>
  routine('countBits', [I32, I32], [I32], (f, values, count) => {
    const magnitudes = f.variable(i64(0));
    f.forRange(0, count, (row) => {
      const value = f.let(loadSigned(width, itemAt(values, row, width)));
      f.set(magnitudes, magnitudes.or(value.xor(value.shr(63))));
    });
    f.return(i32(65).sub(magnitudes.leadingZeros().toI32()));
  }),
);

/** By the old width and then the new: keeps each value's low bytes, in place. */
export const NARROW = byWidth((from) =>
  byWidth((to: Width) =>
    routine('narrow', [I32, I32], [], (f, values, count) =>
      f.forRange(0, count, (row) =>
        f.storeNarrow(to, itemAt(values, row, to), loadSigned(from, itemAt(values, row, from))),
      ),
    ),
  ),
);

/** By the old width and then the new: copies values that both hold. */
export const RESIZE = byWidth((from) =>
  byWidth((to: Width) =>
    routine('resize', [I32, I32, I32], [], (f, values, count, out) =>
      f.forRange(0, count, (row) =>
        f.storeNarrow(to, itemAt(out, row, to), loadSigned(from, itemAt(values, row, from))),
      ),
    ),
  ),
);

/** Turns whole doubles into 64-bit integers, in place. */
export const TRUNCATE = routine('truncate', [I32, I32], [], (f, values, count) =>
  f.forRange(values, itemAt(values, count, 8), (at) => f.store(at, load.f64(at).toI64()), 8),
);
