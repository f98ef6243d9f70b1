import { byteStringsOf } from '../../core/vectors/build.ts';
import { copyString, forEachValid, itemAt } from '../../core/vectors/routine-parts.ts';
import type { ByteStrings } from '../../core/vectors/vector.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadUnsigned } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';

/*
 * A cell is where one field's text lies on the workbench: its address and its length. A column is encoded into an
 * array of cells, and the columns' cells are then joined into lines. Text that needs no change is never copied until
 * then, and the rows of a dictionary share the text of its entries.
 */

export const CELL_BYTES = 8;
/** The length of a cell that a routine leaves to JavaScript, which has the whole definition of a field. */
export const DEFERRED = -1;

export const cellAt = (cells: I32, row: I32): I32 => itemAt(cells, row, CELL_BYTES);
export const startOf = (cell: I32): I32 => load.i32(cell);
export const lengthOf = (cell: I32): I32 => load.i32(cell, 4);

export function setCell(f: FunctionBuilder, cell: I32, start: I32, end: I32): void {
  f.store(cell, start);
  f.store(cell, end.sub(start), 4);
}

export function deferCell(f: FunctionBuilder, cell: I32): void {
  f.store(cell, i32(DEFERRED), 4);
}

const POINT_AT_STRINGS = routine('pointAtStrings', [I32, I32, I32, I32], [], (f, cells, count, offsets, values) =>
  f.forRange(0, count, (row) => {
    const offset = f.let(itemAt(offsets, row, 4));
    setCell(f, f.let(cellAt(cells, row)), values.add(load.i32(offset)), values.add(load.i32(offset, 4)));
  }),
);

export function cellsOfStrings(bench: Workbench, { offsets, values }: ByteStrings): number {
  const count = offsets.length - 1;
  const cells = bench.take(count * CELL_BYTES);
  bench.run(POINT_AT_STRINGS, cells, count, bench.place(offsets), bench.place(values));
  return cells;
}

export function cellsOfTexts(bench: Workbench, texts: readonly string[]): number {
  return cellsOfStrings(bench, byteStringsOf(texts));
}

const lookUp = (width: 1 | 2 | 4) =>
  routine('lookUpCells', [I32, I32, I32, I32, I32], [], (f, cells, count, validity, codes, entries) =>
    forEachValid(f, { count, validity }, (row) =>
      f.store(cellAt(cells, row), load.i64(cellAt(entries, loadUnsigned(width, itemAt(codes, row, width))))),
    ),
  );

/** By the width of a code: gives each row that is not NULL the cell of its dictionary entry. */
export const LOOK_UP_CELLS = { 1: lookUp(1), 2: lookUp(2), 4: lookUp(4) } as const;

export const FILL_NULL_CELLS = routine('fillNullCells', [I32, I32, I32, I32], [], (f, cells, count, validity, filler) =>
  f.forRange(0, count, (row) => {
    const bit = load
      .u8(validity.add(row.shrU(3)))
      .shrU(row.and(7))
      .and(1);
    f.if(bit.isZero(), () => f.store(cellAt(cells, row), load.i64(filler)));
  }),
);

/** Lists the rows whose cells are deferred, and gives their number. */
const LIST_DEFERRED = routine('listDeferred', [I32, I32, I32], [I32], (f, cells, count, list) => {
  const found = f.variable(i32(0));
  f.forRange(0, count, (row) =>
    f.if(lengthOf(cellAt(cells, row)).eq(DEFERRED), () => {
      f.store(itemAt(list, found, 4), row);
      f.increment(found);
    }),
  );
  f.return(found);
});

export function fillDeferred(bench: Workbench, cells: number, count: number, fieldAt: (row: number) => string): void {
  const list = bench.take(4 * count);
  const rows = bench.words(list, bench.run(LIST_DEFERRED, cells, count, list));
  if (rows.length === 0) return;
  const filled = bench.words(cellsOfTexts(bench, Array.from(rows, fieldAt)), 2 * rows.length);
  const words = bench.words(cells, 2 * count);
  rows.forEach((row, index) => {
    words[2 * row] = filled[2 * index];
    words[2 * row + 1] = filled[2 * index + 1];
  });
}

/** The bytes of all cells that are not deferred. */
export const MEASURE_CELLS = routine('measureCells', [I32, I32], [I32], (f, cells, count) => {
  const total = f.variable(i32(0));
  f.forRange(0, count, (row) => f.increment(total, lengthOf(cellAt(cells, row)).max(0)));
  f.return(total);
});

/**
 * Writes lines. `columns` holds the address of each column's cells, and `marks` is the cells of what stands before each
 * field, and then of what ends a line.
 */
export const JOIN_CELLS = routine(
  'joinCells',
  [I32, I32, I32, I32, I32],
  [],
  (f, columns, width, count, marks, out) => {
    const cursor = f.variable(out);
    const append = (cell: I32): void => {
      const [start, length] = [f.let(startOf(cell)), f.let(lengthOf(cell))];
      // Most cells fit one SIMD vector, so that is copied without a test.
      f.store(cursor, load.v128(start));
      f.if(length.gtU(16), () => copyString(f, cursor, start, length));
      f.increment(cursor, length);
    };
    f.forRange(0, count, (row) => {
      f.forRange(0, width, (column) => {
        append(f.let(cellAt(marks, column)));
        append(f.let(cellAt(load.i32(itemAt(columns, column, 4)), row)));
      });
      append(f.let(cellAt(marks, width)));
    });
  },
);
