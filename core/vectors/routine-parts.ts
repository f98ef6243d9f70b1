import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { load, type Width } from '../../wasm/memory.ts';
import { type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { i8x16 } from '../../wasm/simd.ts';

/* What the workbench's routines have in common. */

const GOLDEN_RATIO = 0x9e3779b97f4a7c15n;

/** One routine for each width. */
export function byWidth<T>(make: (width: Width) => T): Readonly<Record<Width, T>> {
  return { 1: make(1), 2: make(2), 4: make(4), 8: make(8) };
}

/** One routine for each width of a dictionary's codes. */
export function byCodeWidth<T>(make: (width: 1 | 2 | 4) => T): Readonly<Record<1 | 2 | 4, T>> {
  return { 1: make(1), 2: make(2), 4: make(4) };
}

/** The address of an array's item. */
export function itemAt(array: I32, index: I32, width: number): I32 {
  return array.add(Number.isInteger(Math.log2(width)) ? index.shl(Math.log2(width)) : index.mul(width));
}

export function bitAt(bitmap: I32, index: I32): I32 {
  return load
    .u8(bitmap.add(index.shrU(3)))
    .shrU(index.and(7))
    .and(1);
}

/** Calls `visit` with the place of each of a bitmap's `count` bits that is `wanted`. A word at a time, to branch less. */
export function forEachBit(
  f: FunctionBuilder,
  bitmap: I32,
  count: I32,
  wanted: 0 | 1,
  visit: (index: I32) => void,
): void {
  const visitWord = (first: I32, done: Label): void => {
    const word = load.i64(bitmap.add(first.shrU(3)));
    const bits = f.variable(wanted ? word : word.xor(-1));
    f.while(bits.ne(0), () => {
      const index = f.let(first.add(bits.trailingZeros().toI32()));
      f.jumpIf(index.geU(count), done);
      f.set(bits, bits.and(bits.sub(1)));
      visit(index);
    });
  };
  f.forRange(0, count, visitWord, 64);
}

/** Calls `visit` for each row that is not NULL. A column without NULLs has its bitmap at address 0. */
export function forEachValid(
  f: FunctionBuilder,
  { count, validity }: { count: I32; validity: I32 },
  visit: (row: I32) => void,
): void {
  f.if(
    validity,
    () => forEachBit(f, validity, count, 1, visit),
    () => f.forRange(0, count, visit),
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

/** The place of the first byte at which two strings differ; at least `length` if there is none before it. It reads up to sixteen more. */
export function firstDifference(f: FunctionBuilder, a: I32, b: I32, length: I32): I32 {
  const at = f.variable(i32(0));
  f.loop((again) => {
    const same = i8x16.bitmask(i8x16.eq(load.v128(a.add(at)), load.v128(b.add(at))));
    const run = f.let(same.xor(-1).trailingZeros());
    f.increment(at, run);
    f.jumpIf(run.eq(16).and(at.ltU(length)), again);
  });
  return at;
}

/** Whether two addresses hold the same bytes. The arguments are read more than once. */
export function sameBytes(f: FunctionBuilder, a: I32, b: I32, length: I32): I32 {
  return firstDifference(f, a, b, length).geU(length);
}
