import { types } from 'node:util';
import { BOOLEAN, DOUBLE, TEXT, TIMESTAMPTZ } from '../../core/types/sql-type.ts';
import { byteStringsOf, validityOf } from '../../core/vectors/build.ts';
import { bytesOf } from '../../core/vectors/read.ts';
import { HALF_CHARACTER } from '../../formats/js-json.ts';
import type { TypedVector } from '../../formats/source-batch.ts';

/*
 * Columns of the commonest kinds of JS value, each checked and copied in one pass. A function gives undefined if it
 * meets another kind. The loops are kept apart so that each sees one kind of array, which V8 needs to make it fast.
 */

/** Up to this average length, joining strings is faster than a native call for each. */
const SHORT_STRING = 256;

/** `instanceof` is quick, but misses values from another realm, as a test runner's sandbox makes them. */
export function isDate(value: unknown): value is Date {
  return value instanceof Date || types.isDate(value);
}

export function doublesOf(values: readonly unknown[]): TypedVector | undefined {
  const doubles = new Float64Array(values.length);
  let hasNull = false;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === 'number') doubles[row] = value;
    else if (value === null || value === undefined) hasNull = true;
    else return undefined;
  }
  const validity = hasNull ? validityOf(values) : undefined;
  return { type: DOUBLE, vector: { layout: 'float', width: 8, values: bytesOf(doubles), validity } };
}

export function booleansOf(values: readonly unknown[]): TypedVector | undefined {
  const flags = new Uint8Array(values.length);
  let hasNull = false;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value === true) flags[row] = 1;
    else if (value === null || value === undefined) hasNull = true;
    else if (value !== false) return undefined;
  }
  const validity = hasNull ? validityOf(values) : undefined;
  return { type: BOOLEAN, vector: { layout: 'integer', width: 1, values: flags, validity } };
}

/** An invalid Date counts as another kind. */
export function timestampsOf(values: readonly unknown[]): TypedVector | undefined {
  const words = new Int32Array(2 * values.length);
  let hasNull = false;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value === null || value === undefined) {
      hasNull = true;
      continue;
    }
    const millis = isDate(value) ? value.getTime() : Number.NaN;
    if (Number.isNaN(millis)) return undefined;
    // Microseconds may pass 2^53, so each half is multiplied on its own.
    const high = Math.floor(millis / 2 ** 32);
    const low = (millis - high * 2 ** 32) * 1000;
    words[2 * row] = low;
    words[2 * row + 1] = high * 1000 + Math.floor(low / 2 ** 32);
  }
  const validity = hasNull ? validityOf(values) : undefined;
  return { type: TIMESTAMPTZ, vector: { layout: 'integer', width: 8, values: bytesOf(words), validity } };
}

/** A string with half a character counts as another kind. */
export function textsOf(values: readonly unknown[]): TypedVector | undefined {
  const offsets = new Int32Array(values.length + 1);
  let length = 0;
  let hasNull = false;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === 'string') length += value.length;
    else if (value === null || value === undefined) hasNull = true;
    else return undefined;
    offsets[row + 1] = length;
  }
  const ascii = length <= SHORT_STRING * values.length ? asciiOf(values.join('')) : undefined;
  if (!ascii && values.some((value) => typeof value === 'string' && HALF_CHARACTER.test(value))) return undefined;
  const strings = ascii ? { offsets, values: ascii } : byteStringsOf(values as (string | null)[]);
  return { type: TEXT, vector: { layout: 'bytes', ...strings, validity: hasNull ? validityOf(values) : undefined } };
}

function asciiOf(text: string): Uint8Array | undefined {
  if (Buffer.byteLength(text) !== text.length) return undefined;
  const bytes = Buffer.allocUnsafeSlow(text.length);
  bytes.write(text, 'latin1');
  return new Uint8Array(bytes.buffer, 0, text.length);
}
