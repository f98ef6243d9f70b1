import { RecordBatchStreamWriter, Table } from 'apache-arrow';
import { withDocumentsAsText } from '../core/json/vector.ts';
import { nullVector } from '../core/vectors/build.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import { arraysOf, arrowHolds } from '../formats/arrow/arrays.ts';
import { arrowSchemaOf, recordBatchOf } from '../formats/arrow/export.ts';
import type { NamedType } from '../formats/source-batch.ts';

/* apache-arrow is slow to import, so import this module only when a caller asks for Arrow. */

export function toArrowTable(columns: readonly NamedType[], batches: readonly RowBatch[]): Table {
  const saved = columns.map((column, index) => ({
    ...column,
    asText: batches.some((batch) => !arrowHolds(batch.columns[index], column.type)),
  }));
  const schema = arrowSchemaOf(saved);
  const filled =
    batches.length > 0 ? batches : [{ rowCount: 0, columns: columns.map(({ type }) => nullVector(0, type)) }];
  // The table gets buffers of its own, since the caller may change them or hand them over.
  return new Table(
    schema,
    filled.map((batch) => recordBatchOf(schema, structuredClone(arraysOf(saved, withDocumentsAsText(batch, columns))))),
  );
}

/** The rows in Arrow's IPC stream format. */
export function toIpcBytes(columns: readonly NamedType[], batches: readonly RowBatch[]): Uint8Array {
  return RecordBatchStreamWriter.writeAll(toArrowTable(columns, batches)).toUint8Array(true);
}
