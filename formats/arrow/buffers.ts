import type { QuoinError } from '../../core/errors.ts';
import { countNulls, sliceBits } from '../../core/vectors/bitmap.ts';
import { byteStringsOf } from '../../core/vectors/build.ts';
import { bytesOf, integerAt, isValid, type VectorOf, viewOf } from '../../core/vectors/read.ts';
import type { IntegerWidth } from '../../core/vectors/vector.ts';
import { inputError } from '../source-batch.ts';
import type { ArrowData } from './shape.ts';

const VIEW_BYTES = 16;
const INLINE_VIEW_BYTES = 12;

export function damaged(): QuoinError {
  return inputError('the Arrow buffers are damaged or cut short');
}

/** Some rows of an Arrow array. Each method checks its bounds, and gives buffers that share nothing with the array. */
export class ArrowRows {
  readonly data: ArrowData;
  readonly start: number;
  readonly count: number;
  readonly validity?: Uint8Array;

  constructor(data: ArrowData, start = 0, count = data.length) {
    if (!(start >= 0 && count >= 0 && start + count <= data.length)) throw damaged();
    this.data = data;
    this.start = start;
    this.count = count;
    const bits = data.nullCount !== 0 && data.nullBitmap?.length ? this.bits(data.nullBitmap) : undefined;
    this.validity = countNulls(bits, count) > 0 ? bits : undefined;
  }

  bits(bitmap: Uint8Array = this.values): Uint8Array {
    const first = this.data.offset + this.start;
    if (this.count > 0 && first + this.count > bitmap.length * 8) throw damaged();
    return sliceBits(bitmap, first, this.count);
  }

  fixed(width: number): Uint8Array {
    return new Uint8Array(this.range(this.values, this.start * width, (this.start + this.count) * width));
  }

  /** The first row of an array of signed integers. */
  integer(bits: number): bigint {
    return integerAt(viewOf(this.fixed(bits / 8)), (bits / 8) as IntegerWidth, 0);
  }

  /** Where the rows' contents begin, and their offsets from there. */
  offsets(): { first: number; offsets: Int32Array } {
    const { start, count } = this;
    const offsets = new Int32Array(count + 1);
    if (count === 0) return { first: 0, offsets };
    const source = this.data.valueOffsets;
    if (!source || source.length <= start + count) throw damaged();
    const first = Number(source[start]);
    for (let row = 1; row <= count; row++) {
      offsets[row] = Number(source[start + row]) - first;
      if (offsets[row] < offsets[row - 1]) throw damaged();
    }
    return { first, offsets };
  }

  strings(): VectorOf<'bytes'> {
    const { first, offsets } = this.offsets();
    const values = new Uint8Array(this.range(this.values, first, first + offsets[this.count]));
    return { layout: 'bytes', offsets, values, validity: this.validity };
  }

  viewedStrings(): VectorOf<'bytes'> {
    const views = this.fixed(VIEW_BYTES);
    const view = viewOf(views);
    const strings = Array.from({ length: this.count }, (_, row) => {
      if (!isValid(this.validity, row)) return null;
      const at = row * VIEW_BYTES;
      const length = view.getUint32(at, true);
      if (length <= INLINE_VIEW_BYTES) return views.subarray(at + 4, at + 4 + length);
      const offset = view.getUint32(at + 12, true);
      return this.range(this.data.variadicBuffers?.[view.getUint32(at + 8, true)], offset, offset + length);
    });
    return { layout: 'bytes', ...byteStringsOf(strings), validity: this.validity };
  }

  private get values(): Uint8Array {
    return this.data.values ? bytesOf(this.data.values) : new Uint8Array(0);
  }

  private range(bytes: Uint8Array | undefined, start: number, end: number): Uint8Array {
    if (!bytes || start < 0 || (end > start && end > bytes.length)) throw damaged();
    return bytes.subarray(start, end);
  }
}
