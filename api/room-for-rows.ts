import { constants } from 'node:buffer';
import { QuoinError } from '../core/errors.ts';
import { fitsJsHeap, jsHeapRoom, NEGLIGIBLE_JS_BYTES } from '../core/js-heap.ts';
import { COUNT_MASK, HEADER_BYTES } from '../core/types/array.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { isDocument, isFloat, isInteger } from '../core/types/sql-type.ts';
import { longestStringOf } from '../core/vectors/longest-string.ts';
import { codesOf, isValid, viewOf } from '../core/vectors/read.ts';
import type { ByteStrings, RowBatch, Vector } from '../core/vectors/vector.ts';
import type { ResultColumn } from '../workers/protocol.ts';

// What things take on V8's heap, in bytes.
const SLOT_BYTES = 8;
const LEAST_ROW_BYTES = 24;
const MOST_ROW_BYTES = 64;
/** With its slots, and the largest box that it can have: a Uint8Array, a Date, or a long number's text. */
const MOST_CELL_BYTES = 256;
const CHARACTER_BYTES = 2;
const JSON_CONTAINER_BYTES = 64;
const JSON_ITEM_BYTES = 40;

/** V8 ends the process for a longer array. */
const LONGEST_ARRAY = 100_000_000;

/** Refuses to turn a result into rows that would overfill the JS heap, which would end the process. */
export class RoomForRows {
  private readonly columns: readonly ResultColumn[];
  private readonly rowCount: number;
  private readonly exact: boolean;
  /** What may be built before the heap is looked at again. */
  private knownRoom = NEGLIGIBLE_JS_BYTES;

  /** Throws at once if not even the smallest rows would fit. */
  constructor(columns: readonly ResultColumn[], rowCount: number, exact: boolean) {
    this.columns = columns;
    this.rowCount = rowCount;
    this.exact = exact;
    const leastBytes = rowCount * (LEAST_ROW_BYTES + SLOT_BYTES * (1 + columns.length));
    if (rowCount > LONGEST_ARRAY || !fitsJsHeap(leastBytes)) this.refuse();
  }

  /** Call before building each batch. Those before it count for what they really took. */
  check(batch: RowBatch): void {
    let bytes = this.mostBytesOf(batch, roughJsonBytes);
    if (bytes > this.knownRoom) this.knownRoom = jsHeapRoom();
    if (bytes > this.knownRoom) {
      bytes = this.mostBytesOf(batch, jsonBytes);
      if (!fitsJsHeap(bytes)) this.refuse();
    }
    if (
      bytes > constants.MAX_STRING_LENGTH &&
      batch.columns.some((vector, index) => this.overflowsString(vector, index))
    ) {
      this.refuse();
    }
    this.knownRoom -= bytes;
  }

  private overflowsString(vector: Vector, column: number): boolean {
    if (this.columns[column].type.kind === 'bytea') return false;
    return (
      (vector.layout === 'bytes' || vector.layout === 'dictionary') &&
      longestStringOf(vector) > constants.MAX_STRING_LENGTH
    );
  }

  private mostBytesOf({ columns, rowCount }: RowBatch, measureJson: Measure): number {
    let bytes = rowCount * (MOST_ROW_BYTES + MOST_CELL_BYTES * columns.length);
    for (const [index, vector] of columns.entries()) {
      const { type } = this.columns[index];
      if (type.kind === 'array') bytes += sumOfRows(vector, rowCount, arrayBytes(type.item));
      else if (isDocument(type) && !this.exact) bytes += sumOfRows(vector, rowCount, measureJson);
      else if (type.kind === 'text' && vector.layout === 'dictionary') bytes += sharedTextBytes(vector, rowCount);
      else if (type.kind !== 'bytea') bytes += sumOfRows(vector, rowCount, textBytes);
    }
    return bytes;
  }

  private refuse(): never {
    const rows = this.rowCount === 1 ? 'row does' : `${this.rowCount.toLocaleString('en-US')} rows do`;
    throw new QuoinError(
      'OUT_OF_MEMORY',
      `Out of memory: the result's ${rows} not fit the JS heap. Read it in batches with stream(), select smaller ` +
        "values, or raise Node's --max-old-space-size.",
    );
  }
}

/** The most bytes that the strings from `first` up to `end` take as JS values. */
type Measure = (strings: ByteStrings, first: number, end: number) => number;

const textBytes: Measure = ({ offsets }, first, end) => CHARACTER_BYTES * (offsets[end] - offsets[first]);

/** Each item is a cell, which is made once in a list of the whole batch's. */
function arrayBytes(item: SqlType): Measure {
  const isPlain = isInteger(item) || isFloat(item) || item.kind === 'boolean';
  const perItem = isPlain ? 4 * SLOT_BYTES : item.kind === 'text' ? JSON_CONTAINER_BYTES : MOST_CELL_BYTES;
  const perByte = isDocument(item) ? JSON_CONTAINER_BYTES : CHARACTER_BYTES;
  return ({ offsets, values }, first, end) => {
    let bytes = perByte * (offsets[end] - offsets[first]);
    const view = viewOf(values);
    for (let row = first; row < end; row++) {
      const length = offsets[row + 1] - offsets[row];
      if (length >= HEADER_BYTES) bytes += perItem * Math.min(view.getInt32(offsets[row], true) & COUNT_MASK, length);
    }
    return bytes;
  };
}

/** As if every byte opened or closed an array. */
const roughJsonBytes: Measure = ({ offsets }, first, end) => JSON_CONTAINER_BYTES * (offsets[end] - offsets[first]);

const [OPEN_ARRAY, OPEN_OBJECT, COMMA, COLON] = Buffer.from('[{,:');

/** The text, the strings in it, and something for each mark that starts a value. */
const jsonBytes: Measure = (strings, first, end) => {
  const { offsets, values } = strings;
  let bytes = 2 * textBytes(strings, first, end);
  for (let at = offsets[first]; at < offsets[end]; at++) {
    const byte = values[at];
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) bytes += JSON_CONTAINER_BYTES;
    else if (byte === COMMA || byte === COLON) bytes += JSON_ITEM_BYTES;
  }
  return bytes;
};

function sumOfRows(vector: Vector, rowCount: number, measure: Measure): number {
  if (vector.layout === 'bytes') return measure(vector, 0, rowCount);
  if (vector.layout !== 'dictionary') return 0;
  const codes = codesOf(vector);
  let bytes = 0;
  for (let row = 0; row < rowCount; row++) {
    if (isValid(vector.validity, row)) bytes += measure(vector.dictionary, codes[row], codes[row] + 1);
  }
  return bytes;
}

/** Rows share the strings of a dictionary, unless it is far larger than they are. */
function sharedTextBytes(vector: Extract<Vector, { layout: 'dictionary' }>, rowCount: number): number {
  const size = vector.dictionary.offsets.length - 1;
  return size > rowCount
    ? sumOfRows(vector, rowCount, textBytes) + textBytes(vector.dictionary, 0, size)
    : textBytes(vector.dictionary, 0, size);
}
