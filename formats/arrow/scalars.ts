import { floorDivide } from '../../core/types/calendar.ts';
import { infinitySignOf } from '../../core/types/infinity.ts';
import {
  BIGINT,
  BOOLEAN,
  BYTEA,
  DATE,
  DOUBLE,
  INTERVAL,
  NULL,
  REAL,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  UUID,
} from '../../core/types/sql-type.ts';
import type { Interval } from '../../core/types/value.ts';
import { unpackBits } from '../../core/vectors/bitmap.ts';
import { nullVector, vectorOf } from '../../core/vectors/build.ts';
import type { IntegerVector } from '../../core/vectors/integers.ts';
import { isValid, type VectorOf, viewOf } from '../../core/vectors/read.ts';
import type { IntegerWidth } from '../../core/vectors/vector.ts';
import {
  datesOfMilliseconds,
  declaredDecimals,
  declaredDurations,
  declaredIntegers,
  declaredJson,
  declaredText,
  fixedStrings,
  halfFloats,
  NANOSECONDS_CUT,
  oversizedDecimals,
  TIME_UNITS,
  toMicroseconds,
} from '../declared-types.ts';
import { inputError, type TypedVector } from '../source-batch.ts';
import { type ArrowRows, damaged } from './buffers.ts';
import { TYPE_ID } from './shape.ts';

const MAX_SCALE = 1000;

/** Reads an array that has no children and no dictionary. `extension` is its field's extension type, if any. */
export function readScalars(rows: ArrowRows, extension: string | undefined, notes: Set<string>): TypedVector {
  const { count, validity } = rows;
  const { type } = rows.data;
  const text = (strings: VectorOf<'bytes'>): TypedVector =>
    extension === 'arrow.json' ? declaredJson(strings) : declaredText(strings);
  const micros = (bits: number): IntegerVector => toMicroseconds(integers(rows, bits), TIME_UNITS[type.unit], notes);
  switch (type.typeId) {
    case TYPE_ID.null:
      return { type: NULL, vector: nullVector(count, NULL) };
    case TYPE_ID.bool:
      return {
        type: BOOLEAN,
        vector: { layout: 'integer', width: 1, values: unpackBits(rows.bits(), 0, count), validity },
      };
    case TYPE_ID.int:
      return declaredIntegers(integers(rows, type.bitWidth), type.bitWidth, type.isSigned);
    case TYPE_ID.float: {
      if (type.precision === 0) return { type: REAL, vector: halfFloats(rows.fixed(2), validity) };
      const width = type.precision === 1 ? 4 : 8;
      return {
        type: width === 4 ? REAL : DOUBLE,
        vector: { layout: 'float', width, values: rows.fixed(width), validity },
      };
    }
    case TYPE_ID.decimal:
      return readDecimals(rows);
    case TYPE_ID.utf8:
    case TYPE_ID.largeUtf8:
      return text(rows.strings());
    case TYPE_ID.utf8View:
      return text(rows.viewedStrings());
    case TYPE_ID.binary:
    case TYPE_ID.largeBinary:
      return { type: BYTEA, vector: rows.strings() };
    case TYPE_ID.binaryView:
      return { type: BYTEA, vector: rows.viewedStrings() };
    case TYPE_ID.fixedSizeBinary: {
      const isUuid = extension === 'arrow.uuid' && type.byteWidth === 16;
      return { type: isUuid ? UUID : BYTEA, vector: fixedStrings(rows.fixed(type.byteWidth), count, validity) };
    }
    case TYPE_ID.date:
      return type.unit === 0
        ? { type: DATE, vector: integers(rows, 32) }
        : datesOfMilliseconds(integers(rows, 64), notes);
    case TYPE_ID.time:
      return { type: TIME, vector: micros(type.bitWidth) };
    case TYPE_ID.timestamp:
      return { type: type.timezone ? TIMESTAMPTZ : TIMESTAMP, vector: micros(64) };
    case TYPE_ID.duration:
      return declaredDurations(integers(rows, 64), TIME_UNITS[type.unit], notes);
    case TYPE_ID.interval:
      return readIntervals(rows, notes);
    default:
      throw inputError(`its type, number ${type.typeId}, is damaged or too new to be known`);
  }
}

export function integers(rows: ArrowRows, bits: number): IntegerVector {
  if (![8, 16, 32, 64, 128].includes(bits)) throw damaged();
  const width = (bits / 8) as IntegerWidth;
  return { layout: 'integer', width, values: rows.fixed(width), validity: rows.validity };
}

function readDecimals(rows: ArrowRows): TypedVector {
  const { precision, scale, bitWidth } = rows.data.type;
  if (![32, 64, 128, 256].includes(bitWidth) || Math.abs(scale) > MAX_SCALE) throw damaged();
  const unscaled = (): (bigint | null)[] => {
    const words = new Uint32Array(rows.fixed(bitWidth / 8).buffer);
    const stride = bitWidth / 32;
    return Array.from({ length: rows.count }, (_, row) => {
      if (!isValid(rows.validity, row)) return null;
      const own = words.subarray(row * stride, (row + 1) * stride);
      return BigInt.asIntN(
        bitWidth,
        own.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n),
      );
    });
  };
  const read = (): TypedVector['vector'] => (bitWidth > 128 ? vectorOf(unscaled(), BIGINT) : integers(rows, bitWidth));
  return declaredDecimals(precision, scale, read) ?? oversizedDecimals(unscaled(), scale);
}

/** The units are months; days and milliseconds; and months, days and nanoseconds. */
function readIntervals(rows: ArrowRows, notes: Set<string>): TypedVector {
  const { unit } = rows.data.type;
  const width = 4 << unit;
  const view = viewOf(rows.fixed(width));
  return intervals(rows, (row) => {
    const first = view.getInt32(row * width, true);
    if (unit === 0) return { months: first, days: 0, micros: 0n };
    const second = view.getInt32(row * width + 4, true);
    if (unit === 1) return { months: 0, days: first, micros: BigInt(second) * 1000n };
    const nanos = view.getBigInt64(row * width + 8, true);
    const unscaled = { months: first, days: second, micros: nanos };
    if (infinitySignOf(unscaled, INTERVAL) !== 0) return unscaled;
    if (nanos % 1000n !== 0n) notes.add(NANOSECONDS_CUT);
    return { months: first, days: second, micros: floorDivide(nanos, 1000n) };
  });
}

function intervals({ count, validity }: ArrowRows, intervalAt: (row: number) => Interval): TypedVector {
  const values = Array.from({ length: count }, (_, row) => (isValid(validity, row) ? intervalAt(row) : null));
  return { type: INTERVAL, vector: vectorOf(values, INTERVAL) };
}
