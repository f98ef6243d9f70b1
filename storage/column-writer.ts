import { QuoinError, required } from '../core/errors.ts';
import { type Alignment, alignmentOfNumber, alignmentUnion, hasOneScale } from '../core/types/alignment.ts';
import { isBytes, isFloat } from '../core/types/sql-type.ts';
import { type Range, rangeOfType, rangeUnion } from '../core/types/value.ts';
import { countNulls, forEachNull } from '../core/vectors/bitmap.ts';
import { nullVector, widthOf } from '../core/vectors/build.ts';
import { countSortedRuns, rangeOfIntegers, resizeIntegers, trimIntegers } from '../core/vectors/integers.ts';
import { longestStringOf } from '../core/vectors/longest-string.ts';
import {
  alignmentOfVector,
  narrowestForm,
  packNumerics,
  samePacking,
  unpackNumerics,
} from '../core/vectors/numerics.ts';
import { bytesOf, codesOf, floatsOf, type VectorOf, wordsOf } from '../core/vectors/read.ts';
import { rowCountOf, rowWidthOf, takeStrings, withoutDictionary } from '../core/vectors/slice.ts';
import type { IntegerWidth, Vector } from '../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../core/vectors/vector.ts';
import type { ColumnDefinition } from '../planner/statement.ts';
import { checkRange, checkResolution } from './allowed-values.ts';
import { DictionaryBuilder, dictionaryPays } from './dictionary.ts';
import { type Distinctness, needsSketch, type SurveyedColumn } from './distinct.ts';
import { widenedRange } from './float-range.ts';
import { Sketch } from './sketch.ts';
import type { Slabs } from './slabs.ts';
import type { Chunk, Encoding, StoredColumn } from './table-version.ts';

/** Some rows of a column, encoded but not yet in a slab. */
export interface Piece {
  readonly vector: Vector;
  readonly range?: Range;
}

/**
 * Encodes one column and keeps its exact facts. The encoding only ever widens, and chunks are stored in the one that
 * is current, so the earlier ones may lag until the table writer brings them up to date with `conform`.
 */
export class ColumnWriter {
  readonly definition: ColumnDefinition;
  /** The column as it was before this write. */
  readonly base?: StoredColumn;
  valueCount = 0;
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

  /** Takes in the next rows, which must be a slice. */
  add(slice: Vector): Piece {
    const { name, type, notNull } = this.definition;
    const rowCount = rowCountOf(slice);
    const nullCount = type.kind === 'null' ? rowCount : countNulls(slice.validity, rowCount);
    if (nullCount > 0 && notNull) {
      throw new QuoinError('not_null_violation', `Column "${name}" is NOT NULL, but a new row has no value for it.`);
    }
    if (nullCount > 0) this.sortedRuns = undefined;
    const vector = nullCount === rowCount ? nullVector(rowCount, type) : withZeroedNulls(slice);
    const piece = this.encode(vector);
    this.nullCount += nullCount;
    this.valueCount += rowCount - nullCount;
    return piece;
  }

  private encode(vector: Vector): Piece {
    switch (vector.layout) {
      case 'integer':
        return this.encodeIntegers(vector.width === 16 ? trimIntegers(vector) : vector);
      case 'float':
        return { vector: this.encodeFloats(vector) };
      case 'interval':
        checkResolution(vector, this.definition);
        return { vector };
      case 'numeric':
        return { vector: this.encodeNumerics(vector) };
      default: {
        this.longestBytes = Math.max(this.longestBytes, longestStringOf(vector));
        const codes = this.usesDictionary ? this.dictionary?.encode(vector) : undefined;
        if (!codes) this.usesDictionary = false;
        return { vector: codes ?? vector };
      }
    }
  }

  private encodeIntegers(vector: VectorOf<'integer'>): Piece {
    const range = rangeOfIntegers(vector);
    if (!range || !rangeOfType(this.definition.type)) return { vector, range };
    checkRange(vector, range, this.definition);
    checkResolution(vector, this.definition);
    if (this.sortedRuns !== undefined) {
      const runs = this.range && range.min < this.range.max ? undefined : countSortedRuns(vector);
      this.sortedRuns = runs && this.sortedRuns + runs - (range.min === this.range?.max ? 1 : 0);
    }
    this.range = this.range ? rangeUnion(this.range, range) : range;
    return { vector, range };
  }

