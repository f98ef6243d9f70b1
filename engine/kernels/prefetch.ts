import { load } from '../../wasm/memory.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Field } from '../values/row-layout.ts';
import type { Kernel } from './kernel.ts';

// A processor overlaps cache misses only if their loads are a few instructions apart, and Wasm has no prefetch. So
// work on a large table goes in steps: list the addresses, touch them all in a tight loop, and then do the work.

/** Few enough that what was touched is still in the cache and the TLB when it is used. */
export const STEP_ROWS = 256;
const UNROLLED = 4;

/** A table of up to this many bytes stays in the L2 cache beside the vectors that stream through it. */
export const CACHED_BYTES = 1 << 18;

/** Goes from 0 to `count` in steps, giving each one's first index and its end. */
export function forEachStep({ f }: Kernel, count: I32, body: (first: I32, end: I32) => void): void {
  const step = (first: I32): void => {
    const full = f.let(first.add(STEP_ROWS));
    body(first, f.let(full.ltU(count).select(full, count)));
  };
  f.forRange(0, count, step, STEP_ROWS);
}

/**
 * Brings in the address of each index of a step. The word there may be the address of more: for each of `links` in
 * turn, what lies at that offset from the last word read is brought in too.
 */
export function prefetch(
  k: Kernel,
  first: I32,
  end: I32,
  addressOf: (index: I32) => I32,
  links: readonly number[] = [],
): void {
  const { f } = k;
  // The loops below read a few items too many, which hold zero or an older address.
  const newList = (): number => k.program.zeroedBuffer(4 * (STEP_ROWS + UNROLLED));
  let list = newList();
  const origin = f.let(k.frame.sub(first.shl(2)));
  f.forRange(first, end, (index) => f.store(origin.add(index.shl(2)), addressOf(index), list));
  const listEnd = f.let(origin.add(end.shl(2)));
  for (const link of [0, ...links]) {
    const [from, to] = [list, newList()];
    const loadSome = (item: I32): void => {
      for (let offset = 0; offset < 4 * UNROLLED; offset += 4) {
        f.store(item, load.i32(load.i32(item, from + offset), link), to + offset);
      }
    };
    f.forRange(k.frame, listEnd, loadSome, 4 * UNROLLED);
    list = to;
  }
}

/** The links from an entry's address to the entry, and on to the bytes of the first string among these fields. */
export function linksTo(fields: readonly Field[]): number[] {
  const text = fields.find(({ format }) => format.form === 'bytes');
  return text ? [text.format.offset, 0] : [0];
}

/** Fields that start further apart than this often lie in two cache lines. */
const NEAR_BYTES = 8;

/** Brings in some fields of each index's entry, and the bytes of the first string among them. */
export function prefetchFields(
  k: Kernel,
  first: I32,
  end: I32,
  entryOf: (index: I32) => I32,
  fields: readonly Field[],
): void {
  const text = fields.find(({ format }) => format.form === 'bytes');
  const offsets = fields.map(({ format }) => format.offset);
  const start = text?.format.offset ?? Math.min(...offsets);
  prefetch(k, first, end, (index) => entryOf(index).add(start), text ? [0] : []);
  const furthest = offsets.reduce((a, b) => (Math.abs(b - start) > Math.abs(a - start) ? b : a));
  if (Math.abs(furthest - start) > NEAR_BYTES)
    prefetch(k, first, end, (index) => entryOf(index).add(furthest > start ? furthest + NEAR_BYTES : furthest));
}
