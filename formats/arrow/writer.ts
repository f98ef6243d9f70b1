import { buffersOf } from '../../core/vectors/slice.ts';
import type { RowBatch } from '../../core/vectors/vector.ts';
import type { Writer } from '../writer.ts';

export function arrowWriter(kind: 'file' | 'stream'): Writer<readonly RowBatch[]> {
  return {
    encode: ({ batches }) => ({ result: batches, transfer: buffersOf(batches.flatMap(({ columns }) => columns)) }),
    // A PP has no use for apache-arrow, which is slow to import.
    open: async (columns) => (await import('./assembler.ts')).arrowAssembler(columns, kind),
  };
}
