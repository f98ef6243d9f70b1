import type { ColumnDefinition } from '../core/columns.ts';
import { required } from '../core/errors.ts';
import { type Alignment, alignmentOfNumber, alignmentUnion, hasOneScale } from '../core/types/alignment.ts';
import { isBytes, isFloat } from '../core/types/sql-type.ts';
import { type Range, rangeOfType, rangeUnion } from '../core/types/value.ts';
import { countNulls } from '../core/vectors/bitmap.ts';
import { nullVector, widthOf } from '../core/vectors/build.ts';
import { floatRangeUnion } from '../core/vectors/float-range.ts';
import { rangeOfIntegers, resizeIntegers } from '../core/vectors/integers.ts';
import { longestStringOf } from '../core/vectors/longest-string.ts';
import {
  alignmentOfVector,
  narrowestForm,
  packNumerics,
  samePacking,
  unpackNumerics,
} from '../core/vectors/numerics.ts';
import { bytesOf, codesOf, floatsOf, type VectorOf } from '../core/vectors/read.ts';
import { needsSketch, Sketch } from '../core/vectors/sketch.ts';
import { rowCountOf, withoutDictionary } from '../core/vectors/slice.ts';
import type { Survey } from '../core/vectors/survey.ts';
import { KEPT_ROWS, type SurveyedVector, surveyVector } from '../core/vectors/survey.ts';
import type { ByteStrings, Vector } from '../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../core/vectors/vector.ts';
import { checkRange, checkResolution, notNullViolation } from './allowed-values.ts';
import { DictionaryBuilder, dictionaryPays } from './dictionary.ts';
import type { Distinctness, WholeColumn } from './distinct.ts';
import { compressSlices, NewChunk } from './new-chunk.ts';
import { chunkVector } from './read-rows.ts';
import type { Slabs } from './slabs.ts';
import type { Chunk, Encoding, StoredColumn } from './table-version.ts';
import { plainBytesOf } from './table-version.ts';
import { uniformColumn } from './uniform.ts';

const NEARLY_ALL = 0.95;

/** Some rows of a column, encoded but not yet in a slab. */
export interface Piece {
  readonly vector: Vector;
  readonly range?: Range;
  /** The column's sketch has seen these rows. */
  readonly isSketched?: boolean;
  readonly compressed?: Survey['compressed'];
}

/**
 * Encodes one column and keeps its exact facts. The encoding only ever widens, and chunks are stored in the one that
 * is current, so the earlier ones may lag until the table writer brings them up to date with `conform`.
 */
export class ColumnWriter {
  readonly definition: ColumnDefinition;
  /** The column as it was before this write. */
  readonly base?: StoredColumn;
  /** The stored rows that are not NULL, and how many of them this write has brought. */
  valueCount = 0;
  addedValues = 0;
  range?: Range;
  private readonly slabs: Slabs;
  private nullCount = 0;
  private longestBytes = 0;
  private alignment?: Alignment;
  private floatRange?: StoredColumn['floatRange'];
  /** The runs of equal values, for as long as the column is sorted. */
  private sortedRuns?: number;
  private dictionary?: DictionaryBuilder;
  private usesDictionary = false;
  private gaveUpEarly = false;
  private sketchedValues = 0;
  private readonly sketch = new Sketch();
  private readonly sketched = new WeakSet<Chunk>();

  constructor(slabs: Slabs, definition: ColumnDefinition, base?: { column: StoredColumn; rowCount: number }) {
    this.slabs = slabs;
    const { name, type, notNull, isInferred } = definition;
    this.definition = { name, type, notNull, isInferred };
    this.sortedRuns = rangeOfType(definition.type) && 0;
    if (base) {
      const { column, rowCount } = base;
      this.base = column;
      this.valueCount = rowCount - column.nullCount;
      this.nullCount = column.nullCount;
      this.longestBytes = column.longestBytes;
      this.range = column.range;
      this.alignment = column.alignment;
      this.floatRange = column.floatRange;
      this.sortedRuns = column.sorted ? column.distinct : undefined;
      if (column.encoding.layout === 'dictionary') {
        this.dictionary = new DictionaryBuilder(slabs, column.encoding.dictionary);
      }
    } else if (isBytes(definition.type)) this.dictionary = new DictionaryBuilder(slabs);
    this.usesDictionary = this.dictionary !== undefined;
  }

