import { brotliDecompressSync } from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { type Codec, loadCodec, unpooled } from '../codecs/codecs.ts';
import { readHadoopBlocks, unpackLz4 } from '../codecs/lz4.ts';
import { inputError } from '../source-batch.ts';

// The compression codecs of Parquet's pages.

export type Decompress = Codec['decompress'];

export async function decompressorOf(codec: CompressionCodec): Promise<Decompress> {
  switch (codec) {
    case 'UNCOMPRESSED':
      return (page) => page;
    case 'SNAPPY':
      return (await loadCodec('snappy')).decompress;
    case 'GZIP':
      return (await loadCodec('gzip')).decompress;
    case 'ZSTD':
      return (await loadCodec('zstd')).decompress;
    case 'BROTLI':
      return (packed, limit) => unpooled(brotliDecompressSync(packed, { maxOutputLength: limit }));
    case 'LZ4_RAW':
      return (bytes, limit) => unpackLz4([{ bytes }], limit);
    case 'LZ4':
      // Writers disagreed on whether this name means Hadoop's wrapping.
      return (bytes, limit) => unpackLz4(readHadoopBlocks(bytes, limit) ?? [{ bytes }], limit);
    default:
      throw inputError('its compression is LZO or an unknown one, which cannot be read');
  }
}
