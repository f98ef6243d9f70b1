// Batches as one run of bytes, for another process: the length of a header, the header as JSON, and then the vectors'
// buffers as they are, each at a multiple of 8. A dictionary that batches share is there once.

import { bufferOf, bytesOf, viewOf, wordsOf } from './read.ts';
import { withoutDictionary } from './slice.ts';
import type { ByteStrings, RowBatch, Vector } from './vector.ts';

type Span = readonly [start: number, length: number];

/** A vector, with its buffers as spans and its dictionary as a place in the header's list. */
interface VectorHeader {
  readonly form: object;
  readonly values: Span;
  readonly validity?: Span;
  readonly offsets?: Span;
  readonly dictionary?: number;
}

interface Header {
  readonly dictionaries: readonly { readonly offsets: Span; readonly values: Span }[];
  readonly batches: readonly { readonly rowCount: number; readonly columns: readonly VectorHeader[] }[];
}

const LENGTH_BYTES = 4;

const aligned = (length: number): number => 8 * Math.ceil(length / 8);

/** The result has a buffer of its own. */
export function packBatches(batches: readonly RowBatch[]): Uint8Array {
  const buffers: (readonly [start: number, bytes: Uint8Array])[] = [];
  let size = 0;
  const spanOf = (array: ArrayBufferView): Span => {
    const start = size;
    buffers.push([start, bytesOf(array)]);
    size += aligned(array.byteLength);
    return [start, array.byteLength];
  };
  const uses = rowsByDictionary(batches);
  const places = new Map<ByteStrings, number>();
  const describe = (given: Vector): VectorHeader => {
    // Fewer rows than entries are smaller spelled out.
    const isSparse =
      given.layout === 'dictionary' && (uses.get(given.dictionary) ?? 0) < given.dictionary.offsets.length;
    const vector = isSparse ? withoutDictionary(given) : given;
    const { values, validity, offsets, dictionary, ...form } = { offsets: undefined, dictionary: undefined, ...vector };
    if (dictionary && !places.has(dictionary)) places.set(dictionary, places.size);
    return {
      form,
      values: spanOf(values),
      validity: validity && spanOf(validity),
      offsets: offsets && spanOf(offsets),
      dictionary: dictionary && places.get(dictionary),
    };
  };
  const header: Header = {
    batches: batches.map(({ rowCount, columns }) => ({ rowCount, columns: columns.map(describe) })),
    dictionaries: [...places.keys()].map(({ offsets, values }) => ({
      offsets: spanOf(offsets),
      values: spanOf(values),
    })),
  };
  const text = Buffer.from(JSON.stringify(header));
  const first = aligned(LENGTH_BYTES + text.length);
  const packed = new Uint8Array(first + size);
  viewOf(packed).setUint32(0, text.length, true);
  packed.set(text, LENGTH_BYTES);
  for (const [start, bytes] of buffers) packed.set(bytes, first + start);
  return packed;
}

function rowsByDictionary(batches: readonly RowBatch[]): Map<ByteStrings, number> {
  const uses = new Map<ByteStrings, number>();
  for (const { rowCount, columns } of batches) {
    for (const vector of columns) {
      if (vector.layout === 'dictionary') uses.set(vector.dictionary, rowCount + (uses.get(vector.dictionary) ?? 0));
    }
  }
  return uses;
}

/** The vectors are views of `packed`, which must start at a multiple of 8. With `copies`, no two share a buffer. */
export function unpackBatches(packed: Uint8Array, copies = false): RowBatch[] {
  const length = viewOf(packed).getUint32(0, true);
  const header: Header = JSON.parse(bufferOf(packed).toString('utf8', LENGTH_BYTES, LENGTH_BYTES + length));
  const first = packed.byteOffset + aligned(LENGTH_BYTES + length);
  const read = ([start, size]: Span): Uint8Array => {
    const view = new Uint8Array(packed.buffer, first + start, size);
    return copies ? view.slice() : view;
  };
  const readDictionary = ({ offsets, values }: Header['dictionaries'][number]): ByteStrings => ({
    offsets: wordsOf(read(offsets)),
    values: read(values),
  });
  const shared = copies ? [] : header.dictionaries.map(readDictionary);
  const readVector = ({ form, values, validity, offsets, dictionary }: VectorHeader): Vector =>
    ({
      ...form,
      values: read(values),
      validity: validity && read(validity),
      ...(offsets && { offsets: wordsOf(read(offsets)) }),
      ...(dictionary !== undefined && {
        dictionary: shared[dictionary] ?? readDictionary(header.dictionaries[dictionary]),
      }),
    }) as Vector;
  return header.batches.map(({ rowCount, columns }) => ({ rowCount, columns: columns.map(readVector) }));
}
