import { tapeOfText, textOfTape } from '../../core/json/convert.ts';
import { hasOneScale } from '../../core/types/alignment.ts';
import { rescale } from '../../core/types/decimal.ts';
import { isNumericValue } from '../../core/types/numeric.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { isHeldAsText } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { setInteger } from '../../core/vectors/build.ts';
import { setLoose } from '../../core/vectors/numerics.ts';
import { integerAt, looseAt } from '../../core/vectors/read.ts';
import type { Heap } from '../runtime/heap.ts';
import type { FieldFormat } from './row-layout.ts';
import { scaleBytesOf } from './row-layout.ts';

const SHORT_TEXT = 48;

/** Reads a field of a row in the heap, from JavaScript. */
export function readValue(heap: Heap, format: FieldFormat, row: number): Value {
  if (format.presenceOffset !== undefined && heap.bytes[row + format.presenceOffset] === 0) return null;
  const { view } = heap;
  const address = row + format.offset;
  if (format.type.kind === 'interval') {
    const [days, months] = [view.getInt32(address + 8, true), view.getInt32(address + 12, true)];
    return { months, days, micros: view.getBigInt64(address, true) };
  }
  if (typeof format.form === 'object') {
    const { maxScale } = format.form;
    const scale = hasOneScale(format.form) ? maxScale : heap.bytes[address + format.width];
    return { unscaled: rescale(integerAt(view, format.width, 0, address), maxScale, scale), scale };
  }
  switch (format.form) {
    case 'bool':
      return heap.bytes[address] !== 0;
    case 'loose':
      return looseAt(view, address);
    case 'float':
      return format.width === 4 ? view.getFloat32(address, true) : view.getFloat64(address, true);
    case 'bytes': {
      const start = view.getUint32(address, true);
      const length = view.getUint32(address + 4, true);
      if (format.type.kind === 'jsonb') return textOfTape(heap.bytes.subarray(start, start + length));
      const isText = isHeldAsText(format.type);
      return isText ? heap.bytes.toString('utf8', start, start + length) : heap.read(start, length);
    }
    default:
      return integerAt(view, format.width, 0, address);
  }
}

/** Writes a field of a row in the heap. A string's bytes go where `allocate` says. */
export function writeValue(
  heap: Heap,
  format: FieldFormat,
  row: number,
  value: Value,
  allocate: (bytes: number) => number,
): void {
  const { view } = heap;
  const address = row + format.offset;
  if (format.presenceOffset !== undefined) heap.bytes[row + format.presenceOffset] = value === null ? 0 : 1;
  if (value === null) {
    for (let byte = 0; byte < format.width + scaleBytesOf(format.form); byte++) heap.bytes[address + byte] = 0;
  } else if (typeof value === 'boolean') {
    heap.bytes[address] = value ? 1 : 0;
  } else if (typeof value === 'number') {
    view.setFloat64(address, value, true);
  } else if (typeof value === 'bigint') {
    setInteger(view, format.width, 0, value, address);
  } else if (typeof value === 'string' && format.type.kind !== 'jsonb' && isShortAscii(value)) {
    const start = allocate(value.length);
    for (let index = 0; index < value.length; index++) heap.bytes[start + index] = value.charCodeAt(index);
    view.setUint32(address, start, true);
    view.setUint32(address + 4, value.length, true);
  } else if (typeof value === 'string' || value instanceof Uint8Array) {
    const bytes = bytesOfValue(value, format.type);
    const start = allocate(bytes.length);
    heap.write(start, bytes);
    view.setUint32(address, start, true);
    view.setUint32(address + 4, bytes.length, true);
  } else if (isNumericValue(value)) {
    setLoose(view, address, value);
  } else {
    view.setBigInt64(address, value.micros, true);
    view.setInt32(address + 8, value.days, true);
    view.setInt32(address + 12, value.months, true);
  }
}

/** Such text is copied in less time than a call to encode it takes. */
function isShortAscii(text: string): boolean {
  if (text.length > SHORT_TEXT) return false;
  for (let index = 0; index < text.length; index++) if (text.charCodeAt(index) > 0x7f) return false;
  return true;
}

export function bytesOfValue(value: string | Uint8Array, type: SqlType): Uint8Array {
  if (typeof value !== 'string') return value;
  return type.kind === 'jsonb' ? tapeOfText(value) : Buffer.from(value);
}
