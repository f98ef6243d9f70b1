// Copies single rows of a chunk into the heap, each to the place that it would have in a copy of the whole vector.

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
