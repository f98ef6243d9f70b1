import { nullVector } from '../../../core/vectors/build.ts';
import { loadCodec } from '../../codecs/codecs.ts';
import { isWithinDay, writtenVector } from '../../remembered-types.ts';
import { ownBuffersOf, type Writer } from '../../writer.ts';
import { type EncodedChunk, encodeChunk } from './chunk.ts';
import type { ChunkVector } from './dictionary.ts';
import { elementOf, parquetColumn } from './schema.ts';

/** A block is a row group, and a piece is the chunks of some of its columns. */
export const PARQUET_WRITER: Writer<readonly EncodedChunk[]> = {
  holds: (vector, type) => type.kind !== 'time' || isWithinDay(vector),

  async encode({ columns, batches }, { parquet: { compression } }) {
    if (batches.length === 0) return { result: [] };
    const codec = compression === 'none' ? undefined : await loadCodec(compression);
    const result = columns.map(parquetColumn).map((column, index) => {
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
