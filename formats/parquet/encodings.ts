import type { Encoding, SchemaElement } from 'hyparquet';
import { alpDecode } from 'hyparquet/src/alp.js';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
import { unpackBits } from '../../core/vectors/bitmap.ts';
import { byteStringsOf } from '../../core/vectors/build.ts';
import { bytesOf, viewOf } from '../../core/vectors/read.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { fixedStrings } from '../declared-types.ts';
import { inputError } from '../source-batch.ts';
import { readSmallNumbers } from './hybrid.ts';
import { cutShort, plainStrings } from './plain-strings.ts';

const FIXED_WIDTHS: Readonly<Record<string, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
};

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

function interleave(streams: Uint8Array, count: number, width: number): Uint8Array {
  const values = new Uint8Array(streams.length);
  for (let byte = 0; byte < width; byte++) {
    for (let row = 0; row < count; row++) values[row * width + byte] = streams[byte * count + row];
  }
  return values;
}
