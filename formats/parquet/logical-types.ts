import type { SchemaElement } from 'hyparquet';
import { JULIAN_DAY_OF_1970 } from '../../core/types/calendar.ts';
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
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import { nullVector, vectorOf } from '../../core/vectors/build.ts';
import { type IntegerVector, trimIntegers } from '../../core/vectors/integers.ts';
import { bufferOf, entryOf, type VectorOf, viewOf } from '../../core/vectors/read.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { TYPE_ID } from '../arrow/shape.ts';
import {
  datesOfMilliseconds,
  declaredDecimals,
  declaredDurations,
  declaredIntegers,
  declaredJson,
  declaredText,
  halfFloats,
  NANOSECONDS_CUT,
  oversizedDecimals,
  TIME_UNITS,
  type TickUnit,
  timestampsInMicroseconds,
  toMicroseconds,
} from '../declared-types.ts';
import { inputError, type TypedVector } from '../source-batch.ts';
import type { ArrowLeaf } from './arrow-types.ts';

type Strings = VectorOf<'bytes'>;

const UNITS: Readonly<Record<string, TickUnit>> = { MILLIS: 'millisecond', MICROS: 'microsecond', NANOS: 'nanosecond' };

/** All that a file says of a column that has no children. */
export interface LeafType {
  readonly element: SchemaElement;
  readonly arrow?: ArrowLeaf;
  /** The extreme timestamps in nanoseconds are DuckDB's infinities. For pandas they are in the years 1677 and 2262. */
  readonly hasInfiniteNanoseconds: boolean;
}

/** Gives physical values the meaning that the schema's annotations declare. An unknown annotation adds none. */
export function applyLogicalType(vector: Vector, leaf: LeafType, notes: Set<string>): TypedVector {
  const { element } = leaf;
  const { logical_type: logical, converted_type: converted } = element;
  if (logical?.type === 'NULL') return { type: NULL, vector: nullVector(rowCountOf(vector), NULL) };
  if (vector.layout === 'float') return { type: vector.width === 4 ? REAL : DOUBLE, vector };
  if (element.type === 'BOOLEAN') return { type: BOOLEAN, vector };
  if (logical?.type === 'DECIMAL') return decimals(vector, logical.precision, logical.scale);
  if (converted === 'DECIMAL') return decimals(vector, element.precision ?? 0, element.scale ?? 0);
  return vector.layout === 'integer' ? integers(vector, leaf, notes) : strings(vector as Strings, leaf, notes);
}

function integers(vector: IntegerVector, leaf: LeafType, notes: Set<string>): TypedVector {
  const { element, arrow } = leaf;
  const { logical_type: logical, converted_type: converted = '' } = element;
  if (logical?.type === 'DATE' || converted === 'DATE') return { type: DATE, vector: trimIntegers(vector) };
  const [, legacyKind, legacyDetail] = /^(TIME|TIMESTAMP|U?INT)_(.*)/.exec(converted) ?? [];
  const temporal = logical?.type === 'TIME' || logical?.type === 'TIMESTAMP' ? logical : undefined;
  const [kind, unit] = [temporal?.type ?? legacyKind, UNITS[temporal?.unit ?? legacyDetail]];
  if (kind === 'TIME') return { type: TIME, vector: toMicroseconds(vector, unit, notes) };
  if (kind === 'TIMESTAMP') {
    const inMicroseconds =
      unit === 'nanosecond' && !leaf.hasInfiniteNanoseconds ? toMicroseconds : timestampsInMicroseconds;
    const isZoned = temporal?.isAdjustedToUTC ?? isZonedInArrow(arrow) ?? true;
    return { type: isZoned ? TIMESTAMPTZ : TIMESTAMP, vector: inMicroseconds(vector, unit, notes) };
  }
  const told = arrow && integersByArrow(vector, arrow, notes);
  if (told) return told;
  if (logical?.type === 'INTEGER') return declaredIntegers(vector, logical.bitWidth, logical.isSigned);
  return declaredIntegers(vector, Number(legacyDetail ?? vector.width * 8), legacyKind !== 'UINT');
}

