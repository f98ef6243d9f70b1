import { compressText } from '../phrases/compress.ts';
import type { CompressedText } from '../phrases/format.ts';
import type { Range } from '../types/value.ts';
import { countNulls } from './bitmap.ts';
import { widthOf } from './build.ts';
import { encodeStrings, MAX_SMALL_CODES } from './cut-strings.ts';
import { type FloatRange, rangeOfFloats } from './float-range.ts';
import { NARROW } from './integer-routines.ts';
import { countSortedRuns, rangeOfIntegers, trimIntegers } from './integers.ts';
import { longestStringOf } from './longest-string.ts';
import { zeroNulls } from './null-rows.ts';
import { bytesOf, type VectorOf, wordsOf } from './read.ts';
import { estimateOf, needsSketch, sketchOf } from './sketch.ts';
import { rowCountOf, sliceVector } from './slice.ts';
import type { RowBatch, Vector } from './vector.ts';
import { copyInto, type Workbench, withWorkbench } from './workbench.ts';

/*
 * The part of storing a column that needs nothing but the rows at hand, so that the thread which made them can do it.
 * A surveyed vector has its integers at their narrowest, zero or the empty string in its NULL rows, and a dictionary of
 * its own if its strings repeat. The table's writer then only merges surveys and dictionaries, and copies.
 */

/** What one look at a vector found. All but the sketch is exact. */
export interface Survey {
  readonly nullCount: number;
  /** Of integers. */
  readonly range?: Range;
  /** How many runs of equal values there are, in integers that never decrease and have no NULL. */
  readonly sortedRuns?: number;
  readonly floatRange?: FloatRange;
  /** Of strings without a dictionary. */
  readonly longestBytes?: number;
  /** The registers of a `Sketch` of the values, if the column is likely to need one. */
  readonly sketch?: Uint8Array;
  /** Strings that make a batch of their own, as it will hold them; null if they do not shrink. */
  readonly compressed?: CompressedText | null;
}

export interface SurveyedVector {
  readonly vector: Vector;
  readonly survey: Survey;
}

export interface SurveyedBatch extends RowBatch {
  /** By column. Whoever changes a vector must drop its survey. */
  readonly surveys?: readonly (Survey | undefined)[];
}

/** With fewer rows, merging a sketch costs more than hashing them. */
const SKETCHED_ROWS = 2048;
/** Surveyed rows that come this many at a time are stored as a batch of their own. */
export const KEPT_ROWS = 2 ** 15;
/** A dictionary of the rows at hand saves work if its entries occur this often on average. */
const LEAST_REPEATS = 8;
const MAX_ENTRIES = 2 ** 15;
/** Strings this short that occur this often in one batch will most likely go into their column's dictionary. */
const LIKELY_CODED = { bytes: 32, repeats: 2 };

/** Surveys a vector for this thread's own use. The result may share its buffers. */
export function surveyVector(vector: Vector): SurveyedVector {
  return withWorkbench((bench) => {
    const surveyed = surveyOn(bench, vector, false);
    return surveyed.vector.values.buffer === vector.values.buffer ? surveyed : packed([surveyed])[0];
  });
}

/**
 * Surveys vectors for another thread. If that is to store them as they are, it also sketches and compresses them. Of
 * their buffers, the results share only the dictionaries.
 */
export function surveyForHandover(vectors: readonly Vector[], areStored = true): SurveyedVector[] {
  return withWorkbench((bench) => {
    const surveyed = vectors.map((vector) => surveyOn(bench, vector, areStored));
    return packed(areStored ? surveyed.map((one) => withCompression(bench, one)) : surveyed);
  });
}

function withCompression(bench: Workbench, { vector, survey }: SurveyedVector): SurveyedVector {
  if (vector.layout !== 'bytes' || rowCountOf(vector) < KEPT_ROWS) return { vector, survey };
  // If they get no dictionary after all, the table's writer compresses them.
  if (isLikelyCoded(vector, survey)) return { vector, survey };
  return { vector, survey: { ...survey, compressed: compressText(bench, [vector.values]) ?? null } };
}

function isLikelyCoded(vector: Vector, { nullCount, sketch }: Survey): boolean {
  const valueCount = rowCountOf(vector) - nullCount;
  if (!sketch || vector.values.length > LIKELY_CODED.bytes * valueCount) return false;
  return LIKELY_CODED.repeats * estimateOf(sketch) <= valueCount;
}

