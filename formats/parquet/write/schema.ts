import type { SqlType } from '../../../core/types/sql-type.ts';
import { columnarType } from '../../numeric-export.ts';
import { itemColumnOf, writtenType } from '../../remembered-types.ts';
import type { SavedColumn } from '../../writer.ts';
import type { SchemaElement } from './metadata-types.ts';

type Annotated = Omit<SchemaElement, 'name'>;

const SIXTEEN_BYTES = { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 } as const;

/** Parquet's own INTERVAL has neither a sign nor microseconds. */
export function parquetColumn(column: SavedColumn): SavedColumn {
  return itemColumnOf(column).type.kind === 'interval' ? { ...column, asText: true } : column;
}

/** The element that has the column's values: for arrays, their items. */
export function elementOf(column: SavedColumn): SchemaElement {
  const { name, notNull, type } = column;
  if (type.kind === 'array') return elementOf({ ...itemColumnOf(column), name: 'element' });
  return { name, repetition_type: notNull ? 'REQUIRED' : 'OPTIONAL', ...annotatedType(writtenType(column)) };
}

/** The elements that lead to a column's values. */
export function pathOf(column: SavedColumn): SchemaElement[] {
  if (column.type.kind !== 'array') return [elementOf(column)];
  const list = { converted_type: 'LIST', logical_type: { type: 'LIST' } } as const;
  return [
    { name: column.name, repetition_type: 'OPTIONAL', num_children: 1, ...list },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    elementOf(column),
  ];
}

/** Each type has the older annotation too where there is one, since some readers look only at that. */
function annotatedType(type: SqlType): Annotated {
  const micros = { unit: 'MICROS', isAdjustedToUTC: type.kind === 'timestamptz' } as const;
  switch (type.kind) {
    case 'null':
      return { type: 'INT32', logical_type: { type: 'NULL' } };
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'smallint':
      return { type: 'INT32', converted_type: 'INT_16' };
    case 'integer':
      return { type: 'INT32' };
    case 'bigint':
      return { type: 'INT64' };
    case 'array':
      return annotatedType(type.item);
    case 'numeric':
      return annotatedType(columnarType(type));
    case 'decimal': {
      const { precision, scale } = type;
      const physical: Annotated = precision > 18 ? SIXTEEN_BYTES : { type: precision > 9 ? 'INT64' : 'INT32' };
      const logical = { type: 'DECIMAL', precision, scale } as const;
      return { ...physical, converted_type: 'DECIMAL', precision, scale, logical_type: logical };
    }
    case 'real':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'text':
    case 'interval':
    case 'record':
    case 'json':
    case 'jsonpath':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
    case 'jsonb':
      return { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } };
    case 'bytea':
      return { type: 'BYTE_ARRAY' };
    case 'uuid':
      return { ...SIXTEEN_BYTES, logical_type: { type: 'UUID' } };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'time':
      return { type: 'INT64', logical_type: { type: 'TIME', ...micros } };
    case 'timestamp':
      return { type: 'INT64', logical_type: { type: 'TIMESTAMP', ...micros } };
    case 'timestamptz':
      return { type: 'INT64', converted_type: 'TIMESTAMP_MICROS', logical_type: { type: 'TIMESTAMP', ...micros } };
  }
}
