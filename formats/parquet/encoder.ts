import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { formatValue } from '../../core/types/format-value.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { rowReader } from '../../core/vectors/row-reader.ts';
import { sliceVector } from '../../core/vectors/slice.ts';
import type { Encoder } from '../format.ts';
import { checkDistinctNames, type NamedType } from '../source-batch.ts';
import { INTERVAL_COLUMNS_KEY } from './plan.ts';

type SchemaElement = ConstructorParameters<typeof ParquetWriter>[0]['schema'][number];

/** The library encodes a row group's column in one go, so this bounds how long other work waits. */
const GROUP_ROWS = 2 ** 14;
/** These bound the memory that a row group takes as JS values. */
const GROUP_VALUES = 2 ** 20;
const GROUP_BYTES = 2 ** 25;
const PIECE_VALUES = 8192;

function elementOf(type: SqlType): Omit<SchemaElement, 'name'> {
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
    case 'decimal': {
      const { precision, scale } = type;
      const physical =
        precision <= 18 ? ({ type: 'INT64' } as const) : ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 } as const);
      return {
        ...physical,
        converted_type: 'DECIMAL',
        precision,
        scale,
        logical_type: { type: 'DECIMAL', precision, scale },
      };
    }
    case 'real':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'text':
    case 'interval':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
    case 'jsonb':
      // With the older annotation too, the library would take the text for a value and encode it again.
      return { type: 'BYTE_ARRAY', logical_type: { type: 'JSON' } };
    case 'bytea':
      return { type: 'BYTE_ARRAY' };
    case 'uuid':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE' };
    case 'time':
      return { type: 'INT64', logical_type: { type: 'TIME', ...micros } };
    case 'timestamp':
    case 'timestamptz':
      return { type: 'INT64', logical_type: { type: 'TIMESTAMP', ...micros } };
  }
}

function libraryValue(value: Value, type: SqlType): unknown {
  if (value === null) return null;
  if (type.kind === 'smallint' || type.kind === 'integer' || type.kind === 'date') return Number(value);
  if (type.kind === 'jsonb') return Buffer.from(value as string);
  return type.kind === 'interval' ? formatValue(value, type) : value;
}

export function parquetEncoder(columns: readonly NamedType[]): Encoder {
  checkDistinctNames(columns);
  const output = new ByteWriter();
  const intervals = columns.filter(({ type }) => type.kind === 'interval').map(({ name }) => name);
  const writer = new ParquetWriter({
    writer: output,
    schema: [
      { name: 'schema', num_children: columns.length },
      ...columns.map(({ name, type }) => ({ name, repetition_type: 'OPTIONAL' as const, ...elementOf(type) })),
    ],
    kvMetadata: intervals.length > 0 ? [{ key: INTERVAL_COLUMNS_KEY, value: JSON.stringify(intervals) }] : undefined,
    createdBy: 'quoin',
  });
  const group = columns.map(({ name }) => ({ name, data: [] as unknown[] }));
  const pieceRows = Math.ceil(PIECE_VALUES / Math.max(1, columns.length));
  let groupRows = 0;
  let groupBytes = 0;

  const takeOutput = (): Uint8Array => {
    const bytes = new Uint8Array(output.buffer.slice(0, output.index));
    output.index = 0;
    return bytes;
  };
  /** Each column is written as a row group of its own, so that other work can run in between, and those are joined. */
  function* writeGroup(): Generator<Uint8Array> {
    if (groupRows === 0) return;
    const { num_rows: rowsBefore, row_groups: groups } = writer;
    for (const column of group) {
      writer.write({ columnData: [column], rowGroupSize: groupRows });
      column.data = [];
      yield takeOutput();
    }
    const parts = groups.splice(groups.length - group.length);
    groups.push({
      columns: parts.flatMap((part) => part.columns),
      num_rows: BigInt(groupRows),
      total_byte_size: parts.reduce((sum, part) => sum + part.total_byte_size, 0n),
      total_compressed_size: parts.reduce((sum, part) => sum + (part.total_compressed_size ?? 0n), 0n),
    });
    writer.num_rows = rowsBefore + BigInt(groupRows);
    groupRows = 0;
    groupBytes = 0;
  }
  return {
    *write(batch) {
      const rowBytes = batch.columns.reduce((sum, { values }) => sum + values.length, 0) / batch.rowCount;
      const readers = columns.map(({ type }, index) =>
        rowReader(sliceVector(batch.columns[index], 0, batch.rowCount), type, (value) => libraryValue(value, type)),
      );
      for (let start = 0; start < batch.rowCount; start += pieceRows) {
        const end = Math.min(start + pieceRows, batch.rowCount);
        readers.forEach((read, index) => {
          for (let row = start; row < end; row++) group[index].data.push(read(row));
        });
        groupRows += end - start;
        groupBytes += (end - start) * rowBytes;
        const isFull = groupRows >= GROUP_ROWS || groupRows * columns.length >= GROUP_VALUES;
        if (isFull || groupBytes >= GROUP_BYTES) yield* writeGroup();
        yield takeOutput();
      }
    },
    *end() {
      yield* writeGroup();
      writer.finish();
      yield takeOutput();
    },
  };
}
