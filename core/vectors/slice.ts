import { QuoinError } from '../errors.ts';
import { copyNulls, countNulls, sliceBits } from './bitmap.ts';
import { allValid, setNull } from './build.ts';
import { resizeIntegers } from './integers.ts';
import { codesOf, isValid, type VectorOf, viewOf, wordsOf } from './read.ts';
import type { ByteStrings, IntegerWidth, Vector } from './vector.ts';

const MAX_STRING_BYTES = 2 ** 31 - 1;

/** The bytes that a row takes in `values`. */
export function rowWidthOf(vector: Exclude<Vector, { layout: 'bytes' }>): number {
  return vector.layout === 'interval' ? 16 : vector.width;
}

/** The rows of a vector whose buffers end at its last row, as those of a slice do. */
export function rowCountOf(vector: Vector): number {
  return vector.layout === 'bytes' ? vector.offsets.length - 1 : vector.values.length / rowWidthOf(vector);
}

/** Some rows, sharing their values. The buffers hold just those rows, and there is a bitmap only if one is NULL. */
export function sliceVector(vector: Vector, start: number, count: number): Vector {
  const bits = vector.validity && sliceBits(vector.validity, start, count);
  const validity = countNulls(bits, count) > 0 ? bits : undefined;
  if (vector.layout !== 'bytes') {
    const width = rowWidthOf(vector);
    return { ...vector, values: vector.values.subarray(start * width, (start + count) * width), validity };
  }
  const first = vector.offsets[start];
  const values = vector.values.subarray(first, vector.offsets[start + count]);
  let offsets = vector.offsets.subarray(start, start + count + 1);
  if (first !== 0) offsets = moveOffsets(offsets, -first, new Int32Array(count + 1), 0);
  return { layout: 'bytes', offsets, values, validity };
}

/** Joins slices of one column. Only integers may differ in width, and a dictionary must extend those before it. */
export function concatVectors(slices: readonly Vector[]): Vector {
  const last = slices[slices.length - 1];
  if (slices.length === 1) return last;
  const validity = concatValidity(slices);
  if (last.layout === 'bytes') {
    const offsets = concatOffsets(slices as VectorOf<'bytes'>[]);
    return { layout: 'bytes', offsets, values: concatBytes(slices.map(({ values }) => values)), validity };
  }
  if (last.layout !== 'integer') return { ...last, values: concatBytes(slices.map(({ values }) => values)), validity };
  const integers = slices as VectorOf<'integer'>[];
  const width = integers.reduce<IntegerWidth>((widest, { width }) => (width > widest ? width : widest), 1);
  const values = concatBytes(integers.map((slice) => resizeIntegers(slice, width).values));
  return { layout: 'integer', width, values, validity };
}

/** The result is a buffer of its own, unlike that of `Buffer.concat`, so it can be transferred. */
export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  const whole = new Uint8Array(Buffer.allocUnsafeSlow(size).buffer, 0, size);
  let end = 0;
  for (const part of parts) {
    whole.set(part, end);
    end += part.length;
  }
  return whole;
}

export function concatValidity(slices: readonly Vector[]): Uint8Array | undefined {
  if (slices.length === 1) return slices[0].validity;
  if (!slices.some((slice) => slice.validity)) return undefined;
  const validity = allValid(slices.reduce((sum, slice) => sum + rowCountOf(slice), 0));
  let first = 0;
  for (const slice of slices) {
    if (slice.validity) copyNulls(slice.validity, rowCountOf(slice), validity, first);
    first += rowCountOf(slice);
  }
  return validity;
}

export function concatOffsets(slices: readonly ByteStrings[]): Int32Array {
  if (slices.length === 1) return slices[0].offsets;
  checkStringBytes(slices.reduce((sum, { values }) => sum + values.length, 0));
  const offsets = new Int32Array(slices.reduce((sum, slice) => sum + slice.offsets.length - 1, 1));
  let entry = 1;
  let size = 0;
  for (const { offsets: ends, values } of slices) {
    moveOffsets(ends.subarray(1), size, offsets, entry);
    entry += ends.length - 1;
    size += values.length;
  }
  return offsets;
}

