import { encodeStrings, MAX_CODES } from '../core/vectors/cut-strings.ts';
import { NARROW } from '../core/vectors/integer-routines.ts';
import { bytesOf, codesOf, isValid, type VectorOf, viewOf, wordsOf } from '../core/vectors/read.ts';
import { forEachValid, itemAt } from '../core/vectors/routine-parts.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import { StringSet } from '../core/vectors/string-set.ts';
import type { ByteStrings } from '../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../core/vectors/workbench.ts';
import { load, loadUnsigned } from '../wasm/memory.ts';
import { type Routine, routine } from '../wasm/routine.ts';
import { I32 } from '../wasm/scalars.ts';
import { footprintOf, type Slabs, spanBytes } from './slabs.ts';
import type { StoredDictionary } from './table-version.ts';

const MAX_ENTRIES = 65_536;
const ONE_BYTE_ENTRIES = 256;
/** A query copies the whole dictionary into its heap. */
const MAX_BYTES = 16 * 2 ** 20;

/**
 * The index of each dictionary that an append made, kept so that the next append need not hash every entry again.
 * A writer takes it away, and with it the sole right to fill the spare room in the dictionary's slab.
 */
const indexes = new WeakMap<StoredDictionary, StringSet>();

/** Writes the known codes of entries from a row on, and returns the first row whose entry has none. */
function translator(width: 1 | 2 | 4): Routine<[I32, I32, I32, I32, I32, I32], [I32]> {
  return routine(
    'translate',
    [I32, I32, I32, I32, I32, I32],
    [I32],
    (f, entries, from, count, validity, known, out) => {
      forEachValid(f, { from, count, validity }, (row) => {
        const code = f.let(load.i32(itemAt(known, loadUnsigned(width, itemAt(entries, row, width)), 4)));
        f.if(code.lt(0), () => f.return(row));
        f.store(itemAt(out, row, 4), code);
      });
      f.return(count);
    },
  );
}

const TRANSLATE = { 1: translator(1), 2: translator(2), 4: translator(4) };

/** Whether so many distinct strings, among so many values, are worth a dictionary. */
export function dictionaryPays(distinct: number, valueCount: number): boolean {
  return distinct > 0 && distinct <= Math.max(ONE_BYTE_ENTRIES, Math.min(MAX_ENTRIES, valueCount / 2));
}

export function readDictionary(slabs: readonly SharedArrayBuffer[], stored: StoredDictionary): ByteStrings {
  return { offsets: wordsOf(spanBytes(slabs, stored.offsets)), values: spanBytes(slabs, stored.values) };
}

/** Coding a slice on its own first, where it has few distinct values, leaves only those to be looked up. */
function precoded(bench: Workbench, vector: VectorOf<'bytes'>): VectorOf<'bytes' | 'dictionary'> {
  const count = rowCountOf(vector);
  if (count <= MAX_CODES) return vector;
  const coded = encodeStrings(bench, { bytes: vector.values, bounds: vector.offsets, stride: 1, count });
  return coded ? { ...coded, validity: vector.validity } : vector;
}

/** One column's dictionary while it is written. It only grows, so the codes already stored stay right. */
export class DictionaryBuilder {
  private readonly set: StringSet;
  private readonly base?: StoredDictionary;
  private readonly mayExtendBase: boolean;
  /** The codes here of the last foreign dictionary's entries, or -1. Slices of one batch share a dictionary. */
  private translation?: { readonly from: ByteStrings; readonly codes: Int32Array };

  constructor(slabs: Slabs, base?: StoredDictionary) {
    const index = base && indexes.get(base);
    if (base) indexes.delete(base);
    this.base = base;
    this.mayExtendBase = index !== undefined;
    this.set = index ?? (base ? StringSet.of(readDictionary(slabs.buffers, base)) : new StringSet());
  }

  get size(): number {
    return this.set.size;
  }

  get width(): 1 | 2 {
    return this.size <= ONE_BYTE_ENTRIES ? 1 : 2;
  }

  get strings(): ByteStrings {
    return this.set.strings;
  }

