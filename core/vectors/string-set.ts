import { viewOf } from './read.ts';
import { copyBytes } from './slice.ts';
import type { ByteStrings } from './vector.ts';

/** Chosen at random, so that no file can be made to fill one bucket. Codes do not depend on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

function hashBytes(view: DataView, start: number, end: number): number {
  let hash = SEED ^ (end - start);
  if (end - start < 4) {
    for (let at = start; at < end; at++) hash = mix(hash, view.getUint8(at));
  } else {
    for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true));
    hash = mix(hash, view.getInt32(end - 4, true));
  }
  hash = Math.imul(hash, 0x85ebca6b);
  return hash ^ (hash >>> 13);
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Gives each distinct byte string a code, counting from 0. Entries never change, so an earlier `strings` stays true. */
export class StringSet {
  size = 0;
  private offsets = new Int32Array(17);
  private bytes = new Uint8Array(256);
  private view = viewOf(this.bytes);
  /** Open addressing, at most a quarter full. A slot holds a code plus one. */
  private slots = new Int32Array(64);

  static of({ offsets, values }: ByteStrings): StringSet {
    const set = new StringSet();
    const view = viewOf(values);
    for (let index = 1; index < offsets.length; index++) set.add(view, offsets[index - 1], offsets[index]);
    return set;
  }

  get byteLength(): number {
    return this.offsets[this.size];
  }

  get strings(): ByteStrings {
    return { offsets: this.offsets.subarray(0, this.size + 1), values: this.bytes.subarray(0, this.byteLength) };
  }

  /** The code of the bytes from `start` to `end`, which are added if they are new. */
  add(source: DataView, start: number, end: number): number {
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = hashBytes(source, start, end) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      if (this.holds(slots[slot] - 1, source, start, end - start)) return slots[slot] - 1;
    }
    slots[slot] = this.size + 1;
    return this.append(source, start, end - start);
  }

  private holds(code: number, source: DataView, start: number, length: number): boolean {
    const { view, offsets } = this;
    const entry = offsets[code];
    if (offsets[code + 1] - entry !== length) return false;
    let at = 0;
    for (; at + 4 <= length; at += 4) {
      if (view.getInt32(entry + at, true) !== source.getInt32(start + at, true)) return false;
    }
    for (; at < length; at++) if (view.getUint8(entry + at) !== source.getUint8(start + at)) return false;
    return true;
  }

  private append(source: DataView, start: number, length: number): number {
    const end = this.byteLength;
    if (end + length > this.bytes.length) {
      const bytes = new Uint8Array(2 * end + length);
      bytes.set(this.bytes.subarray(0, end));
      this.bytes = bytes;
      this.view = viewOf(bytes);
    }
    copyBytes(source, start, this.view, end, length);
    this.offsets[++this.size] = end + length;
    if (this.size + 1 === this.offsets.length) this.grow();
    return this.size - 1;
  }

  private grow(): void {
    const offsets = new Int32Array(4 * this.size + 1);
    offsets.set(this.offsets);
    const slots = new Int32Array(4 * this.slots.length);
    const mask = slots.length - 1;
    for (let code = 0; code < this.size; code++) {
      let slot = hashBytes(this.view, offsets[code], offsets[code + 1]) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = code + 1;
    }
    this.offsets = offsets;
    this.slots = slots;
  }
}
