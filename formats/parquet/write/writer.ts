import type { SqlType } from '../../../core/types/sql-type.ts';
import { nullVector } from '../../../core/vectors/build.ts';
import { listsOf } from '../../../core/vectors/lists.ts';
import type { Vector } from '../../../core/vectors/vector.ts';
import { loadCodec } from '../../codecs/codecs.ts';
import { holdsItems, isWithinDay, itemColumnOf, writtenVector } from '../../remembered-types.ts';
import { ownBuffersOf, type Writer } from '../../writer.ts';
import { type EncodedChunk, encodeChunk } from './chunk.ts';
import type { ChunkVector } from './dictionary.ts';
import { elementOf, parquetColumn } from './schema.ts';

function holds(vector: Vector, type: SqlType): boolean {
  return type.kind === 'array' ? holdsItems(vector, type.item, holds) : type.kind !== 'time' || isWithinDay(vector);
}

/** A block is a row group, and a piece is the chunks of some of its columns. */
export const PARQUET_WRITER: Writer<readonly EncodedChunk[]> = {
  holds,

  async encode({ columns, batches }, { parquet: { compression } }) {
    if (batches.length === 0) return { result: [] };
    const codec = compression === 'none' ? undefined : await loadCodec(compression);
    const result = columns.map(parquetColumn).map((column, index) => {
      if (column.type.kind === 'array') {
        const lists = batches.map(({ rowCount, columns }) =>
          listsOf(columns[index], rowCount, itemColumnOf(column).type),
        );
        const items = lists.map((list) => writtenVector(list.items, itemColumnOf(column)));
        return encodeChunk(items as ChunkVector[], elementOf(column), codec, lists);
      }
      const vectors = batches.map(({ rowCount, columns }) =>
        column.type.kind === 'null' ? nullVector(rowCount, column.type) : writtenVector(columns[index], column),
      );
      return encodeChunk(vectors as ChunkVector[], elementOf(column), codec);
    });
    return { result, transfer: ownBuffersOf(result.flatMap(({ parts }) => parts)) };
  },

  // A PP has no use for the part of the library that writes the footer.
  open: async (columns, { parquet }) => new (await import('./assembler.ts')).ParquetAssembler(columns, parquet),
};
