import { load } from '../wasm/memory.ts';
import type { I32 } from '../wasm/scalars.ts';
import type { Kernel } from './kernel.ts';

// A processor overlaps cache misses only if their loads are a few instructions apart, and Wasm has no prefetch. So
// work on a large table goes in steps: list the addresses, touch them all in a tight loop, and then do the work.

/** Few enough that what was touched is still in the cache and the TLB when it is used. */
const STEP_ROWS = 256;
const UNROLLED = 4;

/** A table of up to this many bytes is near enough without. */
export const CACHED_BYTES = 1 << 20;

/** Goes from 0 to `count` in steps, giving each one's first index and its end. */
export function forEachStep({ f }: Kernel, count: I32, body: (first: I32, end: I32) => void): void {
  const step = (first: I32): void => {
    const full = f.let(first.add(STEP_ROWS));
    body(first, f.let(full.ltU(count).select(full, count)));
  };
  f.forRange(0, count, step, STEP_ROWS);
}

/** Brings in the address of each index of a step, and with `depth` 2 also the address that is stored there. */
export function prefetch(k: Kernel, first: I32, end: I32, addressOf: (index: I32) => I32, depth: 1 | 2 = 1): void {
  const { f } = k;
  // The loops below read a few items too many, which hold zero or an older address.
  const list = k.program.zeroedBuffer(4 * (STEP_ROWS + UNROLLED));
  const loaded = k.program.zeroedBuffer(4 * (STEP_ROWS + UNROLLED));
  const origin = f.let(k.frame.sub(first.shl(2)));
  f.forRange(first, end, (index) => f.store(origin.add(index.shl(2)), addressOf(index), list));
  const listEnd = f.let(origin.add(end.shl(2)));
  const loadAll = (from: number, to: number): void => {
    const loadSome = (item: I32): void => {
      for (let offset = 0; offset < 4 * UNROLLED; offset += 4)
        f.store(item, load.i32(load.i32(item, from + offset)), to + offset);
    };
    f.forRange(k.frame, listEnd, loadSome, 4 * UNROLLED);
  };
  loadAll(list, loaded);
  if (depth === 2) loadAll(loaded, k.program.buffer(4 * (STEP_ROWS + UNROLLED)));
}
