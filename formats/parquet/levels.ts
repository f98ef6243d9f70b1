import { readVarInt } from 'hyparquet/src/thrift.js';
import { viewOf, wordsOf } from '../../core/vectors/read.ts';
import { itemAt } from '../../core/vectors/routine-parts.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { readSmallNumbers } from './hybrid.ts';

/** A page's definition or repetition levels. Most often they are all alike, and then they are not spelled out. */
export type Levels = Int32Array | { readonly level: number; readonly length: number };

export function readLevels(bytes: Uint8Array, greatest: number, length: number): Levels {
  if (greatest === 0 || length === 0) return { level: 0, length };
  const reader = { view: viewOf(bytes), offset: 0 };
  const isOneRun = readVarInt(reader) === 2 * length && bytes[reader.offset] === greatest;
  return isOneRun ? { level: greatest, length } : wordsOf(readSmallNumbers(bytes, greatest, length, 4));
}

const COUNT_LEVEL = routine('countLevel', [I32, I32, I32], [I32], (f, levels, count, level) => {
  const found = f.variable(i32(0));
  f.forRange(0, count, (index) => f.increment(found, load.i32(itemAt(levels, index, 4)).eq(level)));
  f.return(found);
});

/** Sets a bit, from `first` on, for each level that is 1. The others must be 0. */
const MARK_VALUES = routine('markValues', [I32, I32, I32, I32], [], (f, levels, count, bitmap, first) =>
  f.forRange(0, count, (index) => {
    const row = f.let(first.add(index));
    const byte = f.let(bitmap.add(row.shrU(3)));
    f.storeNarrow(1, byte, load.u8(byte).or(load.i32(itemAt(levels, index, 4)).shl(row.and(7))));
  }),
);

export function countOf(levels: Levels, level: number): number {
  if ('level' in levels) return levels.level === level ? levels.length : 0;
  return withWorkbench((bench) => bench.run(COUNT_LEVEL, bench.place(levels), levels.length, level));
}

export function levelCountOf(pages: readonly Levels[]): number {
  return pages.reduce((sum, { length }) => sum + length, 0);
}

/** The address of a page's levels, spelled out. */
export function placeLevels(bench: Workbench, page: Levels): number {
  return bench.place('level' in page ? bench.words(bench.take(4 * page.length), page.length).fill(page.level) : page);
}

/** Which rows have a value, by the definition levels of an optional column that is not nested. */
export function validityOfLevels(pages: readonly Levels[]): Uint8Array {
  return withWorkbench((bench) => {
    const size = Math.ceil(levelCountOf(pages) / 8);
    const bitmap = bench.takeZeros(size);
    let first = 0;
    for (const page of pages) {
      bench.scoped(() => bench.run(MARK_VALUES, placeLevels(bench, page), page.length, bitmap, first));
      first += page.length;
    }
    return bench.copy(bitmap, size);
  });
}

export function joinLevels(pages: readonly Levels[]): Int32Array {
  const joined = new Int32Array(levelCountOf(pages));
  let start = 0;
  for (const levels of pages) {
    if ('level' in levels) joined.fill(levels.level, start, start + levels.length);
    else joined.set(levels, start);
    start += levels.length;
  }
  return joined;
}
