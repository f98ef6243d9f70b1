import { crc32 } from 'node:zlib';
import type { CompressionCodec, Encoding } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import type { PageHeader } from 'hyparquet/src/types.js';
import { normalizeOnBench } from '../../core/json/normalize.ts';
import { sameType, typeName } from '../../core/types/sql-type.ts';
import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { type VectorOf, viewOf } from '../../core/vectors/read.ts';
import { concatVectors, rowBuffersOf, withoutDictionary } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import { declaredText } from '../declared-types.ts';
import { inputError, type TypedVector } from '../source-batch.ts';
import type { Decompress } from './codecs.ts';
import { decodeValues } from './encodings.ts';
import { lookUp } from './hybrid.ts';
import { countOf, type Levels, readLevels } from './levels.ts';
import { applyLogicalType, type LeafType } from './logical-types.ts';
import { plainStringsOn } from './plain-strings.ts';

/** One row group's pages of a column that has no children. */
export interface LeafChunk extends LeafType {
  readonly bytes: Uint8Array;
  readonly codec: CompressionCodec;
  /** How many levels it has: one for each value, NULL and empty list. */
  readonly levelCount: number;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

type OpenChunk = LeafChunk & { readonly decompress: Decompress };

export interface Leaf {
  /** The values that are not NULL. */
  readonly values: TypedVector;
  /** For each page. */
  readonly definitions: readonly Levels[];
  readonly repetitions: readonly Levels[];
}

/** The most of a page that stays on the workbench while its column is read. */
const RESIDENT_BYTES = 2 ** 26;

interface DataPage {
  readonly count: number;
  readonly encoding: Encoding;
  readonly definitions: Levels;
  readonly repetitions: Levels;
  readonly body: Uint8Array;
}

/**
 * The values may be views of the workbench. `claim` is told of each page's bytes before they are unpacked, and throws
 * if there is no room for them.
 */
export function readLeaf(bench: Workbench, chunk: OpenChunk, notes: Set<string>, claim: (bytes: number) => void): Leaf {
  const { bytes, element, maxDefinition } = chunk;
  const none = applyLogicalType(decodeValues(new Uint8Array(0), 0, 'PLAIN', element), chunk, notes);
  const typed = (physical: Vector): Vector => {
    const { type, vector } = applyLogicalType(physical, chunk, notes);
    if (!sameType(type, none.type)) throw inputError(`a value does not fit the declared ${typeName(none.type)}`);
    return vector;
  };
  const release = ({ buffer }: Uint8Array): void => {
    if (buffer !== bytes.buffer) freeBuffers([buffer as ArrayBuffer]);
  };
  /** Some writers put all of a chunk's strings in one page. Copying so much in and out would take longer than reading it. */
  const isWholeChunkOfStrings = ({ count, encoding, body }: DataPage): boolean =>
    count === chunk.levelCount &&
    encoding === 'PLAIN' &&
    element.type === 'BYTE_ARRAY' &&
    body.length <= RESIDENT_BYTES;
  const decodeInPlace = (body: Uint8Array, count: number): Vector => {
    const strings = plainStringsOn(bench, body, count);
    release(body);
    return none.type.kind === 'jsonb' ? jsonOn(bench, strings) : typed(strings);
  };
  const decode = (body: Uint8Array, count: number, encoding: Encoding): Vector => {
    const physical = decodeValues(body, count, encoding, element);
    release(body);
    const vector = typed(physical);
    if (vector.values.buffer !== physical.values.buffer) release(physical.values);
    return vector;
  };
  const reader = { view: viewOf(bytes), offset: 0 };
  const leaf = { definitions: [] as Levels[], repetitions: [] as Levels[] };
  const vectors: Vector[] = [];
  let dictionary = none.vector;
  for (let levelsLeft = chunk.levelCount; levelsLeft > 0; ) {
    const header = parquetHeader(reader);
    const packed = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    if (packed.length !== header.compressed_page_size) throw inputError('a page is cut short');
    reader.offset += packed.length;
    if (header.crc !== undefined && (crc32(packed) | 0) !== header.crc)
      throw inputError('a page does not match its checksum');
    const { num_values: count = 0 } =
      header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
    const size = header.uncompressed_page_size;
    const greatestCount = header.type === 'DICTIONARY_PAGE' ? 8 * size : levelsLeft;
    if (!(count >= 0 && count <= greatestCount && size >= 0)) throw inputError('a page is damaged');
    claim(size + 4 * count);
    if (header.type === 'DICTIONARY_PAGE') {
      dictionary = decode(unpack(packed, size, chunk), count, 'PLAIN');
      // Values of a fixed width are looked up on the workbench, so they stay there for all the pages.
      const { values } = dictionary;
      if (dictionary.layout !== 'bytes')
        dictionary = { ...dictionary, values: bench.bytes(bench.place(values), values.length) };
    } else if (header.type !== 'INDEX_PAGE') {
      const page =
        header.type === 'DATA_PAGE'
          ? firstVersionPage(packed, header, chunk)
          : secondVersionPage(packed, header, chunk);
      const valueCount = countOf(page.definitions, maxDefinition);
      if (valueCount > 0) {
        if (page.encoding.endsWith('DICTIONARY')) vectors.push(lookUp(dictionary, page.body, valueCount));
        else if (isWholeChunkOfStrings(page)) vectors.push(decodeInPlace(page.body, valueCount));
        else vectors.push(decode(page.body, valueCount, page.encoding));
      }
      leaf.definitions.push(page.definitions);
      leaf.repetitions.push(page.repetitions);
      levelsLeft -= page.count;
    }
  }
  const vector = vectors.length === 0 ? none.vector : joinPages(vectors);
  if (vectors.length > 1) freeBuffers(rowBuffersOf(vectors));
  return { ...leaf, values: { ...none, vector } };
}

function jsonOn(bench: Workbench, strings: VectorOf<'bytes'>): Vector {
  const { offsets: bounds, values: bytes } = declaredText(strings).vector as VectorOf<'bytes'>;
  const documents = normalizeOnBench(bench, { bytes, bounds, stride: 1, count: bounds.length - 1 });
  if ('error' in documents) throw documents.error;
  return { layout: 'bytes', ...documents };
}

function unpack(packed: Uint8Array, size: number, { decompress }: OpenChunk): Uint8Array {
  const page = size === 0 ? new Uint8Array(0) : decompress(packed, size);
  if (page.length !== size) throw inputError('a page is damaged');
  return page;
}

/** The whole page is compressed, and each kind of level follows its length. */
function firstVersionPage(packed: Uint8Array, header: PageHeader, chunk: OpenChunk): DataPage {
  if (!header.data_page_header) throw inputError('a page is damaged');
  const { num_values: count, encoding } = header.data_page_header;
  let body = unpack(packed, header.uncompressed_page_size, chunk);
  const [repetitions, definitions] = [chunk.maxRepetition, chunk.maxDefinition].map((greatest) => {
    const end = greatest === 0 ? 0 : 4 + viewOf(body).getUint32(0, true);
    const levels = readLevels(body.subarray(4, end), greatest, count);
    body = body.subarray(end);
    return levels;
  });
  return { count, encoding, definitions, repetitions, body };
}

/** The levels come first, uncompressed. */
function secondVersionPage(packed: Uint8Array, header: PageHeader, chunk: OpenChunk): DataPage {
  const page = header.data_page_header_v2;
  if (!page) throw inputError('a page is damaged');
  const { num_values: count, encoding, repetition_levels_byte_length: middle } = page;
  const end = middle + page.definition_levels_byte_length;
  const rest = packed.subarray(end);
  return {
    count,
    encoding,
    repetitions: readLevels(packed.subarray(0, middle), chunk.maxRepetition, count),
    definitions: readLevels(packed.subarray(middle, end), chunk.maxDefinition, count),
    body: page.is_compressed === false ? rest : unpack(rest, header.uncompressed_page_size - end, chunk),
  };
}

/** A writer stops using its dictionary once that grows too large. */
function joinPages(vectors: readonly Vector[]): Vector {
  const [first] = vectors;
  const shared = first.layout === 'dictionary' ? first.dictionary : undefined;
  if (vectors.every((vector) => vector.layout === 'dictionary' && vector.dictionary === shared))
    return concatVectors(vectors);
  return concatVectors(vectors.map((vector) => (vector.layout === 'dictionary' ? withoutDictionary(vector) : vector)));
}
