// A row's *order key* is bytes that compare as PostgreSQL compares the rows: field by field, with NULL last.

import { lowerBoundOf, unpackArray } from '../../core/types/array.ts';
import { isNumericValue } from '../../core/types/numeric.ts';
import { unpackRecord } from '../../core/types/parse-value.ts';
import type { RecordType, SqlType } from '../../core/types/sql-type.ts';
import { itemTypeOf, scaleOf } from '../../core/types/sql-type.ts';
import { modifiersOf, withoutPadding } from '../../core/types/text-type.ts';
import type { Value } from '../../core/types/value.ts';
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { keyOfNumber } from './arrays/order.ts';
import { jsonOrderKey } from './json/order.ts';

const [END, PRESENT, ABSENT] = [0, 1, 2];

function keyOfFloat(value: number): Uint8Array {
  const key = Buffer.alloc(8);
  // -0 equals 0, and NaN comes after all else.
  key.writeDoubleBE(Math.abs(value));
  if (Number.isNaN(value)) return key.fill(0xff);
  key[0] |= 0x80;
  return value < 0 ? key.map((byte) => ~byte) : key;
}

/** A string ends in 0, so its own 0 and 1 become 1 1 and 1 2. */
function keyOfBytes(bytes: Uint8Array): Uint8Array {
  const escaped = bufferOf(bytes).toString('latin1').replaceAll('\x01', '\x01\x02').replaceAll('\0', '\x01\x01');
  return Buffer.from(`${escaped}\0`, 'latin1');
}

const keyOfInteger = (unscaled: bigint, scale = 0): Uint8Array => keyOfNumber({ unscaled, scale });

function keyOfValue(value: NonNullable<Value>, type: SqlType): Uint8Array {
  if (type.kind === 'record') return recordOrderKey(value as string, type);
  if (type.kind === 'array') {
    const [array, item] = [value as Uint8Array, itemTypeOf(type)];
    return Buffer.concat([keyOfList(unpackArray(array, item), () => item), keyOfInteger(BigInt(lowerBoundOf(array)))]);
  }
  if (type.kind === 'jsonb') return keyOfBytes(jsonOrderKey(value as string));
  if (typeof value === 'string')
    return keyOfBytes(Buffer.from(modifiersOf(type).form === 'char' ? withoutPadding(value) : value));
  if (typeof value === 'number') return keyOfFloat(value);
  if (typeof value !== 'object') return keyOfInteger(BigInt(value), scaleOf(type));
  if (value instanceof Uint8Array) return keyOfBytes(value);
  if (isNumericValue(value)) return keyOfNumber(value);
  return keyOfInteger(BigInt(30 * value.months + value.days) * MICROS_PER_DAY + value.micros);
}

function keyOfList(values: readonly Value[], typeAt: (place: number) => SqlType): Uint8Array {
  const parts = values.flatMap((value, place) =>
    value === null ? [Uint8Array.of(ABSENT)] : [Uint8Array.of(PRESENT), keyOfValue(value, typeAt(place))],
  );
  return Buffer.concat([...parts, Uint8Array.of(END)]);
}

export function recordOrderKey(text: string, type: RecordType): Uint8Array {
  return keyOfList(unpackRecord(text, type), (place) => type.fields[place].type);
}