/** Whatever it changes, it leaves on the workbench. */
function surveyOn(bench: Workbench, rows: Vector, sketches: boolean): SurveyedVector {
  const rowCount = rowCountOf(rows);
  const slice = sliceVector(rows, 0, rowCount);
  const nullCount = countNulls(slice.validity, rowCount);
  if (slice.layout === 'dictionary') return { vector: slice, survey: { nullCount } };
  const placed = { ...slice, values: bench.view(slice.values) };
  const { vector, facts } = factsOf(bench, zeroNulls(bench, placed));
  const isSketched =
    sketches &&
    rowCount >= SKETCHED_ROWS &&
    (vector.layout === 'integer' ? facts.sortedRuns === undefined && needsSketch(facts.range) : isHashable(vector));
  return {
    vector: vector === placed ? slice : vector,
    survey: { nullCount, ...facts, sketch: isSketched ? sketchOf(bench, vector) : undefined },
  };
}

/** A code says nothing outside its dictionary, and the stored form of a NUMERIC depends on the rest of its column. */
function isHashable({ layout }: Vector): boolean {
  return layout === 'bytes' || layout === 'float' || layout === 'interval';
}

function factsOf(bench: Workbench, vector: Vector): { vector: Vector; facts: Partial<Survey> } {
  switch (vector.layout) {
    case 'integer': {
      const range = rangeOfIntegers(vector);
      const sortedRuns = range && !vector.validity ? countSortedRuns(vector) : undefined;
      return { vector: narrowed(bench, vector, range), facts: { range, sortedRuns } };
    }
    case 'float':
      return { vector, facts: { floatRange: rangeOfFloats(vector) } };
    case 'bytes': {
      const coded = withDictionary(bench, vector);
      return coded ? { vector: coded, facts: {} } : { vector, facts: { longestBytes: longestStringOf(vector) } };
    }
    default:
      return { vector, facts: {} };
  }
}

function narrowed(bench: Workbench, vector: VectorOf<'integer'>, range: Range | undefined): Vector {
  const [from, to, rowCount] = [vector.width, widthOf(range), rowCountOf(vector)];
  if (to === 16 || from === to) return vector;
  if (from === 16) return trimIntegers(vector);
  const address = bench.place(vector.values);
  bench.run(NARROW[from][to], address, rowCount);
  return { ...vector, width: to, values: bench.bytes(address, to * rowCount) };
}

function withDictionary(bench: Workbench, vector: VectorOf<'bytes'>): Vector | undefined {
  const count = rowCountOf(vector);
  if (count <= MAX_SMALL_CODES) return undefined;
  const most = Math.max(MAX_SMALL_CODES, Math.min(MAX_ENTRIES, Math.floor(count / LEAST_REPEATS)));
  const strings = { bytes: vector.values, bounds: vector.offsets, stride: 1, count } as const;
  const coded = bench.scoped(() => encodeStrings(bench, strings, most));
  return coded && { ...coded, validity: vector.validity };
}

/** Copies the vectors' rows and sketches into one buffer, which is quicker to hand over than many. */
function packed(surveyed: readonly SurveyedVector[]): SurveyedVector[] {
  const roomFor = (array?: ArrayBufferView): number => 8 * Math.ceil((array?.byteLength ?? 0) / 8);
  let size = 0;
  for (const { vector, survey } of surveyed) {
    size += roomFor(vector.values) + roomFor(survey.sketch);
    if (vector.layout === 'bytes') size += roomFor(vector.offsets) + roomFor(survey.compressed?.bytes);
  }
  const buffer = Buffer.allocUnsafeSlow(size);
  let end = 0;
  const pack = (array: Uint8Array): Uint8Array => {
    const start = end;
    copyInto(buffer, start, array);
    end += roomFor(array);
    return new Uint8Array(buffer.buffer, start, array.length);
  };
  return surveyed.map(({ vector, survey }) => {
    const values = pack(vector.values);
    const { sketch, compressed } = survey;
    return {
      vector:
        vector.layout === 'bytes'
          ? { ...vector, values, offsets: wordsOf(pack(bytesOf(vector.offsets))) }
          : { ...vector, values },
      survey: {
        ...survey,
        sketch: sketch && pack(sketch),
        compressed: compressed && { ...compressed, bytes: pack(compressed.bytes) },
      },
    };
  });
}
