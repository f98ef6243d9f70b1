import { readVarInt } from 'hyparquet/src/thrift.js';
import type { DataReader } from 'hyparquet/src/types.js';
import { inputError } from '../source-batch.ts';

/**
 * Reads `count` levels or dictionary indices in Parquet's mix of runs and packed bits. They are most of a typical
 * file, and this reads them several times faster than the library, which goes bit by bit.
 */
export function readHybrid(reader: DataReader, bitWidth: number, count: number): Int32Array {
  const values = new Int32Array(count);
  if (bitWidth > 32) throw inputError('a page is damaged');
  const { view } = reader;
  for (let filled = 0; filled < count && bitWidth > 0; ) {
    const header = readVarInt(reader);
    const isPacked = (header & 1) === 1;
    const end = Math.min(count, filled + (header >>> 1) * (isPacked ? 8 : 1));
    if (isPacked) {
      unpack(view, reader.offset, bitWidth, values.subarray(filled, end));
      reader.offset += (header >>> 1) * bitWidth;
    } else {
      let value = 0;
      for (let shift = 0; shift < bitWidth; shift += 8) value |= view.getUint8(reader.offset++) << shift;
      values.fill(value, filled, end);
    }
    filled = end;
  }
  return values;
}

function unpack(view: DataView, start: number, bitWidth: number, values: Int32Array): void {
  const mask = -1 >>> (32 - bitWidth);
  // One word holds any value of up to 25 bits, wherever in a byte it starts.
  const inReach =
    bitWidth <= 25 ? Math.min(values.length, Math.floor(((view.byteLength - start - 4) * 8) / bitWidth)) : 0;
  let index = 0;
  for (let bit = 0; index < inReach; index++, bit += bitWidth) {
    values[index] = (view.getInt32(start + (bit >>> 3), true) >>> (bit & 7)) & mask;
  }
  for (; index < values.length; index++) {
    let value = 0;
    for (let place = 0, bit = index * bitWidth; place < bitWidth; place++, bit++) {
      value |= ((view.getUint8(start + (bit >>> 3)) >>> (bit & 7)) & 1) << place;
    }
    values[index] = value;
  }
}
