import type { SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { rowReader } from '../../core/vectors/row-reader.ts';
import { sliceVector } from '../../core/vectors/slice.ts';
import type { RowBatch } from '../../core/vectors/vector.ts';
import type { NamedType } from '../source-batch.ts';

/** Each piece has about this many values, so that other work can run between pieces. */
const PIECE_VALUES = 8192;
const PIECE_CHARACTERS = 2 ** 24;

/** The text of a batch's rows, in pieces. */
export function* linesOf(
  { rowCount, columns: vectors }: RowBatch,
  columns: readonly NamedType[],
  fieldOf: (value: Value, type: SqlType, index: number) => string,
  lineOf: (fields: string[]) => string,
): Generator<Uint8Array> {
  const readers = columns.map(({ type }, index) =>
    rowReader(sliceVector(vectors[index], 0, rowCount), type, (value) => fieldOf(value, type, index)),
  );
  const pieceRows = Math.ceil(PIECE_VALUES / Math.max(1, columns.length));
  for (let row = 0; row < rowCount; ) {
    let text = '';
    for (const end = Math.min(row + pieceRows, rowCount); row < end && text.length < PIECE_CHARACTERS; row++) {
      text += lineOf(readers.map((read) => read(row)));
    }
    yield Buffer.from(text);
  }
}
