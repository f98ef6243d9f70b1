import { isFloat } from '../../core/types/sql-type.ts';
import { wordsOf } from '../../core/vectors/read.ts';
import { type SurveyedBatch, surveyForHandover } from '../../core/vectors/survey.ts';
import type { CodeWidth } from '../../core/vectors/vector.ts';
import { type ByteStrings, LOOSE_BYTES, type RowBatch, type Vector } from '../../core/vectors/vector.ts';
import type { Heap } from '../runtime/heap.ts';
import { CURSOR, type ResultColumnSpec, type ResultWork } from '../runtime/work.ts';
import type { Frame } from './frame.ts';

// Copies the columns that a pipeline has written out of the heap, as batches of vectors.

const FULL_TEXT_BYTES = 8 * 2 ** 20;

interface Taken {
  readonly batch: SurveyedBatch;
  readonly bytes: number;
}

/** How a batch's arrays leave the heap. */
interface Exit {
  read(address: number, length: number): Uint8Array;
  readonly hasDictionaries: boolean;
}

/** A dictionary without even a first offset stands for the one that the column's previous batch had. */
export function isSameAsBefore(dictionary: ByteStrings): boolean {
  return dictionary.offsets.length === 0;
}

/** Whether the rows written so far must leave before `more` are. */
export function mustTake(frame: Frame, { filledSlot, capacity, columns }: ResultWork, more: number): boolean {
  const filled = frame.slot(filledSlot);
  if (filled === 0 || filled + more > capacity) return filled > 0;
  let textBytes = 0;
  for (const { textSlot } of columns) {
    if (textSlot !== undefined) textBytes += frame.slot(textSlot + CURSOR.top) - frame.slot(textSlot + CURSOR.start);
  }
  return textBytes >= FULL_TEXT_BYTES;
}

/** Copies the rows that a result stage has written out of the heap, and empties its buffers. */
export function takeBatch(frame: Frame, work: ResultWork): Taken {
  return measured(
    take(frame, work, { read: (address, length) => frame.heap.read(address, length), hasDictionaries: true }),
  );
}

/** The same for a table's writer: the columns are surveyed, and only a thread's first batch has their dictionaries. */
export function takeBatchToStore(frame: Frame, work: ResultWork, isFirst: boolean): Taken {
  const read = (address: number, length: number): Uint8Array => frame.heap.bytes.subarray(address, address + length);
  const { rowCount, columns } = take(frame, work, { read, hasDictionaries: isFirst });
  const surveyed = surveyForHandover(columns, !work.isExchanged);
  return measured({
    rowCount,
    columns: surveyed.map(({ vector }) => vector),
    surveys: surveyed.map(({ survey }) => survey),
  });
}

function take(frame: Frame, { columns, filledSlot }: ResultWork, exit: Exit): RowBatch {
  const rowCount = frame.slot(filledSlot);
  frame.setSlot(filledSlot, 0);
  return { rowCount, columns: columns.map((column) => takeVector(frame, column, rowCount, exit)) };
}

function measured(batch: SurveyedBatch): Taken {
  const bytesOf = (vector: Vector): number => vector.values.length + ('offsets' in vector ? 4 * batch.rowCount : 0);
  return { batch, bytes: batch.columns.reduce((sum, vector) => sum + bytesOf(vector), 0) };
}

function takeVector(frame: Frame, column: ResultColumnSpec, rowCount: number, exit: Exit): Vector {
  const { heap, address } = frame;
  const { type, width, textSlot, dictionary } = column;
  const validity = column.nulls === undefined ? undefined : packValidity(heap.words, address + column.nulls, rowCount);
  if (textSlot !== undefined) {
    const offsets = wordsOf(exit.read(address + column.values, 4 * (rowCount + 1)));
    offsets[0] = 0;
    const start = frame.slot(textSlot + CURSOR.start);
    frame.setSlot(textSlot + CURSOR.top, start);
    return { layout: 'bytes', validity, offsets, values: exit.read(start, offsets[rowCount]) };
  }
  if (type.kind === 'numeric') {
    const values = exit.read(address + column.values, LOOSE_BYTES * rowCount);
    return { layout: 'numeric', width: LOOSE_BYTES, validity, values };
  }
  const values = exit.read(address + column.values, width * rowCount);
  if (dictionary) {
    const entries = exit.hasDictionaries
      ? readDictionary(heap, dictionary)
      : { offsets: new Int32Array(0), values: new Uint8Array(0) };
    return { layout: 'dictionary', width: width as CodeWidth, validity, values, dictionary: entries };
  }
  if (type.kind === 'interval') return { layout: 'interval', validity, values };
  return isFloat(type)
    ? { layout: 'float', width: 8, validity, values }
    : { layout: 'integer', width, validity, values };
}

function readDictionary(heap: Heap, { address, size }: NonNullable<ResultColumnSpec['dictionary']>): ByteStrings {
  const offsets = wordsOf(heap.read(address, 4 * (size + 1)));
  return { offsets, values: heap.read(address + offsets.byteLength, offsets[size]) };
}

/** `nulls` is the address of a byte for each row, which is 1 for a NULL. A product gathers four of them into four bits. */
function packValidity(words: Uint32Array, nulls: number, rowCount: number): Uint8Array | undefined {
  const validity = new Uint8Array(Math.ceil(rowCount / 8));
  let seen = 0;
  for (let byte = 0, word = nulls / 4; byte < validity.length; byte++, word += 2) {
    const low = Math.imul(words[word] & 0x01010101, 0x01020408) >>> 24;
    const high = Math.imul(words[word + 1] & 0x01010101, 0x01020408) >>> 24;
    const rows = 0xff >>> Math.max(0, 8 * byte + 8 - rowCount);
    const bits = (low | (high << 4)) & rows;
    seen |= bits;
    validity[byte] = bits ^ rows;
  }
  return seen === 0 ? undefined : validity;
}
