import { isFloat } from '../../core/types/sql-type.ts';
import { wordsOf } from '../../core/vectors/read.ts';
import type { RowBatch, Vector } from '../../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../../core/vectors/vector.ts';
import type { Frame } from '../runtime/frame.ts';
import { CURSOR, type ResultColumn, type ResultWork } from './work.ts';

/** Copies the rows that a result stage has written out of the heap, and empties its buffers. */
export function takeBatch(frame: Frame, { columns, filledSlot }: ResultWork): { batch: RowBatch; bytes: number } {
  const rowCount = frame.slot(filledSlot);
  const vectors = columns.map((column) => takeVector(frame, column, rowCount));
  frame.setSlot(filledSlot, 0);
  const bytes = vectors.reduce(
    (sum, vector) => sum + vector.values.length + ('offsets' in vector ? 4 * rowCount : 0),
    0,
  );
  return { batch: { rowCount, columns: vectors }, bytes };
}

function takeVector(frame: Frame, column: ResultColumn, rowCount: number): Vector {
  const { heap, address } = frame;
  const { type, width, textSlot, dictionary } = column;
  const validity = column.nulls === undefined ? undefined : packValidity(heap.bytes, address + column.nulls, rowCount);
  if (textSlot !== undefined) {
    const offsets = wordsOf(heap.read(address + column.values, 4 * (rowCount + 1)));
    offsets[0] = 0;
    const start = frame.slot(textSlot + CURSOR.start);
    frame.setSlot(textSlot + CURSOR.top, start);
    return { layout: 'bytes', validity, offsets, values: heap.read(start, offsets[rowCount]) };
  }
  if (type.kind === 'numeric') {
    const values = heap.read(address + column.values, LOOSE_BYTES * rowCount);
    return { layout: 'numeric', width: LOOSE_BYTES, validity, values };
  }
  const values = heap.read(address + column.values, width * rowCount);
  if (dictionary) {
    const offsets = wordsOf(heap.read(dictionary.address, 4 * (dictionary.size + 1)));
    const entries = { offsets, values: heap.read(dictionary.address + offsets.byteLength, offsets[dictionary.size]) };
    return { layout: 'dictionary', width: width === 1 ? 1 : 2, validity, values, dictionary: entries };
  }
  if (type.kind === 'interval') return { layout: 'interval', validity, values };
  return isFloat(type)
    ? { layout: 'float', width: 8, validity, values }
    : { layout: 'integer', width, validity, values };
}

function packValidity(heap: Uint8Array, nulls: number, rowCount: number): Uint8Array | undefined {
  const validity = new Uint8Array(Math.ceil(rowCount / 8));
  let nullCount = 0;
  for (let row = 0; row < rowCount; row++) {
    nullCount += heap[nulls + row];
    validity[row >> 3] |= (heap[nulls + row] ^ 1) << (row & 7);
  }
  return nullCount > 0 ? validity : undefined;
}
