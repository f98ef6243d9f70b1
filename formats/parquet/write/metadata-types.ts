import type { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';

/* Parquet's metadata, as the library that writes it takes it. That has its own copy of hyparquet, whose types differ. */

type FileMetaData = Parameters<typeof writeMetadata>[1];
type ColumnMetaData = NonNullable<ColumnChunk['meta_data']>;

export type PageHeader = Parameters<typeof writePageHeader>[1];
export type SchemaElement = FileMetaData['schema'][number];
export type RowGroup = FileMetaData['row_groups'][number];
export type ColumnChunk = RowGroup['columns'][number];
export type ParquetType = ColumnMetaData['type'];
export type Encoding = ColumnMetaData['encodings'][number];
export type CompressionCodec = ColumnMetaData['codec'];
export type Statistics = NonNullable<ColumnMetaData['statistics']>;
