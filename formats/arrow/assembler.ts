import { AsyncByteQueue, RecordBatchFileWriter, RecordBatchStreamWriter } from 'apache-arrow';
import type { Assembler, SavedColumn } from '../writer.ts';
import type { ArrowArrays } from './arrays.ts';
import { arrowSchemaOf, recordBatchOf } from './export.ts';
import { QUOIN_SCHEMA_KEY } from './shape.ts';

const BLOCK_SIZE = { rows: 2 ** 16, bytes: 2 ** 22 } as const;

/** Hands on what apache-arrow's writer produces as it goes: its headers, and between them the buffers as they are. */
export function arrowAssembler(
  columns: readonly SavedColumn[],
  kind: 'file' | 'stream',
): Assembler<readonly ArrowArrays[]> {
  const schema = arrowSchemaOf(columns, new Map([[QUOIN_SCHEMA_KEY, '1']]));
  const parts: Uint8Array[] = [];
  const sink = new AsyncByteQueue();
  sink.write = (part): void => {
    parts.push(part as Uint8Array);
  };
  const writer = kind === 'stream' ? new RecordBatchStreamWriter() : new RecordBatchFileWriter();
  writer.reset(sink, schema);
  return {
    blockSize: BLOCK_SIZE,
    add(batches) {
      for (const batch of batches) writer.write(recordBatchOf(schema, batch));
      return parts.splice(0);
    },
    end() {
      writer.finish();
      return parts;
    },
  };
}
