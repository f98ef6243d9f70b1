import * as arrow from 'apache-arrow';
import type { SqlType } from '../../core/types/sql-type.ts';
import { columnarType } from '../numeric-export.ts';
import { REMEMBERED_TYPES_KEY, rememberedNameOf, writtenType } from '../remembered-types.ts';
import type { SavedColumn } from '../writer.ts';
import type { ArrowArray } from './arrays.ts';
import { type ArrowArrays, UUID_BYTES } from './arrays.ts';
import { EXTENSION_KEY } from './shape.ts';

const EXTENSIONS: Partial<Record<SqlType['kind'], string>> = { uuid: 'arrow.uuid', jsonb: 'arrow.json' };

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
    case 'record':
    case 'json':
    case 'jsonpath':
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
    case 'array':
      return new arrow.List(new arrow.Field('item', arrowTypeOf(type.item), true, notesOn(type.item)));
  }
}

function notesOn({ kind }: SqlType): Map<string, string> {
  const extension = EXTENSIONS[kind];
  return new Map(extension ? [[EXTENSION_KEY, extension]] : []);
}

export function arrowSchemaOf(columns: readonly SavedColumn[], metadata?: Map<string, string>): arrow.Schema {
  const fields = columns.map((column) => {
    const type = writtenType(column);
    const [notes, remembered] = [notesOn(type), rememberedNameOf(column)];
    if (remembered) notes.set(REMEMBERED_TYPES_KEY, remembered);
    return new arrow.Field(column.name, arrowTypeOf(type), !column.notNull, notes);
  });
  return new arrow.Schema(fields, metadata);
}

function dataOf(type: arrow.DataType, length: number, array: ArrowArray): arrow.Data {
  const { nullCount, offsets, values, validity = new Uint8Array(0), items } = array;
  if (arrow.DataType.isNull(type)) return new arrow.Data(type, 0, length, length);
  if (items && offsets) {
    const child = dataOf(type.children[0].type, offsets[length], items);
    return new arrow.Data(type, 0, length, nullCount, [offsets, undefined, validity], [child]);
  }
  const { ArrayType } = type;
  const typed = new ArrayType(values.buffer, values.byteOffset, values.length / ArrayType.BYTES_PER_ELEMENT);
  return new arrow.Data(type, 0, length, nullCount, [offsets, typed, validity]);
}

/** Wraps the arrays, and copies nothing. */
export function recordBatchOf(schema: arrow.Schema, { rowCount: length, arrays }: ArrowArrays): arrow.RecordBatch {
  const children = arrays.map((array, index) => dataOf(schema.fields[index].type, length, array));
  const data = arrow.makeData({ type: new arrow.Struct(schema.fields), length, nullCount: 0, children });
  // The constructor merges the fields that share a name, so the true schema and children are put back.
  return Object.assign(new arrow.RecordBatch(new arrow.Schema([]), undefined), { schema, data });
}
