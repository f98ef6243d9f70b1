import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { concatBytes } from '../../core/vectors/slice.ts';
import { LOAD_LIMITS } from '../source-batch.ts';
import { TextFault } from './cells.ts';

/** What a look at the start of a file found. */
export interface Opening<Layout> {
  /** Plain data that tells a PP how to split blocks into cells. */
  readonly layout: Layout;
  /** Where the first record starts. */
  readonly start: number;
  /** Where the last whole record ends in bytes that start with one, or 0. */
  endOfRecords(bytes: Uint8Array): number;
}

export interface TextBlock<Layout> {
  /** No other block shares its buffer. */
  readonly bytes: Uint8Array;
  readonly layout: Layout;
  /** Of its first byte in the file's text. */
  readonly position: number;
  readonly isFirst: boolean;
  readonly isLast: boolean;
}

const HEAD_BYTES = 2 ** 16;
const BLOCK_BYTES = 2 ** 20;

/** Any other chunk may share its buffer with those still to come, as gunzip's do. */
const fillsItsBuffer = ({ length, buffer }: Uint8Array): boolean => length === buffer.byteLength;

/**
 * Cuts text into blocks of whole records, and frees its chunks. The last block may be empty. `open` sees the start of
 * the text, and gives undefined if it needs to see more.
 */
export async function* blocksOf<Layout>(
  chunks: AsyncIterable<Uint8Array>,
  open: (head: Uint8Array, isWhole: boolean) => Opening<Layout> | undefined,
): AsyncGenerator<TextBlock<Layout>> {
  let opening: Opening<Layout> | undefined;
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  let wantedBytes = HEAD_BYTES;
  let position = 0;
  let isFirst = true;

  function* cut(isLast: boolean): Generator<TextBlock<Layout>> {
    let bytes = concatBytes(held);
    freeBuffers(held.filter(fillsItsBuffer).map(({ buffer }) => buffer as ArrayBuffer));
    if (!opening) {
      opening = open(bytes, isLast);
      position = opening?.start ?? 0;
      bytes = bytes.subarray(position);
    }
    const end = isLast ? bytes.length : (opening?.endOfRecords(bytes) ?? 0);
    held = [end > 0 || isLast ? bytes.slice(end) : bytes];
    heldBytes = bytes.length - end;
    if (heldBytes > LOAD_LIMITS.fieldBytes) {
      const reason = `a record may take at most ${LOAD_LIMITS.fieldBytes / 2 ** 20} MiB. Is a quote left open?`;
      throw new TextFault(position + end, reason, 'LIMIT');
    }
    // A long record is scanned again from its start each time, so wait until it has doubled.
    wantedBytes = Math.min(Math.max(BLOCK_BYTES, 2 * heldBytes), LOAD_LIMITS.fieldBytes + 1);
    if (!opening || (end === 0 && !isLast)) return;
    yield { bytes: bytes.subarray(0, end), layout: opening.layout, position, isFirst, isLast };
    position += end;
    isFirst = false;
  }

  for await (const chunk of chunks) {
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes >= wantedBytes) yield* cut(false);
  }
  yield* cut(true);
}
