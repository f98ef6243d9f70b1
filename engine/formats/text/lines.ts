import type { Value } from '../../../planner/types/value.ts';
import { valueAt } from '../../vectors/read.ts';
import type { RowBatch } from '../../vectors/vector.ts';
import type { NamedType } from '../source-batch.ts';

/** Each piece has about this many values, so that other work can run between pieces. */
const PIECE_VALUES = 8192;

/** The text of a batch's rows, in pieces. */
export function* linesOf(
  batch: RowBatch,
  columns: readonly NamedType[],
  lineOf: (values: Value[]) => string,
): Generator<Uint8Array> {
  const pieceRows = Math.ceil(PIECE_VALUES / Math.max(1, columns.length));
  for (let start = 0; start < batch.rowCount; start += pieceRows) {
    let text = '';
    for (let row = start; row < Math.min(start + pieceRows, batch.rowCount); row++) {
      text += lineOf(columns.map(({ type }, index) => valueAt(batch.columns[index], type, row)));
      if (text.length < 2 ** 24) continue;
      yield Buffer.from(text);
      text = '';
    }
    yield Buffer.from(text);
  }
}