  /** Surveys the next rows, and takes them in. */
  add(rows: Vector): Piece {
    const surveyed = surveyVector(rows);
    return this.encode(this.admit(surveyed), surveyed.survey.range);
  }

  /** Checks the next rows, and merges their facts into the column's. Returns the rows to `encode`, whole or in slices. */
  admit({ vector, survey }: SurveyedVector): Vector {
    const { name, type, notNull } = this.definition;
    const rowCount = rowCountOf(vector);
    const nullCount = type.kind === 'null' ? rowCount : survey.nullCount;
    if (nullCount > 0 && notNull) throw notNullViolation(name);
    if (nullCount > 0) this.sortedRuns = undefined;
    this.nullCount += nullCount;
    this.valueCount += rowCount - nullCount;
    this.addedValues += rowCount - nullCount;
    if (nullCount === rowCount) return nullVector(rowCount, type);
    const { range, sortedRuns, floatRange, longestBytes = 0, sketch } = survey;
    if (range && rangeOfType(type)) this.admitIntegers(vector as VectorOf<'integer'>, range, sortedRuns);
    if (floatRange) this.floatRange = floatRangeUnion(this.floatRange ?? floatRange, floatRange);
    if (sketch) this.admitSketch(sketch, rowCount - nullCount);
    this.longestBytes = Math.max(this.longestBytes, longestBytes);
    return vector;
  }

  private admitIntegers(vector: VectorOf<'integer'>, range: Range, runs: number | undefined): void {
    checkRange(vector, range, this.definition);
    checkResolution(vector, this.definition);
    if (runs === undefined || (this.range && range.min < this.range.max)) this.sortedRuns = undefined;
    else if (this.sortedRuns !== undefined) this.sortedRuns += runs - (range.min === this.range?.max ? 1 : 0);
    this.range = this.range ? rangeUnion(this.range, range) : range;
  }

  private admitSketch(registers: Uint8Array, valueCount: number): void {
    this.sketch.merge(registers);
    const before = this.sketchedValues;
    this.sketchedValues += valueCount;
    if (this.base || !this.usesDictionary || before >= KEPT_ROWS || this.sketchedValues < KEPT_ROWS) return;
    // So many first strings with hardly a repeat would only fill a dictionary in vain. The final count has the last word.
    if (this.sketch.estimate < NEARLY_ALL * this.sketchedValues || 2 * this.sketchedValues < this.valueCount) return;
    this.gaveUpEarly = true;
    this.usesDictionary = false;
  }

  /** Encodes admitted rows. If they are integers, `range` is theirs. */
  encode(slice: Vector, range?: Range): Piece {
    switch (slice.layout) {
      case 'integer':
        return { vector: slice, range: this.valueCount === 0 ? undefined : (range ?? rangeOfIntegers(slice)) };
      case 'float':
        return { vector: this.encodeFloats(slice) };
      case 'interval':
        checkResolution(slice, this.definition);
        return { vector: slice };
      case 'numeric':
        return { vector: this.encodeNumerics(slice) };
      default:
        return { vector: this.encodeStrings(slice) };
    }
  }

  private encodeStrings(slice: VectorOf<'bytes' | 'dictionary'>): Vector {
    const codes = this.usesDictionary ? this.dictionary?.encode(slice) : undefined;
    this.usesDictionary = codes !== undefined;
    if (slice.layout === 'dictionary' && !codes)
      this.longestBytes = Math.max(this.longestBytes, longestStringOf(slice));
    return codes ?? slice;
  }

  private encodeFloats(vector: VectorOf<'float'>): Vector {
    const width = this.floatWidth;
    if (vector.width === width) return vector;
    const floats = floatsOf(vector);
    return { ...vector, width, values: bytesOf(width === 4 ? new Float32Array(floats) : new Float64Array(floats)) };
  }

