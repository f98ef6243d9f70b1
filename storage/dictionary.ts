import { NARROW } from '../core/vectors/integer-routines.ts';
import { longestEntry } from '../core/vectors/longest-string.ts';
import { bufferOf, bytesOf, type VectorOf, wordsOf } from '../core/vectors/read.ts';
import { byCodeWidth, forEachValid, itemAt } from '../core/vectors/routine-parts.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import { listValidRows, StringSet } from '../core/vectors/string-set.ts';
import type { ByteStrings, CodeWidth } from '../core/vectors/vector.ts';
import { copyInto, type Workbench, withWorkbench } from '../core/vectors/workbench.ts';
import { load, loadUnsigned } from '../wasm/memory.ts';
import { routine } from '../wasm/routine.ts';
import { I32, i32 } from '../wasm/scalars.ts';
import { footprintOf, type Slabs, spanBytes } from './slabs.ts';
import type { StoredDictionary } from './table-version.ts';

// Stores a text column as codes into a list of its distinct strings.

const ONE_BYTE_ENTRIES = 256;
const TWO_BYTE_ENTRIES = 65_536;
const MAX_ENTRIES = 2 ** 18;
/** A dictionary with wider codes must spare a query much work, and be quick to copy. */
const LARGE = { repeats: 8, bytes: 4 * 2 ** 20 };
/** A query copies the whole dictionary into its heap. */
const MAX_BYTES = 16 * 2 ** 20;
const LIMITS = { size: MAX_ENTRIES, bytes: MAX_BYTES };

/**
 * The index of each dictionary that an append made, kept so that the next append need not hash every entry again.
 * A writer takes it away, and with it any right to fill the spare room in the dictionary's slab.
 */
const indexes = new WeakMap<StoredDictionary, { readonly set: StringSet; readonly ownsRoom: boolean }>();

/** What a translation holds for an entry that has no code here yet. */
const UNKNOWN = -1;

/** Lists the entries that rows use and that have no code yet, each once, and returns how many there are. */
const LIST_NEW_ENTRIES = byCodeWidth((width) =>
  routine('listNewEntries', [I32, I32, I32, I32, I32], [I32], (f, entries, count, validity, translation, list) => {
    const listed = f.variable(i32(0));
    forEachValid(f, { count, validity }, (row) => {
      const entry = f.let(loadUnsigned(width, itemAt(entries, row, width)));
      f.if(load.i32(itemAt(translation, entry, 4)).eq(UNKNOWN), () => {
        f.store(itemAt(translation, entry, 4), i32(0));
        f.store(itemAt(list, listed, 4), entry);
        f.increment(listed);
      });
    });
    f.return(listed);
  }),
);

/** By the width of the foreign codes and then of our own. */
const TRANSLATE = byCodeWidth((from) =>
  byCodeWidth((to) =>
    routine('translate', [I32, I32, I32, I32, I32], [], (f, entries, count, validity, translation, out) =>
      forEachValid(f, { count, validity }, (row) => {
        const entry = loadUnsigned(from, itemAt(entries, row, from));
        f.storeNarrow(to, itemAt(out, row, to), load.i32(itemAt(translation, entry, 4)));
      }),
    ),
  ),
);

/** The codes here of a foreign dictionary's entries. */
interface Translation {
  readonly from: ByteStrings;
  readonly codes: Int32Array;
  unknownCount: number;
}

/** Whether so many distinct strings, of so many bytes in all, are worth a dictionary among so many values. */
export function dictionaryPays(distinct: number, bytes: number, valueCount: number): boolean {
  if (distinct <= TWO_BYTE_ENTRIES) return distinct > 0 && distinct <= Math.max(ONE_BYTE_ENTRIES, valueCount / 2);
  return distinct <= Math.min(MAX_ENTRIES, valueCount / LARGE.repeats) && bytes <= LARGE.bytes;
}

export function readDictionary(slabs: readonly SharedArrayBuffer[], stored: StoredDictionary): ByteStrings {
  return { offsets: wordsOf(spanBytes(slabs, stored.offsets)), values: spanBytes(slabs, stored.values) };
}

