import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, type Width } from '../../wasm/memory.ts';
import { type I32, type I64, i64 } from '../../wasm/scalars.ts';

/* What the workbench's routines have in common. */

const GOLDEN_RATIO = 0x9e3779b97f4a7c15n;

/** One routine for each width. */
export function byWidth<T>(make: (width: Width) => T): Readonly<Record<Width, T>> {
  return { 1: make(1), 2: make(2), 4: make(4), 8: make(8) };
}

/** The address of an array's item. */
export function itemAt(array: I32, index: I32, width: number): I32 {
  return array.add(index.shl(Math.log2(width)));
}

/** Calls `visit` for each row that is not NULL. A column without NULLs has its bitmap at address 0. */
export function forEachValid(
  f: FunctionBuilder,
  { from = 0, count, validity }: { from?: I32 | number; count: I32; validity: I32 },
  visit: (row: I32) => void,
): void {
  const isValid = (row: I32): I32 =>
    load
      .u8(validity.add(row.shrU(3)))
      .shrU(row.and(7))
      .and(1);
  f.if(
    validity,
    () => f.forRange(from, count, (row) => f.if(isValid(row), () => visit(row))),
    () => f.forRange(from, count, visit),
  );
}

/** Copies 16 bytes at a time, so it may write that many past the end. */
export function copyString(f: FunctionBuilder, target: I32, source: I32, length: I32): void {
  f.forRange(0, length, (at) => f.store(target.add(at), load.v128(source.add(at))), 16);
}

/** Gives `visit` the places of a string's 64-bit words, and a mask of the bytes in each that belong to it. */
export function forEachWord(f: FunctionBuilder, length: I32, visit: (at: I32, mask: I64) => void): void {
  const whole = f.let(length.and(-8));
  f.forRange(0, whole, (at) => visit(at, i64(-1)), 8);
  visit(whole, i64(1).shl(length.and(7).shl(3).toI64U()).sub(1));
}

/** Stirs a word into a hash. The upper bits of the result are the better ones. */
export function mixed(f: FunctionBuilder, hash: I64, word: I64): I64 {
  const product = f.let(hash.xor(word).mul(GOLDEN_RATIO));
  return product.xor(product.shrU(32));
}

export function hashOfString(f: FunctionBuilder, start: I32, length: I32): I64 {
  const hash = f.variable(length.toI64U().mul(GOLDEN_RATIO));
  forEachWord(f, length, (at, mask) => f.set(hash, mixed(f, hash, load.i64(start.add(at)).and(mask))));
  return hash;
}
