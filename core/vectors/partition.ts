// Deals rows out by the hash of their keys. The hash depends on values alone, and never on a vector's width or
// dictionary, so every process deals equal values to the same part. A NULL leaves the hash as it is.

import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned, loadUnsigned } from '../../wasm/memory.ts';
import type { Routine } from '../../wasm/routine.ts';
import { routine } from '../../wasm/routine.ts';
import type { I64 } from '../../wasm/scalars.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { trimScale } from '../types/numeric.ts';
import { MICROS_PER_DAY } from '../types/value.ts';
import { canonicalBits } from './hashes.ts';
import type { VectorOf } from './read.ts';
import { isValid, numericAt } from './read.ts';
import { byCodeWidth, byWidth, forEachValid, hashOfString, itemAt, mixed } from './routine-parts.ts';
import { rowWidthOf, takeRows, withoutDictionary } from './slice.ts';
import type { RowBatch, Vector } from './vector.ts';
import type { Workbench } from './workbench.ts';
import { withWorkbench } from './workbench.ts';

type Stirrer = Routine<[I32, I32, I32, I32, I32], []>;

/** Stirs a word for each row into its hash. `extra` is whatever else the word is read from. */
function stirrer(name: string, wordOf: (f: FunctionBuilder, values: I32, row: I32, extra: I32) => I64): Stirrer {
  return routine(name, [I32, I32, I32, I32, I32], [], (f, values, extra, count, validity, hashes) =>
    forEachValid(f, { count, validity }, (row) => {
      const at = f.let(itemAt(hashes, row, 8));
      f.store(at, mixed(f, i64(1), mixed(f, load.i64(at), wordOf(f, values, row, extra))));
    }),
  );
}

function hashOfEntry(f: FunctionBuilder, values: I32, entry: I32, offsets: I32): I64 {
  const start = f.let(load.i32(itemAt(offsets, entry, 4)));
  return hashOfString(f, f.let(values.add(start)), f.let(load.i32(itemAt(offsets, entry, 4), 4).sub(start)));
}

const STRINGS = stirrer('stirStrings', hashOfEntry);
const HASH_ENTRIES = routine('hashEntries', [I32, I32, I32, I32], [], (f, values, offsets, count, words) =>
  f.forRange(0, count, (entry) => f.store(itemAt(words, entry, 8), hashOfEntry(f, values, entry, offsets))),
);
const CODES = byCodeWidth((width) =>
  stirrer('stirCodes', (_, codes, row, words) =>
    load.i64(itemAt(words, loadUnsigned(width, itemAt(codes, row, width)), 8)),
  ),
);
const INTEGERS = {
  ...byWidth((width) => stirrer('stirIntegers', (_, values, row) => loadSigned(width, itemAt(values, row, width)))),
  16: stirrer('stirLowWords', (_, values, row) => load.i64(itemAt(values, row, 16))),
};
const FLOATS = {
  4: stirrer('stirReals', (f, values, row) => canonicalBits(f, load.f32(itemAt(values, row, 4)).toF64())),
  8: stirrer('stirDoubles', (f, values, row) => canonicalBits(f, load.f64(itemAt(values, row, 8)))),
};
/** A month equals 30 days, and a day 24 hours. */
const INTERVALS = stirrer('stirIntervals', (f, values, row) => {
  const at = f.let(itemAt(values, row, 16));
  const days = load.i32(at, 12).toI64().mul(30).add(load.i32(at, 8).toI64());
  return days.mul(MICROS_PER_DAY).add(load.i64(at));
});

/** Lists the rows of one part, without a branch, and returns how many there are. */
const LIST_PART = routine('listPart', [I32, I32, I32, I32, I32], [I32], (f, hashes, count, parts, part, list) => {
  const listed = f.variable(i32(0));
  f.forRange(0, count, (row) => {
    const own = load
      .i64(itemAt(hashes, row, 8))
      .shrU(32)
      .mul(parts.toI64U())
      .shrU(32)
      .toI32();
    f.store(itemAt(list, listed, 4), row);
    f.increment(listed, own.eq(part));
  });
  f.return(listed);
});

const TAKE = byWidth((width) =>
  routine('takeValues', [I32, I32, I32, I32], [], (f, values, list, count, out) =>
    f.forRange(0, count, (index) => {
      const [from, to] = [itemAt(values, load.i32(itemAt(list, index, 4)), width), itemAt(out, index, width)];
      if (width === 8) f.store(to, load.i64(from));
      else f.storeNarrow(width, to, loadUnsigned(width, from));
    }),
  ),
);

/** 1.5 equals 1.50, so a NUMERIC is hashed without its trailing zeros. */
function trimmedDigits(vector: VectorOf<'numeric'>, rowCount: number): BigInt64Array {
  return BigInt64Array.from({ length: rowCount }, (_, row) =>
    isValid(vector.validity, row) ? trimScale(numericAt(vector, row)).unscaled : 0n,
  );
}

function stir(bench: Workbench, vector: Vector, rowCount: number, hashes: number): void {
  const run = (routine: Stirrer, values: ArrayBufferView, extra?: ArrayBufferView): void =>
    void bench.run(routine, bench.place(values), bench.place(extra), rowCount, bench.place(vector.validity), hashes);
  if (vector.layout === 'dictionary' && vector.dictionary.offsets.length > rowCount) {
    stir(bench, withoutDictionary(vector), rowCount, hashes);
  } else if (vector.layout === 'dictionary') {
    const { offsets, values } = vector.dictionary;
    const size = offsets.length - 1;
    const words = bench.take(8 * size);
    bench.run(HASH_ENTRIES, bench.place(values), bench.place(offsets), size, words);
    run(CODES[vector.width], vector.values, bench.bytes(words, 8 * size));
  } else if (vector.layout === 'bytes') run(STRINGS, vector.values, vector.offsets);
  else if (vector.layout === 'numeric') run(INTEGERS[8], trimmedDigits(vector, rowCount));
  else if (vector.layout === 'interval') run(INTERVALS, vector.values);
  else run(vector.layout === 'float' ? FLOATS[vector.width] : INTEGERS[vector.width], vector.values);
}

function takeParts(bench: Workbench, vector: Vector, lists: readonly Int32Array[]): Vector[] {
  const width = vector.layout === 'bytes' || vector.validity ? undefined : rowWidthOf(vector);
  if (width !== 1 && width !== 2 && width !== 4 && width !== 8) return lists.map((list) => takeRows(vector, list));
  const values = bench.place(vector.values);
  return lists.map(({ byteOffset, length }) => {
    const out = bench.take(width * length);
    bench.run(TAKE[width], values, byteOffset, length, out);
    return { ...vector, values: bench.copy(out, width * length) };
  });
}

/** One batch for each part, in which the rows keep their order. */
export function partitionRows({ rowCount, columns }: RowBatch, keys: readonly Vector[], partCount: number): RowBatch[] {
  return withWorkbench((bench) => {
    const hashes = bench.takeZeros(8 * rowCount);
    for (const key of keys) bench.scoped(() => stir(bench, key, rowCount, hashes));
    let next = bench.take(4 * (rowCount + 1));
    const lists = Array.from({ length: partCount }, (_, part) => {
      const list = bench.words(next, bench.run(LIST_PART, hashes, rowCount, partCount, part, next));
      next += list.byteLength;
      return list;
    });
    const taken = columns.map((vector) => bench.scoped(() => takeParts(bench, vector, lists)));
    return lists.map(({ length }, part) => ({ rowCount: length, columns: taken.map((parts) => parts[part]) }));
  });
}
