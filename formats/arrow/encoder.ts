import { AsyncByteQueue, RecordBatchFileWriter, RecordBatchStreamWriter } from 'apache-arrow';
import { concatBytes } from '../../core/vectors/slice.ts';
import type { Encoder } from '../format.ts';
import type { NamedType } from '../source-batch.ts';
import { arrowSchemaOf, recordBatchOf } from './export.ts';

/** Hands on the bytes that apache-arrow's writer produces as it goes. */
export function arrowEncoder(columns: readonly NamedType[], isStream: boolean): Encoder {
  const schema = arrowSchemaOf(columns);
  const pieces: Uint8Array[] = [];
  const sink = new AsyncByteQueue();
  sink.write = (piece): void => {
    pieces.push(piece as Uint8Array);
  };
  const writer = isStream ? new RecordBatchStreamWriter() : new RecordBatchFileWriter();
  writer.reset(sink, schema);
  return {
    write(batch) {
      writer.write(recordBatchOf(schema, columns, batch));
      return [concatBytes(pieces.splice(0))];
    },
    end() {
      writer.finish();
      return pieces;
    },
  };
}
