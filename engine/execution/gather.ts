// Copies single rows of a chunk into the heap, each to the place that it would have in a copy of the whole vector.

import { MAX_VECTOR_ROWS } from '../runtime/heap.ts';

interface SlabViews {
  readonly bytes: Uint8Array;
  readonly halves: Uint16Array;
  readonly words: Uint32Array;
}

const slabViews = new WeakMap<SharedArrayBuffer, SlabViews>();

export function viewsOf(slab: SharedArrayBuffer): SlabViews {
  let views = slabViews.get(slab);
  if (!views) {
    const { byteLength } = slab;
    const halves = new Uint16Array(slab, 0, Math.floor(byteLength / 2));
    views = { bytes: new Uint8Array(slab), halves, words: new Uint32Array(slab, 0, Math.floor(byteLength / 4)) };
    slabViews.set(slab, views);
  }
  return views;
}

/** The words to touch, with room to pad the last four, and one for the result. */
const listed = new Int32Array(MAX_VECTOR_ROWS + 4);

/**
 * Brings some rows of a chunk into the cache. A processor overlaps misses only if their loads are a few instructions apart,
 * which those of a gather are not. `from` and `width` are in bytes.
 */
export function touchRows(
  source: Uint32Array,
  from: number,
  width: number,
  rows: Uint16Array,
  lane: number,
  count: number,
): void {
  for (let index = 0; index < count; index++) listed[index] = (from + rows[lane + index] * width) >>> 2;
  listed[count] = listed[count + 1] = listed[count + 2] = listed[0];
  let touched = 0;
  for (let index = 0; index < count; index += 4) {
    touched ^=
      source[listed[index]] ^ source[listed[index + 1]] ^ source[listed[index + 2]] ^ source[listed[index + 3]];
  }
  listed[MAX_VECTOR_ROWS + 3] = touched;
}

// One function for each kind of array, so that each stays monomorphic.

export function gatherBytes(
  source: Uint8Array,
  from: number,
  target: Uint8Array,
  to: number,
  rows: Uint16Array,
  lane: number,
  count: number,
): void {
  for (let index = lane; index < lane + count; index++) target[to + rows[index]] = source[from + rows[index]];
}

export function gatherHalves(
  source: Uint16Array,
  from: number,
  heap: Uint16Array,
  to: number,
  lane: number,
  count: number,
): void {
  for (let index = lane; index < lane + count; index++) heap[to + heap[index]] = source[from + heap[index]];
}

/** Copies `length` words for each row, whose own start every `stride` words. */
export function gatherWords(
  source: Uint32Array,
  from: number,
  target: Uint32Array,
  to: number,
  rows: Uint16Array,
  lane: number,
  count: number,
  stride: number,
  length: number,
): void {
  for (let word = 0; word < length; word++) {
    for (let index = lane; index < lane + count; index++) {
      const place = rows[index] * stride + word;
      target[to + place] = source[from + place];
    }
  }
}
