import { normalizeJsonVector } from '../json/vector.ts';
import type { ExactNumber } from '../types/decimal.ts';
import { isBytes, isFloat, type SqlType } from '../types/sql-type.ts';
import { type Interval, type Range, rangeContains, signedRange, type Value } from '../types/value.ts';
import { looseVector } from './numerics.ts';
import { bytesOf, viewOf } from './read.ts';
import type { ByteStrings, IntegerWidth, Vector } from './vector.ts';
import { LOOSE_BYTES } from './vector.ts';

// Makes vectors from values.

const NARROW_WIDTHS = ([1, 2, 4, 8] as const).map((width) => ({ width, holds: signedRange(width * 8) }));

/** The narrowest width that holds the range. */
export function widthOf(range: Range | undefined): IntegerWidth {
  if (!range) return 1;
  return NARROW_WIDTHS.find(({ holds }) => rangeContains(holds, range))?.width ?? 16;
}

/** A vector of values that are all of the type or NULL. Its buffers are its own. */
export function vectorOf(values: readonly Value[], type: SqlType): Vector {
  const validity = validityOf(values);
  const vector = valuesVector(values, type);
  return validity ? { ...vector, validity } : vector;
}

export function nullVector(rowCount: number, type: SqlType): Vector {
  const validity = new Uint8Array((rowCount + 7) >>> 3);
  const zeros = (width: number): Uint8Array => new Uint8Array(rowCount * width);
  if (isBytes(type)) return { layout: 'bytes', offsets: new Int32Array(rowCount + 1), values: zeros(0), validity };
  if (type.kind === 'interval') return { layout: 'interval', values: zeros(16), validity };
  if (type.kind === 'numeric') return { layout: 'numeric', width: LOOSE_BYTES, values: zeros(LOOSE_BYTES), validity };
  if (!isFloat(type)) return { layout: 'integer', width: 1, values: zeros(1), validity };
  const width = type.kind === 'real' ? 4 : 8;
  return { layout: 'float', width, values: zeros(width), validity };
}

/** The bitmap of values that are neither null nor undefined, unless all are. */
export function validityOf(values: ArrayLike<unknown>): Uint8Array | undefined {
  let validity: Uint8Array | undefined;
  for (let row = 0; row < values.length; row++) {
    if (values[row] !== null && values[row] !== undefined) continue;
    validity ??= allValid(values.length);
    setNull(validity, row);
  }
  return validity;
}

export function allValid(rowCount: number): Uint8Array {
  return new Uint8Array((rowCount + 7) >>> 3).fill(0xff);
}

export function setNull(validity: Uint8Array, row: number): void {
  validity[row >>> 3] &= ~(1 << (row & 7));
}

function valuesVector(values: readonly Value[], type: SqlType): Vector {
  if (type.kind === 'jsonb') return tapesVector(values as readonly (string | null)[]);
  if (isBytes(type)) return { layout: 'bytes', ...byteStringsOf(values as readonly (string | Uint8Array | null)[]) };
  if (type.kind === 'interval') return intervalVector(values as readonly (Interval | null)[]);
  if (type.kind === 'numeric') return looseVector(values as readonly (ExactNumber | null)[]);
  if (!isFloat(type)) return integerVector(values as readonly (bigint | boolean | null)[]);
  const floats = type.kind === 'real' ? new Float32Array(values.length) : new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) floats[row] = (values[row] as number | null) ?? 0;
  return { layout: 'float', width: type.kind === 'real' ? 4 : 8, values: bytesOf(floats) };
}

export function byteStringsOf(strings: readonly (string | Uint8Array | null | undefined)[]): ByteStrings {
  const offsets = new Int32Array(strings.length + 1);
  let size = 0;
  for (const string of strings) size += string ? Buffer.byteLength(string) : 0;
  const values = new Uint8Array(size);
  const buffer = Buffer.from(values.buffer);
  let end = 0;
  for (let row = 0; row < strings.length; row++) {
    const string = strings[row];
    if (typeof string === 'string') end += buffer.write(string, end);
    else if (string) {
      values.set(string, end);
      end += string.length;
    }
    offsets[row + 1] = end;
  }
  return { offsets, values };
}

function tapesVector(texts: readonly (string | null)[]): Vector {
  return normalizeJsonVector({ layout: 'bytes', ...byteStringsOf(texts), validity: validityOf(texts) });
}

function intervalVector(intervals: readonly (Interval | null)[]): Vector {
  const values = new Uint8Array(intervals.length * 16);
  const view = viewOf(values);
  intervals.forEach((interval, row) => {
    if (!interval) return;
    view.setBigInt64(row * 16, interval.micros, true);
    view.setInt32(row * 16 + 8, interval.days, true);
    view.setInt32(row * 16 + 12, interval.months, true);
  });
  return { layout: 'interval', values };
}

function integerVector(values: readonly (bigint | boolean | null)[]): Vector {
  const integers = values.map((value) => (typeof value === 'bigint' ? value : value ? 1n : 0n));
  let min = 0n;
  let max = 0n;
  for (const integer of integers) {
    if (integer < min) min = integer;
    else if (integer > max) max = integer;
  }
  const width = widthOf({ min, max });
  const bytes = new Uint8Array(integers.length * width);
  const view = viewOf(bytes);
  for (let row = 0; row < integers.length; row++) setInteger(view, width, row, integers[row]);
  return { layout: 'integer', width, values: bytes };
}

export function setInteger(view: DataView, width: IntegerWidth, row: number, value: bigint, start = 0): void {
  const at = start + row * width;
  if (width === 1) view.setInt8(at, Number(value));
  else if (width === 2) view.setInt16(at, Number(value), true);
  else if (width === 4) view.setInt32(at, Number(value), true);
  else view.setBigInt64(at, value, true);
  if (width === 16) view.setBigInt64(at + 8, value >> 64n, true);
}
