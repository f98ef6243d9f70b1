import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import { i8x16, type V128 } from '../../wasm/simd.ts';
import { cellAt, DEFERRED, lengthOf, startOf } from './cells.ts';

/* What the routines that quote CSV fields and JSON strings have in common. */

export const QUOTE = 0x22;

export interface CellText {
  readonly cell: I32;
  readonly start: I32;
  readonly length: I32;
}

/** Visits the cells that are not deferred. A jump to `next` goes on to the following one. */
export function forEachCell(
  f: FunctionBuilder,
  cells: I32,
  count: I32,
  visit: (text: CellText, next: Label) => void,
): void {
  f.forRange(0, count, (row) =>
    f.block((next) => {
      const cell = f.let(cellAt(cells, row));
      const length = f.let(lengthOf(cell));
      f.jumpIf(length.eq(DEFERRED), next);
      visit({ cell, start: f.let(startOf(cell)), length }, next);
    }),
  );
}

/** A test for sixteen bytes at once: which of them equal any of `bytes`. */
export function anyOf(f: FunctionBuilder, bytes: readonly (I32 | number)[]): (chunk: V128) => V128 {
  const splats = bytes.map((byte) => f.hoist(i8x16.splat(i32(byte))));
  return (chunk) => splats.map((splat) => i8x16.eq(chunk, splat)).reduce((a, b) => a.or(b));
}

/** A bit for each byte that a test found, among the first `left` of a chunk. */
export function foundWithin(found: V128, left: I32): I32 {
  return i8x16.bitmask(found).and(i32(1).shl(left.minU(16)).sub(1));
}

export function appendByte(f: FunctionBuilder, cursor: Variable<I32>, byte: I32 | number): void {
  f.storeNarrow(1, cursor, i32(byte));
  f.increment(cursor);
}

/** Copies a text to the cursor, except for the bytes that `isSpecial` finds, which `writeSpecial` must write. */
export function copyEscaping(
  f: FunctionBuilder,
  { start, length }: CellText,
  cursor: Variable<I32>,
  isSpecial: (chunk: V128) => V128,
  writeSpecial: (byte: I32) => void,
): void {
  const copyChunk = (chunkStart: I32, left: I32): void => {
    const found = f.variable(foundWithin(isSpecial(f.let(load.v128(chunkStart))), left));
    const copied = f.variable(i32(0));
    const copyUpTo = (place: I32): void => {
      f.store(cursor, load.v128(chunkStart.add(copied)));
      f.increment(cursor, place.sub(copied));
    };
    f.while(found.ne(0), () => {
      const place = f.let(found.trailingZeros());
      copyUpTo(place);
      writeSpecial(f.let(load.u8(chunkStart.add(place))));
      f.set(copied, place.add(1));
      f.set(found, found.and(found.sub(1)));
    });
    copyUpTo(left.minU(16));
  };
  f.forRange(0, length, (at) => copyChunk(f.let(start.add(at)), f.let(length.sub(at))), 16);
}
