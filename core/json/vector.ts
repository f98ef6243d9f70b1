import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';
import { QuoinError } from '../errors.ts';
import type { SqlType } from '../types/sql-type.ts';
import type { CutStrings } from '../vectors/cut-strings.ts';
import { bytesOf, codesOf, isValid, type VectorOf } from '../vectors/read.ts';
import { itemAt } from '../vectors/routine-parts.ts';
import type { ByteStrings, RowBatch } from '../vectors/vector.ts';
import { copyInto, type Workbench, withWorkbench } from '../vectors/workbench.ts';
import { FAULT, jsonError } from './faults.ts';
import { type JsonOptions, normalizeOnBench, normalizeTexts } from './normalize.ts';
import { JSON_LIMITS } from './tape.ts';
import { textRoom, writeJson } from './write.ts';

// Between vectors of JSON texts and vectors of tapes.

type TextVector = VectorOf<'bytes' | 'dictionary'>;
type Rows = Omit<VectorOf<'bytes'>, 'layout'>;
type Refuse = (error: QuoinError, row: number) => Error;

/** A vector goes through the workbench in pieces that stay in the processor's cache. */
const PIECE_BYTES = 2 ** 17;
const MAX_OFFSET = 2 ** 31 - 1;

/** Reads a TEXT vector as JSONB. It throws what `refuse` makes of the first row that is not valid. */
export function normalizeJsonVector(
  vector: TextVector,
  refuse: Refuse = (error) => error,
  options?: JsonOptions,
): TextVector {
  if (vector.layout === 'dictionary') return normalizeDictionary(vector, refuse, options);
  const mostBytes = Math.min(2 * vector.values.length + JSON_LIMITS.zeros, MAX_OFFSET);
  const tapes = convertInPieces(vector, 1, (bench, texts, first, used) => {
    const piece = normalizeOnBench(bench, texts, options);
    if ('error' in piece) throw refuse(piece.error, first + piece.row);
    const end = used + piece.values.length;
    if (end > mostBytes) throw refuse(jsonError(end > MAX_OFFSET ? FAULT.size : FAULT.zeros, '', 0), first);
    return piece;
  });
  return { ...vector, ...tapes };
}

/** A batch on its way out of Quoin, in which each JSONB column holds its texts. */
export function withDocumentsAsText(batch: RowBatch, columns: readonly { readonly type: SqlType }[]): RowBatch {
  if (!columns.some(({ type }) => type.kind === 'jsonb')) return batch;
  const vectors = batch.columns.map((vector, index) =>
    columns[index].type.kind === 'jsonb' ? documentsAsText(vector as TextVector) : vector,
  );
  return { rowCount: batch.rowCount, columns: vectors };
}

/** The TEXT of a JSONB vector. */
export function documentsAsText(vector: TextVector): TextVector {
  if (vector.layout === 'dictionary') return { ...vector, dictionary: textsOf(vector.dictionary) };
  return { ...vector, ...textsOf(vector) };
}

/** With no `values`, it only returns enough room for them. A dictionary's entry for NULL is empty. */
const WRITE_TEXTS = routine(
  'writeJsonColumn',
  [I32, I32, I32, I32, I32],
  [I32],
  (f, tapes, bounds, count, offsets, values) => {
    const out = f.variable(values);
    f.forRange(0, count, (row) => {
      const cell = f.let(itemAt(bounds, row, 8));
      const [node, length] = [f.let(tapes.add(load.i32(cell))), f.let(load.i32(cell, 4).sub(load.i32(cell)))];
      f.if(load.i32(cell).ge(0).and(length.ne(0)), () =>
        f.if(
          values,
          () => f.set(out, f.call(writeJson, node, out)[0]),
          () => f.increment(out, textRoom(f, node, length)),
        ),
      );
      f.store(itemAt(offsets, row, 4), out.sub(values), 4);
    });
    f.return(out.sub(values));
  },
);

