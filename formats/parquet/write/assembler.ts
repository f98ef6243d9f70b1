import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { QuoinError } from '../../../core/errors.ts';
import { REMEMBERED_TYPES_KEY, rememberedNameOf } from '../../remembered-types.ts';
import { checkDistinctNames } from '../../source-batch.ts';
import type { Assembler, ParquetSettings, SavedColumn } from '../../writer.ts';
import type { EncodedChunk } from './chunk.ts';
import type { ColumnChunk, CompressionCodec, ParquetType, RowGroup, SchemaElement } from './metadata-types.ts';
import { parquetColumn, pathOf } from './schema.ts';

const MAGIC = 'PAR1';
const CODECS: Readonly<Record<ParquetSettings['compression'], CompressionCodec>> = {
  snappy: 'SNAPPY',
  zstd: 'ZSTD',
  gzip: 'GZIP',
  none: 'UNCOMPRESSED',
};

/** A row group is held in memory until it is whole, so it also ends at a size. */
const USUAL_GROUP = { rows: 2 ** 17, bytes: 2 ** 25 } as const;
const CHOSEN_GROUP_BYTES = 2 ** 29;

/** Notes where each column chunk lies, and ends the file with the footer that lists them. */
export class ParquetAssembler implements Assembler<readonly EncodedChunk[]> {
  readonly splitsColumns = true;
  readonly blockSize: Assembler['blockSize'];
  private readonly columns: readonly SavedColumn[];
  private readonly paths: readonly (readonly SchemaElement[])[];
  private readonly codec: CompressionCodec;
  private readonly groups: RowGroup[] = [];
  private readonly unwritten = [new TextEncoder().encode(MAGIC)];
  private chunks: ColumnChunk[] = [];
  private position = BigInt(MAGIC.length);

  constructor(columns: readonly SavedColumn[], { compression, rowGroupRows }: ParquetSettings) {
    checkDistinctNames(columns);
    if (columns.length === 0) throw new QuoinError('INPUT', 'A Parquet file needs at least one column.');
    this.columns = columns.map(parquetColumn);
    this.paths = this.columns.map(pathOf);
    this.codec = CODECS[compression];
    this.blockSize = rowGroupRows ? { rows: rowGroupRows, bytes: CHOSEN_GROUP_BYTES } : USUAL_GROUP;
  }

  add(chunks: readonly EncodedChunk[]): Uint8Array[] {
    for (const chunk of chunks) this.note(chunk);
    return [...this.unwritten.splice(0), ...chunks.flatMap(({ parts }) => parts)];
  }

  end(): Uint8Array[] {
    const remembered = this.columns.flatMap((column) => {
      const typeName = rememberedNameOf(column);
      return typeName ? [[column.name, typeName]] : [];
    });
    const types = { key: REMEMBERED_TYPES_KEY, value: JSON.stringify(Object.fromEntries(remembered)) };
    const footer = new ByteWriter();
    writeMetadata(footer, {
      version: 1,
      schema: [{ name: 'schema', num_children: this.paths.length }, ...this.paths.flat()],
      num_rows: this.groups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.groups,
      key_value_metadata: remembered.length > 0 ? [types] : undefined,
      created_by: 'quoin',
      metadata_length: 0,
    });
    footer.appendBytes(Buffer.from(MAGIC));
    return [...this.unwritten, new Uint8Array(footer.getBuffer())];
  }

  private note({ parts, rowCount, valueCount, unpackedBytes, dictionaryBytes, statistics }: EncodedChunk): void {
    const path = this.paths[this.chunks.length];
    const size = BigInt(parts.reduce((sum, { length }) => sum + length, 0));
    this.chunks.push({
      file_offset: 0n,
      meta_data: {
        type: path[path.length - 1].type as ParquetType,
        encodings: dictionaryBytes > 0 ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
        path_in_schema: path.map(({ name }) => name),
        codec: this.codec,
        num_values: BigInt(valueCount),
        total_uncompressed_size: BigInt(unpackedBytes),
        total_compressed_size: size,
        data_page_offset: this.position + BigInt(dictionaryBytes),
        dictionary_page_offset: dictionaryBytes > 0 ? this.position : undefined,
        statistics,
      },
    });
    this.position += size;
    if (this.chunks.length < this.paths.length) return;
    const totalBytes = this.chunks.reduce((sum, { meta_data }) => sum + (meta_data?.total_uncompressed_size ?? 0n), 0n);
    this.groups.push({ columns: this.chunks, num_rows: BigInt(rowCount), total_byte_size: totalBytes });
    this.chunks = [];
  }
}
