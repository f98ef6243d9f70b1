import { RecordBatchStreamWriter, Table } from 'apache-arrow';
import type { RowBatch } from '../core/vectors/vector.ts';
import { arrowSchemaOf, recordBatchOf } from '../formats/arrow/export.ts';
import type { NamedType } from '../formats/source-batch.ts';

/* apache-arrow is slow to import, so import this module only when a caller asks for Arrow. */

export function toArrowTable(columns: readonly NamedType[], batches: readonly RowBatch[]): Table {
  const schema = arrowSchemaOf(columns);
  const filled = batches.length > 0 ? batches : [undefined];
  return new Table(
    schema,
    filled.map((batch) => recordBatchOf(schema, columns, batch)),
  );
}

/** The rows in Arrow's IPC stream format. */
export function toIpcBytes(columns: readonly NamedType[], batches: readonly RowBatch[]): Uint8Array {
  return RecordBatchStreamWriter.writeAll(toArrowTable(columns, batches)).toUint8Array(true);
}
