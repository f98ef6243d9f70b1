import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { QuoinError } from '../core/errors.ts';
import type { InputFile } from './format.ts';
import { inputError, reasonOf } from './source-batch.ts';

/** The first chunk is small, so that a reader can learn about a file before it commits much work. */
const FIRST_CHUNK_BYTES = 2 ** 17;
const CHUNK_BYTES = 2 ** 21;

async function* storedChunks(file: InputFile): AsyncGenerator<Uint8Array> {
  for (let position = 0; ; ) {
    const chunk = await file.read(position, position === 0 ? FIRST_CHUNK_BYTES : CHUNK_BYTES);
    if (chunk.length === 0) return;
    position += chunk.length;
    yield chunk;
  }
}

/** A file's contents from start to end, unpacked as they are asked for if the file is gzipped. */
export async function* chunksOf(file: InputFile): AsyncGenerator<Uint8Array> {
  const [first, second] = await file.read(0, 2);
  if (first !== 0x1f || second !== 0x8b) return yield* storedChunks(file);
  const packed = Readable.from(storedChunks(file), { highWaterMark: 1 });
  try {
    // The loop sees any failure, since it destroys the last stream.
    yield* pipeline(packed, createGunzip({ chunkSize: 2 ** 19 }), () => {});
  } catch (error) {
    if (error instanceof QuoinError) throw error;
    throw inputError(`${file.name} is a damaged or incomplete gzip file: ${reasonOf(error)}.`, error);
  }
}