  private encodeFloats(vector: VectorOf<'float'>): Vector {
    this.floatRange = widenedRange(this.floatRange, vector);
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
  conform(vector: Vector): Vector {
    if (vector.layout === 'integer') return resizeIntegers(vector, widthOf(this.range));
    if (vector.layout === 'numeric' && this.lags(vector)) {
      const { width, packing } = this.numericForm;
      const loose = unpackNumerics(vector);
      return packing && width !== LOOSE_BYTES ? packNumerics(loose, width, packing) : withZeroedNulls(loose);
    }
    if (vector.layout !== 'dictionary' || !this.lags(vector)) return vector;
    if (!this.usesDictionary) return withoutDictionary(vector);
    return { ...vector, width: 2, values: bytesOf(new Uint16Array(codesOf(vector))) };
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

  /** A view of a chunk of this column, in whichever encoding it was stored. */
  read(chunk: Chunk, rowCount: number): Vector {
    const { type } = this.definition;
    const values = this.slabs.read(chunk.values);
    const validity = chunk.validity && this.slabs.read(chunk.validity);
    if (chunk.offsets) return { layout: 'bytes', offsets: wordsOf(this.slabs.read(chunk.offsets)), values, validity };
    if (type.kind === 'interval') return { layout: 'interval', values, validity };
    if (isFloat(type)) return { layout: 'float', width: this.floatWidth, values, validity };
    const width = values.length / rowCount;
    if (type.kind === 'numeric') {
      return {
        layout: 'numeric',
        width: width as VectorOf<'numeric'>['width'],
        packing: chunk.packing,
        values,
        validity,
      };
    }
    if (!isBytes(type)) return { layout: 'integer', width: width as IntegerWidth, values, validity };
    const dictionary = required(this.dictionary, 'the dictionary of a chunk').strings;
    return { layout: 'dictionary', width: width as 1 | 2, dictionary, values, validity };
  }

  /** Sketches a new chunk while the PPs are still busy with later rows, which shortens the survey at the end. */
  sketchAhead(chunk: Chunk, rowCount: number): void {
    // A NUMERIC's rows, and so their hashes, change whenever the column's scales do.
    if (this.base || this.alignment || this.knownDistinctness || !needsSketch(this.range)) return;
    this.sketch.add(this.read(chunk, rowCount));
    this.sketched.add(chunk);
  }

  /** The column as a survey needs it. */
  surveyed(
    chunks: readonly (readonly [chunk: Chunk, rowCount: number])[],
  ): Omit<SurveyedColumn, 'spareBytes' | 'checkpoint'> {
    const vectors = chunks.map(([chunk, rowCount]) => this.read(chunk, rowCount));
    const unsketched = vectors.filter((_, index) => !this.sketched.has(chunks[index][0]));
    return { vectors, unsketched, sketch: this.sketch, valueCount: this.valueCount, range: this.range };
  }

  /** Gives up the dictionary if, with every row in, it does not pay. */
  settleEncoding(): void {
    if (this.dictionary && !dictionaryPays(this.dictionary.size, this.valueCount)) this.usesDictionary = false;
  }

  /** Whether the strings are spelled out because they were so before this write, and no dictionary was tried. */
  get inheritsPlainStrings(): boolean {
    return isBytes(this.definition.type) && !this.dictionary;
  }

  /** What is known without reading the column again. */
  get knownDistinctness(): Distinctness | undefined {
    const distinct = this.valueCount === 0 ? 0 : this.usesDictionary ? this.dictionary?.size : this.sortedRuns;
    return distinct === undefined ? undefined : { distinct, unique: distinct === this.valueCount };
  }

  /** Stores the dictionary, if there is one, and describes the finished column. */
  finish({ distinct, unique }: Distinctness, averageBytes: number): StoredColumn {
    return {
      ...this.definition,
      encoding: this.storeEncoding(),
      nullCount: this.nullCount,
      longestBytes: this.longestBytes,
      range: this.range,
      alignment: this.alignment,
      floatRange: this.floatRange,
      sorted: this.sortedRuns !== undefined,
      unique: unique && !this.hasSynonyms,
      distinct,
      averageBytes,
    };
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

/** Kernels may compute on a NULL row, so it must hold zero or the empty string. Codes are zeroed as they are encoded. */
function withZeroedNulls(vector: Vector): Vector {
  const { validity } = vector;
  if (!validity || vector.layout === 'dictionary') return vector;
  const rowCount = rowCountOf(vector);
  if (vector.layout === 'bytes') {
    let strayBytes = 0;
    forEachNull(validity, rowCount, (row) => {
      strayBytes += vector.offsets[row + 1] - vector.offsets[row];
    });
    if (strayBytes === 0) return vector;
    const everyRow = new Int32Array(rowCount).map((_, row) => row);
    return { layout: 'bytes', ...takeStrings(vector, everyRow, validity), validity };
  }
  const width = rowWidthOf(vector);
  const values = new Uint8Array(vector.values);
  forEachNull(validity, rowCount, (row) => {
    for (let at = row * width; at < (row + 1) * width; at++) values[at] = 0;
  });
  return { ...vector, values };
}