/** Types and units that Parquet has no annotation for are written as bare integers. */
function integersByArrow(vector: IntegerVector, arrow: ArrowLeaf, notes: Set<string>): TypedVector | undefined {
  const unit = TIME_UNITS[arrow.unit];
  switch (arrow.typeId) {
    case TYPE_ID.duration:
      return declaredDurations(vector, unit, notes);
    case TYPE_ID.timestamp:
      return { type: arrow.isZoned ? TIMESTAMPTZ : TIMESTAMP, vector: toMicroseconds(vector, unit, notes) };
    case TYPE_ID.time:
      return { type: TIME, vector: toMicroseconds(vector, unit, notes) };
    case TYPE_ID.date:
      return arrow.unit === 0 ? { type: DATE, vector } : datesOfMilliseconds(vector, notes);
    default:
      return undefined;
  }
}

function isZonedInArrow(arrow: ArrowLeaf | undefined): boolean | undefined {
  return arrow?.typeId === TYPE_ID.timestamp ? arrow.isZoned : undefined;
}

function strings(vector: Strings, { element, arrow }: LeafType, notes: Set<string>): TypedVector {
  if (element.type === 'INT96')
    return { type: isZonedInArrow(arrow) ? TIMESTAMPTZ : TIMESTAMP, vector: int96Timestamps(vector, notes) };
  const hasWidth = (width: number): boolean => element.type === 'FIXED_LEN_BYTE_ARRAY' && element.type_length === width;
  const names: (string | undefined)[] = [element.logical_type?.type, element.converted_type, arrow?.extension];
  if (names.includes('JSON') || names.includes('arrow.json')) return declaredJson(vector);
  if (names.some((name) => name === 'STRING' || name === 'UTF8' || name === 'ENUM')) return declaredText(vector);
  if ((names.includes('UUID') || names.includes('arrow.uuid')) && hasWidth(16)) return { type: UUID, vector };
  if (names.includes('FLOAT16') && hasWidth(2)) return { type: REAL, vector: halfFloats(vector.values) };
  if (!names.includes('INTERVAL') || !hasWidth(12)) return { type: BYTEA, vector };
  const view = viewOf(vector.values);
  const intervals = Array.from({ length: rowCountOf(vector) }, (_, row) => ({
    months: view.getInt32(row * 12, true),
    days: view.getInt32(row * 12 + 4, true),
    micros: BigInt(view.getUint32(row * 12 + 8, true)) * 1000n,
  }));
  return { type: INTERVAL, vector: vectorOf(intervals, INTERVAL) };
}

/** Nanoseconds of the day, then a Julian day. Spark lets the sum wrap around in 64 bits of microseconds. */
function int96Timestamps(vector: Strings, notes: Set<string>): Vector {
  const view = viewOf(vector.values);
  const instants = Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const nanos = view.getBigInt64(row * 12, true);
    if (nanos % 1000n !== 0n) notes.add(NANOSECONDS_CUT);
    const days = BigInt(view.getInt32(row * 12 + 8, true) - JULIAN_DAY_OF_1970);
    return BigInt.asIntN(64, days * MICROS_PER_DAY + nanos / 1000n);
  });
  return vectorOf(instants, TIMESTAMP);
}

function decimals(vector: Vector, precision: number, scale: number): TypedVector {
  if (vector.layout === 'integer') {
    const typed = declaredDecimals(precision, scale, () => vector);
    if (!typed) throw inputError(`an integer column declares a decimal of ${precision} digits`);
    return typed;
  }
  const unscaled = (): bigint[] =>
    Array.from({ length: rowCountOf(vector) }, (_, row) => {
      const bytes = bufferOf(entryOf(vector as Strings, row));
      return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
    });
  const read = (): Vector => reversed(vector as Strings) ?? vectorOf(unscaled(), BIGINT);
  return declaredDecimals(precision, scale, read) ?? oversizedDecimals(unscaled(), scale);
}

/** Big-endian integers as little-endian ones of 16 bytes, unless one is longer. */
function reversed({ offsets, values }: Strings): Vector | undefined {
  const result = new Uint8Array((offsets.length - 1) * 16);
  for (let row = 0; row < offsets.length - 1; row++) {
    const end = offsets[row + 1];
    const length = end - offsets[row];
    if (length > 16) return undefined;
    const sign = length > 0 && values[end - length] >= 0x80 ? 0xff : 0;
    for (let byte = 0; byte < 16; byte++) result[row * 16 + byte] = byte < length ? values[end - 1 - byte] : sign;
  }
  return { layout: 'integer', width: 16, values: result };
}
