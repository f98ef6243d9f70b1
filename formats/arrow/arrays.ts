import { infinitySignOf } from '../../core/types/infinity.ts';
import { INTERVAL, type SqlType } from '../../core/types/sql-type.ts';
import { countNulls, packBits } from '../../core/vectors/bitmap.ts';
import { resizeIntegers } from '../../core/vectors/integers.ts';
import { listsOf } from '../../core/vectors/lists.ts';
import { bytesOf, entryOf, floatsOf, isValid, type VectorOf, viewOf } from '../../core/vectors/read.ts';
import { sliceVector, withoutDictionary } from '../../core/vectors/slice.ts';
import type { IntegerWidth, RowBatch, Vector } from '../../core/vectors/vector.ts';
import { holdsItems, isWithinDay, itemColumnOf, writtenType, writtenVector } from '../remembered-types.ts';
import type { SavedColumn } from '../writer.ts';

/* Lays rows out as Arrow does. It does without apache-arrow, which is too slow to import on each PP. */

export interface ArrowArray {
  readonly nullCount: number;
  readonly validity?: Uint8Array;
  readonly offsets?: Int32Array;
  readonly values: Uint8Array;
  /** Of a list, whose `offsets` count these and which has no `values`. */
  readonly items?: ArrowArray;
}

/** The contents of a record batch. */
export interface ArrowArrays {
  readonly rowCount: number;
  readonly arrays: readonly ArrowArray[];
}

export const UUID_BYTES = 16;
const INTERVAL_BYTES = 16;
const INTEGER_WIDTHS: Partial<Record<SqlType['kind'], IntegerWidth>> = {
  smallint: 2,
  integer: 4,
  date: 4,
  decimal: 16,
};

/** Arrow's day ends before 24:00, and its intervals count nanoseconds, of which 64 bits hold 292 years. */
export function arrowHolds(vector: Vector, type: SqlType): boolean {
  if (type.kind === 'array') return holdsItems(vector, type.item, arrowHolds);
  if (type.kind === 'time') return isWithinDay(vector);
  if (vector.layout !== 'interval') return true;
  const view = viewOf(vector.values);
  for (let at = 0; at < vector.values.length; at += INTERVAL_BYTES) {
    const nanos = nanosAt(view, at);
    if (BigInt.asIntN(64, nanos) !== nanos && isValid(vector.validity, at / INTERVAL_BYTES)) return false;
  }
  return true;
}

/** The arrays may share the batch's buffers. */
export function arraysOf(columns: readonly SavedColumn[], { rowCount, columns: vectors }: RowBatch): ArrowArrays {
  const arrays = columns.map((column, index) => laidOut(sliceVector(vectors[index], 0, rowCount), rowCount, column));
  return { rowCount, arrays };
}

function laidOut(rows: Vector, rowCount: number, column: SavedColumn): ArrowArray {
  const { validity } = rows;
  const nullCount = countNulls(validity, rowCount);
  if (column.type.kind === 'array') {
    const { offsets, items } = listsOf(rows, rowCount, column.type.item);
    return {
      nullCount,
      validity,
      offsets,
      values: new Uint8Array(0),
      items: laidOut(items, offsets[rowCount], itemColumnOf(column)),
    };
  }
  const type = writtenType(column);
  const written = writtenVector(rows, column);
  const vector = written.layout === 'dictionary' ? withoutDictionary(written) : written;
  const offsets = vector.layout === 'bytes' && type.kind !== 'uuid' ? vector.offsets : undefined;
  return { nullCount, validity: vector.validity, offsets, values: valuesOf(vector, type) };
}

function valuesOf(vector: Vector, type: SqlType): Uint8Array {
  switch (vector.layout) {
    case 'integer':
      if (type.kind === 'boolean') return packBits(resizeIntegers(vector, 1).values);
      return resizeIntegers(vector, INTEGER_WIDTHS[type.kind] ?? 8).values;
    case 'float':
      return bytesOf(type.kind === 'real' ? new Float32Array(floatsOf(vector)) : new Float64Array(floatsOf(vector)));
    case 'interval':
      return monthsDaysNanos(vector);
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

/** An infinite interval has all three fields at their limits, whatever the unit. */
function nanosAt(view: DataView, at: number): bigint {
  const micros = view.getBigInt64(at, true);
  const interval = { months: view.getInt32(at + 12, true), days: view.getInt32(at + 8, true), micros };
  return infinitySignOf(interval, INTERVAL) === 0 ? micros * 1000n : micros;
}

function monthsDaysNanos({ values, validity }: VectorOf<'interval'>): Uint8Array {
  const result = new Uint8Array(values.length);
  const [from, to] = [viewOf(values), viewOf(result)];
  for (let at = 0; at < values.length; at += INTERVAL_BYTES) {
    if (!isValid(validity, at / INTERVAL_BYTES)) continue;
    to.setInt32(at, from.getInt32(at + 12, true), true);
    to.setInt32(at + 4, from.getInt32(at + 8, true), true);
    to.setBigInt64(at + 8, nanosAt(from, at), true);
  }
  return result;
}