  private encodeNumerics(loose: VectorOf<'numeric'>): Vector {
    const added = alignmentOfVector(loose);
    this.alignment = this.alignment && added ? alignmentUnion(this.alignment, added) : (this.alignment ?? added);
    return this.conform(loose);
  }

  private get numericForm(): Pick<VectorOf<'numeric'>, 'width' | 'packing'> {
    return narrowestForm(this.alignment ?? alignmentOfNumber({ unscaled: 0n, scale: 0 }));
  }

  private get floatWidth(): 4 | 8 {
    return this.definition.type.kind === 'real' ? 4 : 8;
  }

  /** The rows in the current encoding. */
  private conform(vector: Vector): Vector {
    if (vector.layout === 'integer') return resizeIntegers(vector, widthOf(this.range));
    if (vector.layout === 'numeric' && this.lags(vector)) {
      const { width, packing } = this.numericForm;
      const loose = unpackNumerics(vector);
      return packing && width !== LOOSE_BYTES ? packNumerics(loose, width, packing) : surveyVector(loose).vector;
    }
    if (vector.layout !== 'dictionary' || !this.lags(vector)) return vector;
    if (!this.usesDictionary) return withoutDictionary(vector);
    const [codes, width] = [codesOf(vector), required(this.dictionary, 'a dictionary').width];
    return { ...vector, width, values: bytesOf(width === 2 ? new Uint16Array(codes) : new Uint32Array(codes)) };
  }

  /** Whether a stored vector is in an earlier encoding. */
  lags(vector: Vector): boolean {
    if (vector.layout === 'integer') return vector.width !== widthOf(this.range);
    if (vector.layout === 'numeric') {
      const { width, packing } = this.numericForm;
      return vector.width !== width || !samePacking(vector.packing, packing);
    }
    return vector.layout === 'dictionary' && (!this.usesDictionary || vector.width !== this.dictionary?.width);
  }

  /** Some pieces as one chunk in the current encoding. */
  newChunk(pieces: readonly Piece[], compresses = true): NewChunk {
    const slices = pieces.map(({ vector }) => this.conform(vector));
    const known = pieces.length === 1 && pieces[0].vector.layout === 'bytes' ? pieces[0].compressed : undefined;
    return new NewChunk(
      slices,
      rangeOfPieces(pieces),
      known === null || !compresses ? undefined : (known ?? compressSlices(slices)),
    );
  }

  /** A chunk of this column in whichever encoding it was stored, or only the rows at some positions. */
  read(chunk: Chunk, rowCount: number, positions?: Int32Array): Vector {
    const dictionary = (): ByteStrings => required(this.dictionary, 'the dictionary of a chunk').strings;
    return chunkVector(this.slabs.buffers, chunk, rowCount, this.definition.type, dictionary, positions);
  }

  /** Takes note that a chunk's deleted rows are stored no more. `kept` has the others. */
  forgetDeleted({ validity }: Chunk, rowCount: number, kept?: Vector): void {
    const keptRows = kept ? rowCountOf(kept) : 0;
    const nulls = countNulls(validity && this.slabs.read(validity), rowCount) - countNulls(kept?.validity, keptRows);
    this.nullCount -= nulls;
    this.valueCount -= rowCount - keptRows - nulls;
  }

  /** Sketches a new chunk now, unless its surveys did, so that less is left to do when the last row is in. */
  sketchAhead(chunk: Chunk, rowCount: number, pieces: readonly Piece[]): void {
    if (!pieces.every(({ isSketched }) => isSketched)) {
      // A NUMERIC's rows, and so their hashes, change whenever the column's scales do.
      if (this.base || this.alignment || this.knownDistinctness || !needsSketch(this.range)) return;
      if (!chunk.compression) this.sketch.add(this.read(chunk, rowCount));
      else for (const { vector, isSketched } of pieces) if (!isSketched) this.sketch.add(this.conform(vector));
    }
    this.sketched.add(chunk);
  }

