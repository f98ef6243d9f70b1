import * as arrow from 'apache-arrow';
import { QuoinError } from '../../core/errors.ts';
import { infinitySignOf } from '../../core/types/infinity.ts';
import { INTERVAL, type SqlType } from '../../core/types/sql-type.ts';
import { countNulls, packBits } from '../../core/vectors/bitmap.ts';
import { nullVector } from '../../core/vectors/build.ts';
import { resizeIntegers } from '../../core/vectors/integers.ts';
import { bytesOf, entryOf, floatsOf, isValid, type VectorOf, viewOf } from '../../core/vectors/read.ts';
import { sliceVector, withoutDictionary } from '../../core/vectors/slice.ts';
import type { IntegerWidth, RowBatch, Vector } from '../../core/vectors/vector.ts';
import { columnarType, columnarVector } from '../numeric-export.ts';
import type { NamedType } from '../source-batch.ts';
import { EXTENSION_KEY } from './shape.ts';

const UUID_BYTES = 16;
const EXTENSIONS: Partial<Record<SqlType['kind'], string>> = { uuid: 'arrow.uuid', jsonb: 'arrow.json' };
const INTEGER_WIDTHS: Partial<Record<SqlType['kind'], IntegerWidth>> = {
  smallint: 2,
  integer: 4,
  date: 4,
  decimal: 16,
  numeric: 16,
};

function arrowTypeOf(type: SqlType): arrow.DataType {
  switch (type.kind) {
    case 'null':
      return new arrow.Null();
    case 'boolean':
      return new arrow.Bool();
    case 'smallint':
      return new arrow.Int16();
    case 'integer':
      return new arrow.Int32();
    case 'bigint':
      return new arrow.Int64();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'numeric':
      return arrowTypeOf(columnarType(type));
    case 'real':
      return new arrow.Float32();
    case 'double':
      return new arrow.Float64();
    case 'text':
    case 'jsonb':
      return new arrow.Utf8();
    case 'bytea':
      return new arrow.Binary();
    case 'uuid':
      return new arrow.FixedSizeBinary(UUID_BYTES);
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new arrow.TimeMicrosecond();
    case 'timestamp':
      return new arrow.TimestampMicrosecond();
    case 'timestamptz':
      return new arrow.TimestampMicrosecond('UTC');
    case 'interval':
      return new arrow.IntervalMonthDayNano();
  }
}

export function arrowSchemaOf(columns: readonly NamedType[]): arrow.Schema {
  return new arrow.Schema(
    columns.map(({ name, type }) => {
      const extension = EXTENSIONS[type.kind];
      return new arrow.Field(name, arrowTypeOf(type), true, new Map(extension ? [[EXTENSION_KEY, extension]] : []));
    }),
  );
}

/** A record batch with buffers of its own. Without `batch`, it has no rows. */
export function recordBatchOf(
  schema: arrow.Schema,
  columns: readonly NamedType[],
  batch?: RowBatch,
): arrow.RecordBatch {
  const length = batch?.rowCount ?? 0;
  const children = columns.map((column, index) => {
    const { type } = schema.fields[index];
    if (column.type.kind === 'null') return new arrow.Data(type, 0, length, length);
    const slice = sliceVector(batch?.columns[index] ?? nullVector(0, column.type), 0, length);
    const vector = slice.layout === 'dictionary' ? withoutDictionary(slice) : columnarVector(slice, column);
    const values = new type.ArrayType(new Uint8Array(arrowValues(vector, column)).buffer);
    const offsets = vector.layout === 'bytes' && column.type.kind !== 'uuid' ? vector.offsets.slice() : undefined;
    const validity = vector.validity ?? new Uint8Array(0);
    return new arrow.Data(type, 0, length, countNulls(vector.validity, length), [offsets, values, validity]);
  });
  const data = arrow.makeData({ type: new arrow.Struct(schema.fields), length, nullCount: 0, children });
  // The constructor merges the fields that share a name, so the true schema and children are put back.
  return Object.assign(new arrow.RecordBatch(new arrow.Schema([]), undefined), { schema, data });
}

function arrowValues(vector: Vector, { name, type }: NamedType): Uint8Array {
  switch (vector.layout) {
    case 'integer':
      if (type.kind === 'boolean') return packBits(resizeIntegers(vector, 1).values);
      return resizeIntegers(vector, INTEGER_WIDTHS[type.kind] ?? 8).values;
    case 'float':
      return bytesOf(type.kind === 'real' ? new Float32Array(floatsOf(vector)) : new Float64Array(floatsOf(vector)));
    case 'interval':
      return monthsDaysNanos(vector, name);
    default:
      return vector.layout === 'bytes' && type.kind === 'uuid' ? uuids(vector) : vector.values;
  }
}

function uuids(vector: VectorOf<'bytes'>): Uint8Array {
  const values = new Uint8Array((vector.offsets.length - 1) * UUID_BYTES);
  for (let row = 0; row < vector.offsets.length - 1; row++) {
    if (isValid(vector.validity, row)) values.set(entryOf(vector, row), row * UUID_BYTES);
  }
  return values;
}

function monthsDaysNanos({ values, validity }: VectorOf<'interval'>, name: string): Uint8Array {
  const result = new Uint8Array(values.length);
  const [from, to] = [viewOf(values), viewOf(result)];
  for (let at = 0; at < values.length; at += 16) {
    if (!isValid(validity, at / 16)) continue;
    const [days, months] = [from.getInt32(at + 8, true), from.getInt32(at + 12, true)];
    const micros = from.getBigInt64(at, true);
    // An infinite interval has all three fields at their limits, whatever the unit.
    const nanos = infinitySignOf({ months, days, micros }, INTERVAL) === 0 ? micros * 1000n : micros;
    if (BigInt.asIntN(64, nanos) !== nanos) {
      throw new QuoinError(
        'DATA',
        `Column "${name}" has an interval with more hours than Arrow holds. Cast it to TEXT.`,
      );
    }
    to.setInt32(at, months, true);
    to.setInt32(at + 4, days, true);
    to.setBigInt64(at + 8, nanos, true);
  }
  return result;
}
