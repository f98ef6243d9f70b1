import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { bufferOf, bytesOf, viewOf } from './read.ts';
import { forEachValid, itemAt } from './routine-parts.ts';
import { copyBytes } from './slice.ts';
import { ADD_STRINGS, hashBytes, SEED, SET } from './string-hash.ts';
import type { ByteStrings } from './vector.ts';
import { copyInto, type Workbench, withWorkbench } from './workbench.ts';

const SLOTS_PER_ENTRY = 2;
/** One lookup in JavaScript takes as long as copying so many bytes to the workbench. */
const BYTES_PER_LOOKUP = 1024;

const LIST_VALID = routine('listValid', [I32, I32, I32], [I32], (f, count, validity, list) => {
  const listed = f.variable(i32(0));
  forEachValid(f, { count, validity }, (row) => {
    f.store(itemAt(list, listed, 4), row);
    f.increment(listed);
  });
  f.return(listed);
});

/** The rows that are not NULL, on the workbench. */
export function listValidRows(bench: Workbench, count: number, validity?: Uint8Array): Int32Array {
  const list = bench.take(4 * count);
  return bench.words(list, bench.run(LIST_VALID, count, bench.place(validity), list));
}

/** Gives each distinct byte string a code, counting from 0. Entries never change, so an earlier `strings` stays true. */
export class StringSet {
  size = 0;
  private offsets = new Int32Array(257);
  private bytes = new Uint8Array(1024);
  /** Open addressing. A slot holds a code plus one. */
  private slots = new Int32Array(256 * SLOTS_PER_ENTRY);

  constructor(
    private readonly limits: { readonly size: number; readonly bytes: number },
    distinct?: ByteStrings,
  ) {
    if (distinct) this.rebuild(distinct, distinct.offsets.length - 1, distinct.values.length);
  }

  get strings(): ByteStrings {
    const { offsets, size } = this;
    return { offsets: offsets.subarray(0, size + 1), values: this.bytes.subarray(0, offsets[size]) };
  }

  /**
   * Finds or adds the listed strings, and writes each one's code at its own place in `codes`. Both are on the
   * workbench. Returns false if one would take the set past its limits.
   */
  addAll(bench: Workbench, source: ByteStrings, list: Int32Array, codes: Int32Array): boolean {
    for (let rest = list; rest.length > 0; ) {
      const copied = this.slots.byteLength + this.offsets[this.size] + source.values.length;
      const isFew = rest.length * BYTES_PER_LOOKUP < copied;
      rest = rest.subarray(isFew ? this.addFew(source, rest, codes) : this.addMany(bench, source, rest, codes));
      if (rest.length > 0 && !this.makeRoom(source.offsets[rest[0] + 1] - source.offsets[rest[0]])) return false;
    }
    return true;
  }

  /** Like `addFew`, it returns how many of the strings there was room for. */
  private addMany(bench: Workbench, source: ByteStrings, list: Int32Array, codes: Int32Array): number {
    return bench.scoped(() => {
      const { slots, offsets, bytes, size } = this;
      const placed = { slots: bench.place(slots), offsets: bench.place(offsets), bytes: bench.take(bytes.length) };
      copyInto(bench.bytes(placed.bytes, bytes.length), 0, bytes.subarray(0, offsets[size]));
      const fields = {
        ...placed,
        seed: SEED,
        mask: slots.length - 1,
        maxSize: offsets.length - 1,
        maxBytes: bytes.length,
        size,
      };
      const set = bench.words(bench.take(4 * (SET.size + 1)), SET.size + 1);
      for (const [name, value] of Object.entries(fields)) set[SET[name as keyof typeof SET]] = value;
      const strings = [bench.place(source.offsets), bench.place(source.values)] as const;
      const added = bench.run(ADD_STRINGS, set.byteOffset, ...strings, list.byteOffset, list.length, codes.byteOffset);
      this.size = set[SET.size];
      if (this.size > size) {
        copyInto(bufferOf(bytesOf(slots)), 0, bench.bytes(placed.slots, slots.byteLength));
        copyInto(bufferOf(bytesOf(offsets)), 0, bench.bytes(placed.offsets, 4 * (this.size + 1)));
        copyInto(bufferOf(bytes), 0, bench.bytes(placed.bytes, offsets[this.size]));
      }
      return added;
    });
  }

  private addFew(source: ByteStrings, list: Int32Array, codes: Int32Array): number {
    const { slots, offsets, bytes } = this;
    const [from, own, mask] = [viewOf(source.values), viewOf(bytes), slots.length - 1];
    for (let place = 0; place < list.length; place++) {
      const start = source.offsets[list[place]];
      const length = source.offsets[list[place] + 1] - start;
      let slot = hashBytes(from, start, start + length) & mask;
      for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
        const entry = offsets[slots[slot] - 1];
        if (offsets[slots[slot]] - entry === length && areEqual(own, entry, from, start, length)) break;
      }
      if (slots[slot] === 0) {
        const end = offsets[this.size];
        if (this.size + 1 === offsets.length || end + length > bytes.length) return place;
        copyBytes(from, start, own, end, length);
        offsets[++this.size] = end + length;
        slots[slot] = this.size;
      }
      codes[list[place]] = slots[slot] - 1;
    }
    return list.length;
  }

  private makeRoom(length: number): boolean {
    const { size, strings, limits } = this;
    const needed = strings.values.length + length;
    if (size >= limits.size || needed > limits.bytes) return false;
    if (size + 1 === this.offsets.length) this.rebuild(strings, size + 1, 2 * needed);
    else {
      this.bytes = new Uint8Array(Math.min(limits.bytes, 2 * needed));
      this.bytes.set(strings.values);
    }
    return true;
  }

  /** Starts again from distinct strings, with room for at least so many entries and bytes. */
  private rebuild(distinct: ByteStrings, size: number, bytes: number): void {
    const capacity = 2 ** Math.ceil(Math.log2(Math.max(size, 256)));
    this.size = 0;
    this.offsets = new Int32Array(capacity + 1);
    this.slots = new Int32Array(capacity * SLOTS_PER_ENTRY);
    this.bytes = new Uint8Array(Math.min(this.limits.bytes, bytes));
    withWorkbench((bench) => {
      const list = listValidRows(bench, distinct.offsets.length - 1);
      this.addMany(bench, distinct, list, list);
    });
  }
}

function areEqual(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  for (; at < length; at++) if (a.getUint8(aStart + at) !== b.getUint8(bStart + at)) return false;
  return true;
}