/** It sees only typed arrays, so V8 need not compile it again each time that it meets or forgets a kind of vector. */
function moveOffsets(offsets: Int32Array, by: number, target: Int32Array, at: number): Int32Array {
  for (let index = 0; index < offsets.length; index++) target[at + index] = offsets[index] + by;
  return target;
}

function checkStringBytes(size: number): void {
  if (size > MAX_STRING_BYTES) throw new QuoinError('LIMIT', 'One batch of a column may hold at most 2 GB of text.');
}

/** The entries at some places of a list. A row that is NULL by `validity` gets the empty string. */
export function takeStrings(strings: ByteStrings, places: Int32Array, validity?: Uint8Array): ByteStrings {
  const offsets = new Int32Array(places.length + 1);
  let size = 0;
  for (let row = 0; row < places.length; row++) {
    if (isValid(validity, row)) size += strings.offsets[places[row] + 1] - strings.offsets[places[row]];
    offsets[row + 1] = size;
  }
  checkStringBytes(size);
  const values = new Uint8Array(size);
  const [from, to] = [viewOf(strings.values), viewOf(values)];
  for (let row = 0; row < places.length; row++) {
    const length = offsets[row + 1] - offsets[row];
    if (length > 0) copyBytes(from, strings.offsets[places[row]], to, offsets[row], length);
  }
  return { offsets, values };
}

/** Copies a short string faster than `set` can, which needs a subarray made first. */
export function copyBytes(from: DataView, start: number, to: DataView, at: number, length: number): void {
  if (length < 4) {
    for (let index = 0; index < length; index++) to.setUint8(at + index, from.getUint8(start + index));
    return;
  }
  const last = length - 4;
  for (let index = 0; index < last; index += 4) to.setInt32(at + index, from.getInt32(start + index, true), true);
  to.setInt32(at + last, from.getInt32(start + last, true), true);
}

/** Spells out the rows of a sliced dictionary vector. */
export function withoutDictionary(vector: VectorOf<'dictionary'>): VectorOf<'bytes'> {
  const { dictionary, validity } = vector;
  return { layout: 'bytes', ...takeStrings(dictionary, new Int32Array(codesOf(vector)), validity), validity };
}

/** A new vector of the rows at some places. */
export function takeRows(vector: Vector, places: Int32Array): Vector {
  const validity = takeValidity(vector.validity, places);
  if (vector.layout === 'bytes') return { layout: 'bytes', ...takeStrings(vector, places, validity), validity };
  const width = rowWidthOf(vector);
  const values = new Uint8Array(places.length * width);
  const [from, to] = [viewOf(vector.values), viewOf(values)];
  if (width === 4) takeWords(wordsOf(vector.values), places, wordsOf(values));
  else for (let row = 0; row < places.length; row++) copyBytes(from, places[row] * width, to, row * width, width);
  return { ...vector, values, validity };
}

export function takeValidity(from: Uint8Array | undefined, places: Int32Array): Uint8Array | undefined {
  let validity: Uint8Array | undefined;
  for (let row = 0; from && row < places.length; row++) {
    if (isValid(from, places[row])) continue;
    validity ??= allValid(places.length);
    setNull(validity, row);
  }
  return validity;
}

function takeWords(from: Int32Array, places: Int32Array, to: Int32Array): void {
  for (let row = 0; row < places.length; row++) to[row] = from[places[row]];
}

/** The buffers to transfer when posting vectors that own them. */
export function buffersOf(vectors: readonly Vector[]): ArrayBuffer[] {
  const views = vectors.flatMap((vector) => [
    vector.values,
    vector.validity,
    vector.layout === 'bytes' ? vector.offsets : undefined,
    ...(vector.layout === 'dictionary' ? [vector.dictionary.offsets, vector.dictionary.values] : []),
  ]);
  return [...new Set(views.map((view) => view?.buffer))].filter((buffer) => buffer instanceof ArrayBuffer);
}

/** The buffers of vectors' own rows, which leaves out their dictionaries. */
export function rowBuffersOf(vectors: readonly Vector[]): ArrayBuffer[] {
  const views = vectors.flatMap((vector) =>
    vector.layout === 'bytes' ? [vector.values, vector.offsets] : vector.values,
  );
  return [...new Set(views.map(({ buffer }) => buffer))].filter((buffer) => buffer instanceof ArrayBuffer);
}
