import { load, loadSigned, type Width } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { byWidth, forEachValid, itemAt } from './routine-parts.ts';

/** Writes the least and the greatest value as 64-bit integers. If there is no value, the least is the greater. */
export const FIND_RANGE = byWidth((width) =>
  routine('findRange', [I32, I32, I32, I32], [], (f, values, count, validity, out) => {
    const min = f.variable(i64(2n ** 63n - 1n));
    const max = f.variable(i64(-(2n ** 63n)));
    forEachValid(f, { count, validity }, (row) => {
      const value = f.let(loadSigned(width, itemAt(values, row, width)));
      f.if(value.lt(min), () => f.set(min, value));
      f.if(value.gt(max), () => f.set(max, value));
    });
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
