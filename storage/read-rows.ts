// Reads a version's rows from JavaScript. Queries read them through the engine.

import { required } from '../core/errors.ts';
import { expandText } from '../core/phrases/expand.ts';
import type { CompressedText } from '../core/phrases/format.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { isBytes, isFloat } from '../core/types/sql-type.ts';
import { allValid, nullVector, setNull } from '../core/vectors/build.ts';
import { unpackNumerics } from '../core/vectors/numerics.ts';
import type { VectorOf } from '../core/vectors/read.ts';
import { codesOf, wordsOf } from '../core/vectors/read.ts';
import { concatVectors, takeRows, takeValidity, withoutDictionary } from '../core/vectors/slice.ts';
import type { ByteStrings, CodeWidth, IntegerWidth, Vector } from '../core/vectors/vector.ts';
import { readDictionary } from './dictionary.ts';
import { batchPlaceOf, firstOfLastRows, liveCountOf, NO_ROW, positionOf } from './row-ids.ts';
import { spanBytes } from './slabs.ts';
import type { Chunk, StoredBatch, TableVersion } from './table-version.ts';

/** Expanding a string alone costs about as much as expanding this many bytes in bulk. */
const BYTES_PER_LONE_STRING = 4096;

/** A chunk in whichever encoding it was stored, or only the rows at some positions. Compressed strings are expanded. */
export function chunkVector(
  slabs: readonly SharedArrayBuffer[],
  chunk: Chunk,
  rowCount: number,
  type: SqlType,
  dictionary: () => ByteStrings,
  positions?: Int32Array,
): Vector {
  const stored = viewOfChunk(slabs, chunk, rowCount, type, dictionary);
  if (stored.layout !== 'bytes' || !chunk.compression) return positions ? takeRows(stored, positions) : stored;
  const text = { ...chunk.compression, bytes: stored.values };
  if (positions && positions.length * BYTES_PER_LONE_STRING < text.textBytes)
    return expandRows(stored, text, positions);
  const whole = { ...stored, values: expandText(text, [0, text.textBytes]) };
  return positions ? takeRows(whole, positions) : whole;
}

function expandRows({ offsets, validity }: VectorOf<'bytes'>, text: CompressedText, positions: Int32Array): Vector {
  const bounds = [...positions].flatMap((position) => [offsets[position], offsets[position + 1]]);
  const ends = new Int32Array(positions.length + 1);
  for (let row = 0; row < positions.length; row++) ends[row + 1] = ends[row] + bounds[2 * row + 1] - bounds[2 * row];
  return {
    layout: 'bytes',
    offsets: ends,
    values: expandText(text, bounds),
    validity: takeValidity(validity, positions),
  };
}

function viewOfChunk(
  slabs: readonly SharedArrayBuffer[],
  chunk: Chunk,
  rowCount: number,
  type: SqlType,
  dictionary: () => ByteStrings,
): Vector {
  const values = spanBytes(slabs, chunk.values);
  const validity = chunk.validity && spanBytes(slabs, chunk.validity);
  if (chunk.offsets) return { layout: 'bytes', offsets: wordsOf(spanBytes(slabs, chunk.offsets)), values, validity };
  if (type.kind === 'interval') return { layout: 'interval', values, validity };
  const width = values.length / rowCount;
  if (isFloat(type)) return { layout: 'float', width: width as 4 | 8, values, validity };
  if (type.kind === 'numeric') {
    const { packing } = chunk;
    return { layout: 'numeric', width: width as VectorOf<'numeric'>['width'], packing, values, validity };
  }
  if (!isBytes(type)) return { layout: 'integer', width: width as IntegerWidth, values, validity };
  return { layout: 'dictionary', width: width as CodeWidth, dictionary: dictionary(), values, validity };
}

/** One column of a batch, with its deleted rows; or only the rows at some positions. */
export function storedVector(
  version: TableVersion,
  batch: StoredBatch,
  column: number,
  positions?: Int32Array,
): Vector {
  const { type } = version.columns[column];
  return chunkVector(
    version.slabs,
    batch.chunks[column],
    batch.rowCount,
    type,
    () => dictionaryOf(version, column),
    positions,
  );
}

function dictionaryOf({ slabs, columns }: TableVersion, column: number): ByteStrings {
  const { encoding } = columns[column];
  return readDictionary(
    slabs,
    required(encoding.layout === 'dictionary' ? encoding.dictionary : undefined, 'a dictionary'),
  );
}

