import { load, loadSigned, type Width } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { wordsOf } from './read.ts';
import { bitAt, forEachBit, itemAt } from './routine-parts.ts';
import { rowCountOf, rowWidthOf, takeStrings } from './slice.ts';
import type { Vector } from './vector.ts';
import { type Workbench, withWorkbench } from './workbench.ts';

/* Gives NULL rows their places and their contents: zero or the empty string. Kernels may compute on them. */

/** Makes a routine for each width of row when it is first wanted. */
function byRowWidth<R extends Routine>(make: (width: number) => R): (width: number) => R {
  const made: R[] = [];
  return (width) => (made[width] ??= make(width));
}

/** Visits the pieces of a row that one load or store can take. */
function forEachPiece(width: number, visit: (size: Width, offset: number) => void): void {
  for (let offset = 0; offset < width; offset += 8) visit(Math.min(8, width - offset) as Width, offset);
}

const ZERO_NULLS = byRowWidth((width) =>
  routine('zeroNulls', [I32, I32, I32], [], (f, values, count, validity) =>
    forEachBit(f, validity, count, 0, (row) =>
      forEachPiece(width, (size, offset) => f.storeNarrow(size, itemAt(values, row, width), i64(0), offset)),
    ),
  ),
);

const COUNT_STRAY_BYTES = routine('countStrayBytes', [I32, I32, I32], [I32], (f, offsets, count, validity) => {
  const bytes = f.variable(i32(0));
  forEachBit(f, validity, count, 0, (row) => {
    const offset = f.let(itemAt(offsets, row, 4));
    f.increment(bytes, load.i32(offset, 4).sub(load.i32(offset)));
  });
  f.return(bytes);
});

/** Empties the NULL rows of a slice. Values that are on the workbench are overwritten, and others are put there. */
export function zeroNulls(bench: Workbench, slice: Vector): Vector {
  const { validity } = slice;
  if (!validity) return slice;
  const [rowCount, bits] = [rowCountOf(slice), bench.place(validity)];
  if (slice.layout !== 'bytes') {
    const values = bench.view(slice.values);
    bench.run(ZERO_NULLS(rowWidthOf(slice)), values.byteOffset, rowCount, bits);
    return { ...slice, values };
  }
  if (bench.run(COUNT_STRAY_BYTES, bench.place(slice.offsets), rowCount, bits) === 0) return slice;
  const everyRow = new Int32Array(rowCount).map((_, row) => row);
  return { layout: 'bytes', ...takeStrings(slice, everyRow, validity), validity };
}

const SPREAD = byRowWidth((width) =>
  routine('spread', [I32, I32, I32, I32], [], (f, values, count, validity, out) => {
    const next = f.variable(values);
    forEachBit(f, validity, count, 1, (row) => {
      forEachPiece(width, (size, offset) =>
        f.storeNarrow(size, itemAt(out, row, width), loadSigned(size, next, offset), offset),
      );
      f.increment(next, width);
    });
  }),
);

/** A NULL row ends where the row before it does. */
const SPREAD_OFFSETS = routine('spreadOffsets', [I32, I32, I32, I32], [], (f, offsets, count, validity, out) => {
  const next = f.variable(offsets);
  f.store(out, load.i32(next));
  f.forRange(0, count, (row) => {
    f.increment(next, bitAt(validity, row).shl(2));
    f.store(itemAt(out, row, 4), load.i32(next), 4);
  });
});

/** Puts values in the rows that `validity` does not make NULL, of which there must be as many. */
export function spreadRows(dense: Vector, validity: Uint8Array, rowCount: number): Vector {
  return withWorkbench((bench) => {
    const bits = bench.place(validity);
    if (dense.layout === 'bytes') {
      const out = bench.take(4 * (rowCount + 1));
      bench.run(SPREAD_OFFSETS, bench.place(dense.offsets), rowCount, bits, out);
      return { ...dense, offsets: wordsOf(bench.copy(out, 4 * (rowCount + 1))), validity };
    }
    const width = rowWidthOf(dense);
    const out = bench.takeZeros(width * rowCount);
    bench.run(SPREAD(width), bench.place(dense.values), rowCount, bits, out);
    return { ...dense, values: bench.copy(out, width * rowCount), validity };
  });
}
