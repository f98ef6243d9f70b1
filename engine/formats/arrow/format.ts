import * as arrow from 'apache-arrow';
import { decompress as decompressZstd } from 'fzstd';
import lz4 from 'lz4js';
import { QuoinError } from '../../../planner/errors.ts';
import type { MemoryBudget } from '../../runtime/memory-budget.ts';
import { bufferOf } from '../../vectors/read.ts';
import { concatBytes } from '../../vectors/slice.ts';
import { chunksOf } from '../chunks.ts';
import { checkRoom, type Encoder, type Format, type InputFile, type ReadContext } from '../format.ts';
import { inputError, locatedError, type NamedType, type SourceBatch } from '../source-batch.ts';
import { ArrowBatchReader } from './batch-reader.ts';
import { arrowSchemaOf, recordBatchOf } from './export.ts';
import type { ArrowBatch } from './shape.ts';

const FILE_MAGIC = 'ARROW1';
/** Each compressed buffer follows its unpacked length. */
const LENGTH_PREFIX = 8;
/** The Arrow types that apache-arrow cannot read, as its error numbers them. */
const UNREADABLE_TYPE = /Unrecognized type.*\((22|25|26)\)/;

/** The codecs are global to the thread, so they learn here how much the batch being read may still unpack. */
const unpacking: { budget?: MemoryBudget; bytes: number } = { bytes: 0 };

function codec(unpack: (packed: Uint8Array, into: Uint8Array) => number): arrow.Codec {
  return {
    decode(packed) {
      const size = Number(new DataView(packed.buffer).getBigInt64(packed.byteOffset - LENGTH_PREFIX, true));
      if (size < 0) throw inputError('a compressed buffer is damaged');
      unpacking.bytes += size;
      if (unpacking.budget) checkRoom(unpacking.budget, unpacking.bytes);
      const bytes = new Uint8Array(size);
      if (size > 0 && unpack(packed, bytes) !== size) throw inputError('a compressed buffer is damaged');
      return bytes;
    },
  };
}

arrow.compressionRegistry.set(arrow.CompressionType.LZ4_FRAME, codec(lz4.decompressFrame));
arrow.compressionRegistry.set(
  arrow.CompressionType.ZSTD,
  codec((packed, into) => decompressZstd(packed, into).length),
);

/** The file format is read from its footer, through what apache-arrow takes for a file handle. */
async function openReader(file: InputFile): Promise<AsyncIterable<arrow.RecordBatch> | Iterable<arrow.RecordBatch>> {
  const magicAt = async (position: number): Promise<boolean> =>
    bufferOf(await file.read(position, FILE_MAGIC.length)).toString('latin1') === FILE_MAGIC;
  if (!(await magicAt(0))) return arrow.RecordBatchReader.from(chunksOf(file));
  const size = await file.size();
  if (size < 2 * FILE_MAGIC.length || !(await magicAt(size - FILE_MAGIC.length)))
    throw inputError('the file is cut short');
  const handle = {
    fd: 0,
    stat: async () => ({ size }),
    close: async () => {},
    async read(buffer: Uint8Array, offset: number, length: number, position: number) {
      const bytes = await file.read(position, length);
      if (bytes.length < length) throw inputError('the file is cut short');
      buffer.set(bytes, offset);
      return { buffer, bytesRead: length };
    },
  };
  return arrow.RecordBatchReader.from(handle as never) as Promise<arrow.AsyncRecordBatchFileReader>;
}

async function* batchesOf(file: InputFile, context: ReadContext): AsyncGenerator<SourceBatch> {
  const reader = new ArrowBatchReader((name) => context.wants(name));
  try {
    Object.assign(unpacking, { budget: context.budget, bytes: 0 });
    const batches = await openReader(file);
    let isEmpty = true;
    for await (const batch of batches) {
      isEmpty = false;
      unpacking.bytes = 0;
      yield* reader.read(batch as unknown as ArrowBatch);
    }
    if (isEmpty) throw inputError('this is not an Arrow file');
  } catch (error) {
    const isUnreadable = error instanceof Error && UNREADABLE_TYPE.test(error.message);
    throw locatedError(
      file.name,
      isUnreadable ? new QuoinError('UNSUPPORTED', 'list views and run-end encoding are not supported') : error,
    );
  }
}

/** Hands on the bytes that apache-arrow's writer produces as it goes. */
function arrowEncoder(columns: readonly NamedType[], isStream: boolean): Encoder {
  const schema = arrowSchemaOf(columns);
  const pieces: Uint8Array[] = [];
  const sink = new arrow.AsyncByteQueue();
  sink.write = (piece): void => {
    pieces.push(piece as Uint8Array);
  };
  const writer = isStream ? new arrow.RecordBatchStreamWriter() : new arrow.RecordBatchFileWriter();
  writer.reset(sink, schema);
  let isEmpty = true;
  return {
    write(batch) {
      isEmpty = false;
      writer.write(recordBatchOf(schema, columns, batch));
      return [concatBytes(pieces.splice(0))];
    },
    end() {
      if (isEmpty) writer.write(recordBatchOf(schema, columns));
      writer.finish();
      return pieces;
    },
  };
}

export const ARROW: Format = {
  async read(context) {
    for await (const file of context.files()) {
      for await (const batch of batchesOf(file, context)) await context.emit(batch);
    }
  },
  createEncoder: (columns, { extension }) => arrowEncoder(columns, extension === '.arrows'),
};
