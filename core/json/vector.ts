import type { QuoinError } from '../errors.ts';
import type { CutStrings } from '../vectors/cut-strings.ts';
import { bytesOf, codesOf, isValid, type VectorOf } from '../vectors/read.ts';
import { copyInto, withWorkbench } from '../vectors/workbench.ts';
import { FAULT, jsonError } from './faults.ts';
import { normalizeOnBench, normalizeTexts, USUAL_GROWTH } from './normalize.ts';
import { JSON_LIMITS } from './tape.ts';

type TextVector = VectorOf<'bytes' | 'dictionary'>;
type Refuse = (error: QuoinError, row: number) => Error;

/** A vector goes through the workbench in pieces that stay in the processor's cache. */
const PIECE_BYTES = 2 ** 17;
const MAX_OFFSET = 2 ** 31 - 1;

/** Reads a TEXT vector as JSONB. It throws what `refuse` makes of the first row that is not valid. */
export function normalizeJsonVector(vector: TextVector, refuse: Refuse = (error) => error): TextVector {
  return vector.layout === 'dictionary' ? normalizeDictionary(vector, refuse) : normalizeRows(vector, refuse);
}

/** The rows from `first` on that make a piece. */
function pieceAt({ offsets, values, validity }: VectorOf<'bytes'>, first: number): CutStrings {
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

function normalizeRows(vector: VectorOf<'bytes'>, refuse: Refuse): TextVector {
  const offsets = new Int32Array(vector.offsets.length);
  let values = Buffer.allocUnsafeSlow(Math.ceil(USUAL_GROWTH * vector.values.length));
  const mostBytes = Math.min(values.length + JSON_LIMITS.zeros, MAX_OFFSET);
  let first = 0;
  while (first + 1 < offsets.length) {
    const texts = pieceAt(vector, first);
    withWorkbench((bench) => {
      const piece = normalizeOnBench(bench, texts);
      if ('error' in piece) throw refuse(piece.error, first + piece.row);
      const start = offsets[first];
      const end = start + piece.values.length;
      if (end > mostBytes) throw refuse(jsonError(end > MAX_OFFSET ? FAULT.size : FAULT.zeros, '', 0), first);
      if (end > values.length) {
        const written = values.subarray(0, start);
        values = Buffer.allocUnsafeSlow(Math.min(2 * end, mostBytes));
        copyInto(values, 0, written);
      }
      copyInto(values, start, piece.values);
      for (let row = 1; row <= texts.count; row++) offsets[first + row] = start + piece.offsets[row];
    });
    first += texts.count;
  }
  return {
    layout: 'bytes',
    offsets,
    values: new Uint8Array(values.buffer, 0, offsets[first]),
    validity: vector.validity,
  };
}

/** Keeps only the entries that rows use, since the others need not be JSON. */
function normalizeDictionary(vector: VectorOf<'dictionary'>, refuse: Refuse): TextVector {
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
  );
  return { layout: 'dictionary', width: 4, values: bytesOf(codes), dictionary: entries, validity };
}