  /** The rows as codes of the current width, or undefined if the dictionary has outgrown its limits. */
  encode(vector: VectorOf<'bytes' | 'dictionary'>): VectorOf<'dictionary'> | undefined {
    return withWorkbench((bench) => {
      const count = rowCountOf(vector);
      const address = bench.take(4 * count);
      const codes = bench.words(address, count).fill(0);
      const rows = vector.layout === 'bytes' && this.size <= MAX_CODES ? precoded(bench, vector) : vector;
      const fits = rows.layout === 'bytes' ? this.lookUp(rows, codes) : this.translate(bench, rows, codes);
      if (!fits) return undefined;
      const { width, strings: dictionary } = this;
      bench.run(NARROW[4][width], address, count);
      const values = bench.copy(address, width * count);
      return { layout: 'dictionary', width, values, dictionary, validity: vector.validity };
    });
  }

  private get overflows(): boolean {
    return this.set.size > MAX_ENTRIES || this.set.byteLength > MAX_BYTES;
  }

  private lookUp({ offsets, values, validity }: VectorOf<'bytes'>, codes: Int32Array): boolean {
    const view = viewOf(values);
    for (let row = 0; row < codes.length; row++) {
      if (!isValid(validity, row)) continue;
      codes[row] = this.set.add(view, offsets[row], offsets[row + 1]);
      if (this.overflows) return false;
    }
    return true;
  }

  /** Adds only the entries that rows use, so the size is the exact number of distinct values. */
  private translate(bench: Workbench, vector: VectorOf<'dictionary'>, codes: Int32Array): boolean {
    const { dictionary, width } = vector;
    if (this.translation?.from !== dictionary) {
      this.translation = { from: dictionary, codes: new Int32Array(dictionary.offsets.length).fill(-1) };
    }
    const known = this.translation.codes;
    const [foreign, validity, table] = [vector.values, vector.validity, known].map((array) => bench.place(array));
    const [entries, placed] = [codesOf(vector), bench.words(table, known.length)];
    const view = viewOf(dictionary.values);
    for (let row = 0; ; ) {
      row = bench.run(TRANSLATE[width], foreign, row, codes.length, validity, table, codes.byteOffset);
      if (row === codes.length) return true;
      const entry = entries[row];
      known[entry] = this.set.add(view, dictionary.offsets[entry], dictionary.offsets[entry + 1]);
      placed[entry] = known[entry];
      if (this.overflows) return false;
    }
  }

  /** Stores the dictionary in a slab of its own. New entries go after the old, which older versions never read past. */
  store(slabs: Slabs): StoredDictionary {
    const { base, size } = this;
    const unchanged = this.mayExtendBase && base?.size === size;
    const stored = unchanged ? base : (this.extendBase(slabs) ?? this.storeAnew(slabs));
    if (base) indexes.set(stored, this.set);
    return stored;
  }

  private extendBase(slabs: Slabs): StoredDictionary | undefined {
    const { base, size } = this;
    if (!base || !this.mayExtendBase) return undefined;
    const { offsets, values } = this.strings;
    const room = slabs.buffers[base.values.slab].byteLength - base.values.offset;
    if (offsets.byteLength > base.values.offset || values.length > room) return undefined;
    const stored = {
      size,
      offsets: { ...base.offsets, length: offsets.byteLength },
      values: { ...base.values, length: values.length },
    };
    slabs.read(stored.offsets).set(bytesOf(offsets).subarray(base.offsets.length), base.offsets.length);
    slabs.read(stored.values).set(values.subarray(base.values.length), base.values.length);
    return stored;
  }

  private storeAnew(slabs: Slabs): StoredDictionary {
    const { offsets, values } = this.strings;
    const growth = this.base ? 2 : 1;
    const valuesAt = footprintOf(offsets.byteLength * growth);
    const slab = slabs.create(valuesAt + footprintOf(values.length * growth));
    const stored = {
      size: this.size,
      offsets: { slab, offset: 0, length: offsets.byteLength },
      values: { slab, offset: valuesAt, length: values.length },
    };
    slabs.read(stored.offsets).set(bytesOf(offsets));
    slabs.read(stored.values).set(values);
    return stored;
  }
}