/** A text is usually no more than this many times as long as its tape. */
const USUAL_GROWTH = 1.5;

function textsOf(documents: Rows): ByteStrings {
  return convertInPieces(documents, USUAL_GROWTH, (bench, { bytes, bounds, count }, _, used) => {
    const offsets = bench.words(bench.take(4 * (count + 1)), count + 1);
    const column = [bench.place(bytes), bench.place(bounds), count, offsets.byteOffset] as const;
    const values = bench.take(bench.run(WRITE_TEXTS, ...column, 0));
    const length = bench.run(WRITE_TEXTS, ...column, values);
    if (used + length > MAX_OFFSET) throw new QuoinError('LIMIT', 'A batch of JSONB values has over 2 GiB of text.');
    return { offsets, values: bench.bytes(values, length) };
  });
}

/** The rows from `first` on that make a piece. */
function pieceAt({ offsets, values, validity }: Rows, first: number): CutStrings {
  const start = offsets[first];
  let count = 1;
  while (first + count + 1 < offsets.length && offsets[first + count] - start < PIECE_BYTES) count++;
  const bounds = new Int32Array(2 * count);
  for (let row = 0; row < count; row++) {
    bounds[2 * row] = isValid(validity, first + row) ? offsets[first + row] - start : -1;
    bounds[2 * row + 1] = offsets[first + row + 1] - start;
  }
  return { bytes: values.subarray(start, offsets[first + count]), bounds, stride: 2, count };
}

/** `convert` is told where its piece starts, and how many bytes those before it gave. */
function convertInPieces(
  rows: Rows,
  usualGrowth: number,
  convert: (bench: Workbench, piece: CutStrings, first: number, used: number) => ByteStrings,
): ByteStrings {
  const offsets = new Int32Array(rows.offsets.length);
  let values = Buffer.allocUnsafeSlow(Math.ceil(usualGrowth * rows.values.length));
  let first = 0;
  while (first + 1 < offsets.length) {
    const strings = pieceAt(rows, first);
    withWorkbench((bench) => {
      const start = offsets[first];
      const piece = convert(bench, strings, first, start);
      const end = start + piece.values.length;
      if (end > values.length) {
        const written = values.subarray(0, start);
        values = Buffer.allocUnsafeSlow(Math.min(2 * end, MAX_OFFSET));
        copyInto(values, 0, written);
      }
      copyInto(values, start, piece.values);
      for (let row = 1; row <= strings.count; row++) offsets[first + row] = start + piece.offsets[row];
    });
    first += strings.count;
  }
  return { offsets, values: new Uint8Array(values.buffer, 0, offsets[first]) };
}

/** Keeps only the entries that rows use, since the others need not be JSON. */
function normalizeDictionary(vector: VectorOf<'dictionary'>, refuse: Refuse, options?: JsonOptions): TextVector {
  const { dictionary, validity } = vector;
  const oldCodes = codesOf(vector);
  const codes = new Int32Array(oldCodes.length);
  const newCodes = new Int32Array(dictionary.offsets.length).fill(-1);
  const bounds: number[] = [];
  for (let row = 0; row < codes.length; row++) {
    if (!isValid(validity, row)) continue;
    const old = oldCodes[row];
    if (newCodes[old] < 0) newCodes[old] = bounds.push(dictionary.offsets[old], dictionary.offsets[old + 1]) / 2 - 1;
    codes[row] = newCodes[old];
  }
  const firstRowOf = (entry: number): number =>
    codes.findIndex((code, row) => code === entry && isValid(validity, row));
  const entries = normalizeTexts(
    { bytes: dictionary.values, bounds: Int32Array.from(bounds), stride: 2, count: bounds.length / 2 },
    ({ error, row: entry }) => refuse(error, firstRowOf(entry)),
    options,
  );
  return { layout: 'dictionary', width: 4, values: bytesOf(codes), dictionary: entries, validity };
}
