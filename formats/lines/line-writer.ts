import { type SqlType, TEXT } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { nullVector } from '../../core/vectors/build.ts';
import { valueAt } from '../../core/vectors/read.ts';
import { sliceVector, withoutDictionary } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { loadCodec } from '../codecs/codecs.ts';
import { ownBuffersOf, type RowBlock, type SavedColumn, type SaveSettings, type Writer } from '../writer.ts';
import {
  CELL_BYTES,
  cellsOfTexts,
  FILL_NULL_CELLS,
  fillDeferred,
  JOIN_CELLS,
  LOOK_UP_CELLS,
  MEASURE_CELLS,
} from './cells.ts';
import { spell } from './spell.ts';

/** How a text format writes its rows. */
export interface Dialect {
  /** What a file starts and ends with. */
  readonly head: string;
  readonly tail: string;
  /** What stands before each field, and then what ends a line. */
  readonly marks: readonly string[];
  /** How many bytes the file's first line goes without, since they would part it from a line before. */
  readonly separatorBytes: number;
  readonly nullField: string;
  readonly hasIsoTimestamps: boolean;
  /** The definition of a field. The routines give the same text for the common values, and defer the rest to this. */
  fieldOf(value: NonNullable<Value>, type: SqlType): string;
  /** Changes the lines that end a file. */
  closing?(lines: Uint8Array): Uint8Array;
  /** Makes fields of cells that hold values' text. */
  quote(bench: Workbench, cells: number, count: number, type: SqlType): void;
}

/** A block of about this size takes a PP a few milliseconds. */
const BLOCK_BYTES = 2 ** 21;
/** Lines are joined from so many cells at a time, which keeps those in the processor's cache. */
const CELLS_AT_ONCE = 2 ** 15;

/** A writer of one line for each row. A gzipped file is a series of members, one for each piece. */
export function lineWriter(
  dialectOf: (columns: readonly SavedColumn[], settings: SaveSettings) => Dialect,
): Writer<readonly Uint8Array[]> {
  return {
    async encode(block, settings) {
      const text = textOf(block, dialectOf(block.columns, settings));
      const result = settings.isGzipped ? [(await loadCodec('gzip')).compress(Buffer.concat(text))] : text;
      return { result, transfer: ownBuffersOf(result) };
    },
    open(columns, settings) {
      const markBytes = Buffer.byteLength(dialectOf(columns, settings).marks.join(''));
      const blockSize = { rows: Math.ceil((2 * BLOCK_BYTES) / markBytes), bytes: BLOCK_BYTES };
      return { blockSize, add: (piece) => piece, end: () => [] };
    },
  };
}

function textOf({ columns, batches, isFirst, isLast }: RowBlock, dialect: Dialect): Uint8Array[] {
  const parts: Uint8Array[] = [];
  const rowsAtOnce = Math.ceil(CELLS_AT_ONCE / Math.max(1, columns.length));
  withWorkbench((bench) => {
    const marks = cellsOfTexts(bench, dialect.marks);
    const nullCell = cellsOfTexts(bench, [dialect.nullField]);
    const linesOf = (slices: readonly Vector[], count: number): Uint8Array => {
      const cells = Int32Array.from(columns, ({ type }, index) => {
        const slice = type.kind === 'null' ? nullVector(count, type) : slices[index];
        const rows = type.kind === 'array' && slice.layout === 'dictionary' ? withoutDictionary(slice) : slice;
        return fieldsOf(bench, rows, count, type, dialect, nullCell);
      });
      const markBytes = count * bench.run(MEASURE_CELLS, marks, dialect.marks.length);
      const size = cells.reduce((sum, address) => sum + bench.run(MEASURE_CELLS, address, count), markBytes);
      const out = bench.take(size);
      bench.run(JOIN_CELLS, bench.place(cells), columns.length, count, marks, out);
      return bench.copy(out, size);
    };
    for (const batch of batches) {
      for (let start = 0; start < batch.rowCount; start += rowsAtOnce) {
        const count = Math.min(rowsAtOnce, batch.rowCount - start);
        const slices = batch.columns.map((vector) => sliceVector(vector, start, count));
        parts.push(bench.scoped(() => linesOf(slices, count)));
      }
    }
  });
  const encoder = new TextEncoder();
  if (isLast && dialect.closing) parts.push(...parts.splice(-1).map(dialect.closing));
  if (isFirst && parts.length > 0) parts[0] = parts[0].subarray(dialect.separatorBytes);
  if (isFirst) parts.unshift(encoder.encode(dialect.head));
  if (isLast) parts.push(encoder.encode(isFirst && batches.length === 0 ? dialect.tail.trimStart() : dialect.tail));
  return parts;
}

/** The address of a column's finished cells. */
function fieldsOf(
  bench: Workbench,
  vector: Vector,
  count: number,
  type: SqlType,
  dialect: Dialect,
  nullCell: number,
): number {
  const validity = bench.place(vector.validity);
  let cells: number;
  if (vector.layout === 'dictionary') {
    const { dictionary, width, values } = vector;
    const size = dictionary.offsets.length - 1;
    const entries = fieldsOf(bench, { layout: 'bytes', ...dictionary }, size, type, dialect, nullCell);
    cells = bench.take(count * CELL_BYTES);
    bench.run(LOOK_UP_CELLS[width], cells, count, validity, bench.place(values), entries);
  } else {
    cells = spell(bench, vector, count, type, dialect.hasIsoTimestamps);
    dialect.quote(bench, cells, count, type);
  }
  if (validity) bench.run(FILL_NULL_CELLS, cells, count, validity, nullCell);
  // JSONB comes to a writer as its text.
  const held = type.kind === 'jsonb' ? TEXT : type;
  fillDeferred(bench, cells, count, (row) => dialect.fieldOf(valueAt(vector, held, row) as NonNullable<Value>, type));
  return cells;
}
