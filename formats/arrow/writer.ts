import { ownBuffersOf, type Writer } from '../writer.ts';
import { type ArrowArrays, arraysOf, arrowHolds } from './arrays.ts';

/** A piece is the contents of some record batches. */
export function arrowWriter(kind: 'file' | 'stream'): Writer<readonly ArrowArrays[]> {
  return {
    holds: arrowHolds,
    encode({ columns, batches }) {
      const result = batches.map((batch) => arraysOf(columns, batch));
      const views = result
        .flatMap(({ arrays }) => arrays)
        .flatMap((array) => [array.values, array.offsets, array.validity]);
      return { result, transfer: ownBuffersOf(views.filter((view) => view !== undefined)) };
    },
    // A PP has no use for apache-arrow, which is slow to import.
    open: async (columns) => (await import('./assembler.ts')).arrowAssembler(columns, kind),
  };
}
