import { textOfTape } from '../json/convert.ts';
import { type ExactNumber, rescale } from '../types/decimal.ts';
import type { SqlType } from '../types/sql-type.ts';
import { isHeldAsText } from '../types/sql-type.ts';
import type { Interval, Value } from '../types/value.ts';
import type { ByteStrings, IntegerWidth, Vector } from './vector.ts';
import { LOOSE_BYTES, scaleBitsOf } from './vector.ts';

export type VectorOf<L extends Vector['layout']> = Extract<Vector, { layout: L }>;

export function isValid(validity: Uint8Array | undefined, row: number): boolean {
  return validity === undefined || (validity[row >>> 3] & (1 << (row & 7))) !== 0;
}

/** One value of a vector. This is the general path: bulk readers work on the buffers. */
export function valueAt(vector: Vector, type: SqlType, row: number): Value {
  if (type.kind === 'null' || !isValid(vector.validity, row)) return null;
  switch (vector.layout) {
    case 'integer': {
      const value = integerAt(viewOf(vector.values), vector.width, row);
      return type.kind === 'boolean' ? value !== 0n : value;
    }
    case 'float': {
      const view = viewOf(vector.values);
      return vector.width === 4 ? view.getFloat32(row * 4, true) : view.getFloat64(row * 8, true);
    }
    case 'interval':
      return intervalAt(viewOf(vector.values), row);
    case 'numeric':
      return numericAt(vector, row);
    case 'bytes':
      return stringValue(entryOf(vector, row), type);
    case 'dictionary':
      return stringValue(entryOf(vector.dictionary, codesOf(vector)[row]), type);
  }
}

/** The rows start at the byte `start`. */
export function integerAt(view: DataView, width: IntegerWidth, row: number, start = 0): bigint {
  const at = start + row * width;
  switch (width) {
    case 1:
      return BigInt(view.getInt8(at));
    case 2:
      return BigInt(view.getInt16(at, true));
    case 4:
      return BigInt(view.getInt32(at, true));
    case 8:
      return view.getBigInt64(at, true);
    case 16:
      return (view.getBigInt64(at + 8, true) << 64n) | view.getBigUint64(at, true);
  }
}

export function looseAt(view: DataView, at: number): ExactNumber {
  return { unscaled: integerAt(view, 16, 0, at), scale: view.getInt32(at + 16, true) };
}

export function numericAt({ values, width, packing }: VectorOf<'numeric'>, row: number): ExactNumber {
  if (width === LOOSE_BYTES || !packing) return looseAt(viewOf(values), row * LOOSE_BYTES);
  const packed = integerAt(viewOf(values), width, row);
  const bits = scaleBitsOf(packing);
  const scale = packing.minScale + Number(BigInt.asUintN(bits, packed));
  return { unscaled: rescale(packed >> BigInt(bits), packing.maxScale, scale), scale };
}

function intervalAt(view: DataView, row: number): Interval {
  const at = row * 16;
  return {
    months: view.getInt32(at + 12, true),
    days: view.getInt32(at + 8, true),
    micros: view.getBigInt64(at, true),
  };
}

function stringValue(bytes: Uint8Array, type: SqlType): Value {
  if (type.kind === 'jsonb') return textOfTape(bytes);
  return isHeldAsText(type) ? bufferOf(bytes).toString() : new Uint8Array(bytes);
}

export function entryOf({ offsets, values }: ByteStrings, index: number): Uint8Array {
  return values.subarray(offsets[index], offsets[index + 1]);
}

export function codesOf({ values, width }: VectorOf<'dictionary'>): Uint8Array | Uint16Array | Int32Array {
  if (width === 1) return values;
  return width === 2 ? new Uint16Array(values.buffer, values.byteOffset, values.length >>> 1) : wordsOf(values);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function wordsOf(bytes: Uint8Array): Int32Array {
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);
}

export function floatsOf({ values, width }: VectorOf<'float'>): Float32Array | Float64Array {
  return width === 4
    ? new Float32Array(values.buffer, values.byteOffset, values.length >>> 2)
    : new Float64Array(values.buffer, values.byteOffset, values.length >>> 3);
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