/** One column's dictionary while it is written. It only grows, so the codes already stored stay right. */
export class DictionaryBuilder {
  private readonly set: StringSet;
  private readonly base?: StoredDictionary;
  private readonly mayExtendBase: boolean;
  /** Of the last foreign dictionary, which the slices of a batch share, and so do the batches of a query. */
  private translation?: Translation;

  constructor(slabs: Slabs, base?: StoredDictionary) {
    const index = base && indexes.get(base);
    if (base) indexes.delete(base);
    this.base = base;
    this.mayExtendBase = index?.ownsRoom ?? false;
    this.set = index?.set ?? new StringSet(LIMITS, base && readDictionary(slabs.buffers, base));
  }

  get size(): number {
    return this.set.size;
  }

  get width(): CodeWidth {
    return this.size <= ONE_BYTE_ENTRIES ? 1 : this.size <= TWO_BYTE_ENTRIES ? 2 : 4;
  }

  get strings(): ByteStrings {
    return this.set.strings;
  }

  /** Of the entries that this write has added. */
  get longestBytes(): number {
    return longestEntry(this.strings.offsets.subarray(this.base?.size ?? 0));
  }

  /** The rows as codes of the current width, or undefined if the dictionary has outgrown its limits. */
  encode(vector: VectorOf<'bytes' | 'dictionary'>): VectorOf<'dictionary'> | undefined {
    const values = withWorkbench((bench) =>
      vector.layout === 'bytes' ? this.lookUp(bench, vector) : this.translate(bench, vector),
    );
    const { width, strings: dictionary } = this;
    if (width === 4 && dictionary.values.length > LARGE.bytes) return undefined;
    return values && { layout: 'dictionary', width, values, dictionary, validity: vector.validity };
  }

  private lookUp(bench: Workbench, vector: VectorOf<'bytes'>): Uint8Array | undefined {
    const count = rowCountOf(vector);
    const codes = bench.words(bench.takeZeros(4 * count), count);
    if (!this.set.addAll(bench, vector, listValidRows(bench, count, vector.validity), codes)) return undefined;
    bench.run(NARROW[4][this.width], codes.byteOffset, count);
    return bench.copy(codes.byteOffset, this.width * count);
  }

  /** Adds only the entries that rows use, so the size is the exact number of distinct values. */
  private translate(bench: Workbench, vector: VectorOf<'dictionary'>): Uint8Array | undefined {
    const { dictionary, width } = vector;
    const size = dictionary.offsets.length - 1;
    if (this.translation?.from !== dictionary) {
      this.translation = { from: dictionary, codes: new Int32Array(size).fill(UNKNOWN), unknownCount: size };
    }
    const { translation } = this;
    const count = rowCountOf(vector);
    const rows = [bench.place(vector.values), count, bench.place(vector.validity)] as const;
    const known = bench.place(translation.codes);
    if (translation.unknownCount > 0) {
      const list = bench.take(4 * count);
      const listed = bench.run(LIST_NEW_ENTRIES[width], ...rows, known, list);
      translation.unknownCount -= listed;
      if (!this.set.addAll(bench, dictionary, bench.words(list, listed), bench.words(known, size))) return undefined;
      copyInto(bufferOf(bytesOf(translation.codes)), 0, bench.bytes(known, 4 * size));
    }
    const codes = bench.takeZeros(this.width * count);
    bench.run(TRANSLATE[width][this.width], ...rows, known, codes);
    return bench.copy(codes, this.width * count);
  }

  /** Stores the dictionary in a slab of its own. New entries go after the old, which older versions never read past. */
  store(slabs: Slabs): StoredDictionary {
    const { base, size } = this;
    const stored = base?.size === size ? base : (this.extendBase(slabs) ?? this.storeAnew(slabs));
    if (base) indexes.set(stored, { set: this.set, ownsRoom: stored !== base || this.mayExtendBase });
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
