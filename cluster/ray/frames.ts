// Messages on a socket, as python/frames.py reads them: a length, a JSON header that lists sizes, and those buffers.
import type { Socket } from 'node:net';

const LENGTH_BYTES = 4;
/** The system refuses a single write of 2 GB. */
const MAX_WRITE_BYTES = 2 ** 30;

/** Copies no buffer, so none may change until it is sent. */
export function writeFrame(socket: Socket, header: object, buffers: readonly Uint8Array[] = []): void {
  const text = JSON.stringify({ ...header, sizes: buffers.map((buffer) => buffer.length) });
  const start = Buffer.from(' '.repeat(LENGTH_BYTES) + text);
  start.writeUInt32LE(start.length - LENGTH_BYTES);
  socket.cork();
  socket.write(start);
  for (const buffer of buffers) {
    for (let at = 0; at < buffer.length; at += MAX_WRITE_BYTES) socket.write(buffer.subarray(at, at + MAX_WRITE_BYTES));
  }
  socket.uncork();
}

/** Gives each of a frame's buffers an `ArrayBuffer` of its own, which a socket can read straight into. */
export class FrameReader<Header> {
  /** Where the next bytes belong. */
  space: Uint8Array;
  private readonly parts: Generator<Uint8Array, never>;

  constructor(onFrame: (header: Header, buffers: Uint8Array[]) => void) {
    this.parts = partsOfFrames(onFrame);
    this.space = this.parts.next().value;
  }

  /** Notes that so many bytes were put at the start of `space`. */
  filled(count: number): void {
    this.space = this.space.subarray(count);
    while (this.space.length === 0) this.space = this.parts.next().value;
  }

  /** For a socket that reads into buffers of its own. */
  copy(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; ) {
      const piece = chunk.subarray(at, at + this.space.length);
      this.space.set(piece);
      at += piece.length;
      this.filled(piece.length);
    }
  }
}

/** Yields each part empty, and goes on when it has been filled. */
function* partsOfFrames<Header>(
  onFrame: (header: Header, buffers: Uint8Array[]) => void,
): Generator<Uint8Array, never> {
  const length = Buffer.alloc(LENGTH_BYTES);
  for (;;) {
    yield length;
    const text = Buffer.allocUnsafe(length.readUInt32LE());
    yield text;
    const header: Header & { readonly sizes: readonly number[] } = JSON.parse(text.toString());
    const buffers = header.sizes.map((size) => new Uint8Array(size));
    yield* buffers;
    onFrame(header, buffers);
  }
}
