import type { Encoding, SchemaElement } from 'hyparquet';
import { alpDecode } from 'hyparquet/src/alp.js';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
import type { QuoinError } from '../../core/errors.ts';
import { unpackBits } from '../../core/vectors/bitmap.ts';
import { byteStringsOf } from '../../core/vectors/build.ts';
import { bytesOf, type VectorOf, viewOf, wordsOf } from '../../core/vectors/read.ts';
import { copyString, itemAt } from '../../core/vectors/routine-parts.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { fixedStrings } from '../declared-types.ts';
import { inputError } from '../source-batch.ts';
import { readSmallNumbers } from './hybrid.ts';

const FIXED_WIDTHS: Readonly<Record<string, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
};

function cutShort(): QuoinError {
  return inputError('a page is cut short');
}

function take(bytes: Uint8Array, length: number): Uint8Array {
  if (length > bytes.length) throw cutShort();
  return bytes.subarray(0, length);
}

/** Decodes `count` values, none NULL, into their physical type. INT96 and fixed-length arrays are byte strings. */
export function decodeValues(bytes: Uint8Array, count: number, encoding: Encoding, element: SchemaElement): Vector {
  const { type = 'BYTE_ARRAY' } = element;
  const width = FIXED_WIDTHS[type] ?? element.type_length ?? 0;
  const reader = { view: viewOf(bytes), offset: 0 };
  const fixed = (values: Uint8Array): Vector => {
    if (type === 'FLOAT' || type === 'DOUBLE') return { layout: 'float', width: width as 4 | 8, values };
    const isInteger = type === 'BOOLEAN' || type === 'INT32' || type === 'INT64';
    return isInteger ? { layout: 'integer', width: width as 1 | 4 | 8, values } : fixedStrings(values, count);
  };
  switch (count === 0 ? 'PLAIN' : encoding) {
    case 'PLAIN':
      if (type === 'BYTE_ARRAY') return plainStrings(bytes, count);
      return fixed(
        type === 'BOOLEAN'
          ? unpackBits(take(bytes, Math.ceil(count / 8)), 0, count)
          : new Uint8Array(take(bytes, count * width)),
      );
    case 'RLE':
      if (type !== 'BOOLEAN') throw inputError('a page is damaged');
      return fixed(readSmallNumbers(bytes.subarray(4), 1, count, 1));
    case 'BYTE_STREAM_SPLIT':
      return fixed(interleave(take(bytes, count * width), count, width));
    case 'ALP':
      return fixed(bytesOf(alpDecode(reader, count, type) as ArrayBufferView));
    case 'DELTA_BINARY_PACKED': {
      const integers = type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, integers);
      return fixed(bytesOf(integers));
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      const strings = new Array<Uint8Array>(count);
      (encoding === 'DELTA_BYTE_ARRAY' ? deltaByteArray : deltaLengthByteArray)(reader, count, strings);
      return { layout: 'bytes', ...byteStringsOf(strings) };
    }
    default:
      throw inputError('a page is damaged, or has an unknown encoding');
  }
}

/** Each string follows its length. Lays them end to end, and returns how far they go, or -1 if that is past `room`. */
const JOIN_STRINGS = routine(
  'joinStrings',
  [I32, I32, I32, I32, I32],
  [I32],
  (f, page, count, room, offsets, values) => {
    const end = f.variable(i32(0));
    f.store(offsets, end);
    f.forRange(0, count, (row) => {
      const at = f.let(itemAt(page, row, 4).add(end));
      const length = f.let(load.i32(at));
      f.if(length.gtU(room.sub(end)), () => f.return(i32(-1)));
      copyString(f, f.let(values.add(end)), f.let(at.add(4)), length);
      f.increment(end, length);
      f.store(itemAt(offsets, row, 4), end, 4);
    });
    f.return(end);
  },
);

/** Decodes PLAIN strings, whose bytes stay on the workbench. */
export function plainStringsOn(bench: Workbench, bytes: Uint8Array, count: number): VectorOf<'bytes'> {
  const room = bytes.length - 4 * count;
  if (room < 0) throw cutShort();
  // The strings move down over the page itself, always staying more than one SIMD vector behind the next to be read.
  const [offsets, values] = [bench.take(4 * (count + 1)), bench.take(16)];
  const length = bench.run(JOIN_STRINGS, bench.place(bytes), count, room, offsets, values);
  if (length < 0) throw cutShort();
  return {
    layout: 'bytes',
    offsets: wordsOf(bench.copy(offsets, 4 * (count + 1))),
    values: bench.bytes(values, length),
  };
}

function plainStrings(bytes: Uint8Array, count: number): Vector {
  return withWorkbench((bench) => {
    const strings = plainStringsOn(bench, bytes, count);
    return { ...strings, values: bench.copy(strings.values.byteOffset, strings.values.length) };
  });
}

function interleave(streams: Uint8Array, count: number, width: number): Uint8Array {
  const values = new Uint8Array(streams.length);
  for (let byte = 0; byte < width; byte++) {
    for (let row = 0; row < count; row++) values[row * width + byte] = streams[byte * count + row];
  }
  return values;
}