/** The same rows in a layout that needs nothing of their table: no dictionary, and no packing. */
export function standingAlone(vector: Vector): Vector {
  if (vector.layout === 'dictionary') return withoutDictionary(vector);
  return vector.layout === 'numeric' ? unpackNumerics(vector) : vector;
}

/** Copies of some columns of the rows with these ids, in their order. `NO_ROW` gives NULLs. */
export function takeColumns(version: TableVersion, rowIds: Float64Array, columns: readonly number[]): Vector[] {
  const byBatch = new Map<number, number[]>();
  let validity: Uint8Array | undefined;
  for (let index = 0; index < rowIds.length; index++) {
    if (rowIds[index] === NO_ROW) {
      validity ??= allValid(rowIds.length);
      setNull(validity, index);
      continue;
    }
    const place = batchPlaceOf(rowIds[index]);
    if (!byBatch.get(place)?.push(index)) byBatch.set(place, [index]);
  }
  if (byBatch.size === 0) return columns.map((column) => nullVector(rowIds.length, version.columns[column].type));

  // Each batch gives its rows at once, and then they are put in order.
  const order = new Int32Array(rowIds.length);
  let taken = 0;
  const parts = [...byBatch].map(([place, indexes]) => {
    for (const index of indexes) order[index] = taken++;
    const positions = new Int32Array(indexes.length);
    for (let at = 0; at < indexes.length; at++) positions[at] = positionOf(rowIds[indexes[at]]);
    return { batch: version.batches[place], positions };
  });
  return columns.map((column) => {
    const slices = parts.map(({ batch, positions }) => storedVector(version, batch, column, positions));
    if (slices.length === 1 && !validity) return standingAlone(slices[0]);
    const vector = takeRows(concatVectors(slices), order);
    const own = vector.validity;
    const both = validity && own ? validity.map((byte, index) => byte & own[index]) : (validity ?? own);
    return standingAlone({ ...vector, validity: both });
  });
}

/** About how many bytes `takeColumns` would give for one column. */
export function bytesOfRows(version: TableVersion, rowIds: Float64Array, column: number): number {
  const { type } = version.columns[column];
  if (!isBytes(type)) return 8 * rowIds.length;
  let [bytes, place] = [0, -1];
  let lengthAt = (_position: number): number => 0;
  for (const rowId of rowIds) {
    if (batchPlaceOf(rowId) !== place) {
      place = batchPlaceOf(rowId);
      const { chunks, rowCount } = version.batches[place];
      const stored = viewOfChunk(version.slabs, chunks[column], rowCount, type, () => dictionaryOf(version, column));
      lengthAt = stringLengthsOf(stored as VectorOf<'bytes' | 'dictionary'>);
    }
    bytes += lengthAt(positionOf(rowId));
  }
  return bytes;
}

function stringLengthsOf(vector: VectorOf<'bytes' | 'dictionary'>): (position: number) => number {
  const [{ offsets }, codes] = vector.layout === 'bytes' ? [vector] : [vector.dictionary, codesOf(vector)];
  return (position) => {
    const entry = codes ? codes[position] : position;
    return offsets[entry + 1] - offsets[entry];
  };
}

/** The batches that hold a version's last `count` rows, with only those alive. */
export function lastRowsOf(version: TableVersion, count: number): StoredBatch[] {
  const first = firstOfLastRows(version, count);
  const batches = version.batches.slice(batchPlaceOf(first));
  if (positionOf(first) === 0) return batches;
  const [{ rowCount, live }, ...later] = batches;
  const bits = live?.bits.slice() ?? allValid(rowCount);
  bits.fill(0, 0, positionOf(first) >> 3);
  bits[positionOf(first) >> 3] &= 0xff << (positionOf(first) & 7);
  const own = later.reduce((left, batch) => left - liveCountOf(batch), count);
  return [{ ...batches[0], live: { bits, count: own } }, ...later];
}

/** A version of some columns of these batches of another. It copies nothing, and has no sample. */
export function excerptOf(
  version: TableVersion,
  batches: readonly StoredBatch[],
  columns: readonly number[],
  versionId: number,
): TableVersion {
  const rowCount = batches.reduce((sum, batch) => sum + liveCountOf(batch), 0);
  return {
    ...version,
    versionId,
    rowCount,
    deadRows: batches.reduce((sum, batch) => sum + batch.rowCount, -rowCount),
    columns: columns.map((column) => version.columns[column]),
    batches: batches.map((batch) => ({ ...batch, chunks: columns.map((column) => batch.chunks[column]) })),
    shreds: undefined,
    sample: [],
  };
}