  /** The column as `countDistinct` needs it. */
  whole(chunks: readonly (readonly [chunk: Chunk, rowCount: number])[]): Omit<WholeColumn, 'budget' | 'checkpoint'> {
    const vectors = chunks.map(
      ([chunk, rowCount]) =>
        (): Vector =>
          this.read(chunk, rowCount),
    );
    const unsketched = vectors.filter((_, index) => !this.sketched.has(chunks[index][0]));
    const bytes = chunks.reduce((sum, [chunk]) => sum + plainBytesOf(chunk), 0);
    const { sketch, valueCount, range, definition } = this;
    return { vectors, unsketched, type: definition.type, bytes, sketch, valueCount, range };
  }

  /** Gives up the dictionary if, with every row in, it does not pay. */
  settleEncoding(): void {
    const { dictionary, valueCount } = this;
    if (!dictionary || dictionaryPays(dictionary.size, dictionary.strings.values.length, valueCount)) return;
    if (this.mayRecode) this.usesDictionary = false;
  }

  /** A delete must work when memory is full, so it changes how strings are stored only if they surely fit. */
  get mayRecode(): boolean {
    if (!this.base || this.addedValues > 0) return true;
    return this.slabs.hasRoomFor(2 * (this.valueCount + this.nullCount) * (this.longestBytes + 4));
  }

  /** Whether the strings are spelled out without a dictionary having been tried to the end, as when they were so before this write. */
  get hasUntriedStrings(): boolean {
    return isBytes(this.definition.type) && (!this.dictionary || this.gaveUpEarly);
  }

  /** What is known without reading the column again. */
  get knownDistinctness(): Distinctness | undefined {
    const distinct = this.usesDictionary
      ? this.dictionary?.size
      : (this.sortedRuns ?? (this.valueCount === 0 ? 0 : undefined));
    if (distinct === undefined) return undefined;
    // The count still has the values of rows that are gone, so it only tells whether all the added ones were new.
    const { base } = this;
    const unique = (base?.unique ?? true) && distinct - (base?.distinct ?? 0) === this.addedValues;
    return { distinct, unique };
  }

  /** Stores the dictionary, if there is one, and describes the finished column. */
  finish({ distinct, unique }: Distinctness, averageBytes: number): StoredColumn {
    const { name, type, notNull, isInferred } = this.definition;
    return uniformColumn({
      name,
      type,
      notNull,
      isInferred,
      encoding: this.storeEncoding(),
      nullCount: this.nullCount,
      longestBytes: Math.max(this.longestBytes, this.dictionary?.longestBytes ?? 0),
      range: this.range,
      alignment: this.alignment,
      floatRange: this.floatRange,
      sorted: this.sortedRuns !== undefined,
      unique: unique && !this.hasSynonyms,
      distinct,
      averageBytes,
    });
  }

  /** Whether values that are spelled differently may be equal, as a day and 24 hours are, or 1.5 and 1.50. */
  private get hasSynonyms(): boolean {
    return this.alignment ? !hasOneScale(this.alignment) : this.definition.type.kind === 'interval';
  }

  private storeEncoding(): Encoding {
    const { type } = this.definition;
    if (type.kind === 'numeric') return { layout: 'numeric', ...this.numericForm };
    if (this.usesDictionary && this.dictionary) {
      return { layout: 'dictionary', width: this.dictionary.width, dictionary: this.dictionary.store(this.slabs) };
    }
    if (isBytes(type)) return { layout: 'bytes' };
    if (isFloat(type)) return { layout: 'float', width: this.floatWidth };
    return type.kind === 'interval' ? { layout: 'interval' } : { layout: 'integer', width: widthOf(this.range) };
  }
}

function rangeOfPieces(pieces: readonly Piece[]): Range | undefined {
  let range: Range | undefined;
  for (const piece of pieces) range = range && piece.range ? rangeUnion(range, piece.range) : (range ?? piece.range);
  return range;
}
