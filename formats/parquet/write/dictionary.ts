import type { VectorOf } from '../../../core/vectors/read.ts';
import { copyString, forEachValid, forEachWord, itemAt, mixed } from '../../../core/vectors/routine-parts.ts';
import { rowCountOf } from '../../../core/vectors/slice.ts';
import type { Workbench } from '../../../core/vectors/workbench.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load, loadSigned, loadUnsigned } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, type I64, i32 } from '../../../wasm/scalars.ts';
import type { ParquetType } from './metadata-types.ts';
import { type PlainVector, plainSizeOf, plainWidthOf, writePlain } from './plain.ts';

/*
 * Finds the distinct values of a column chunk, with a hash table on the workbench. Values are compared by their bits,
 * so 0 and -0 stay apart. Only values that some row has get in: a table's dictionary may hold others, which the query
 * left out and the file must not give away.
 */

export type ChunkVector = PlainVector | VectorOf<'dictionary'>;

/** The addresses of a dictionary's entries, in the PLAIN encoding, and of a 32-bit code for each value. */
export interface ChunkDictionary {
  readonly size: number;
  readonly entries: number;
  readonly entriesEnd: number;
  readonly codes: number;
  readonly codeCount: number;
}

/** The words of the state that the routines share, by their offsets. */
const STATE = { slots: 0, mask: 4, seed: 8, size: 12, maxSize: 16, top: 20, limit: 24, bytes: 28 } as const;
/** A slot holds an entry's address, or 0, and then its code. */
const SLOT_BYTES = 8;
const FULL = -1;

const MAX_ENTRIES = 2 ** 15;
const MAX_ENTRY_BYTES = 2 ** 20;
/** A dictionary pays if its values occur this often on average. */
const LEAST_REPEATS = 4;
/** If nearly all of the first so many values differ, the dictionary will not hold the rest. */
const TRIAL_VALUES = 4096;
const NEARLY_ALL = 31 / 32;
/** Chosen at random, so that no data can be made to fill one bucket. Codes do not depend on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

interface Key {
  readonly hash: I64;
  readonly entryBytes: I32;
  matches(entry: I32): I32;
  write(entry: I32): void;
}

/** Gives a key's code, and adds it if it is new. If there is no room, the routine returns `FULL`. */
function codeOf(f: FunctionBuilder, state: I32, key: Key): I32 {
  const place = f.variable(key.hash.shrU(40).toI32());
  const slot = f.variable(i32(0));
  f.block((found) => {
    f.loop((again) => {
      f.set(slot, itemAt(load.i32(state, STATE.slots), place.and(load.i32(state, STATE.mask)), SLOT_BYTES));
      const entry = f.let(load.i32(slot));
      f.if(entry, () => {
        f.jumpIf(key.matches(entry), found);
        f.increment(place);
        f.jump(again);
      });
    });
    const [size, top] = [f.let(load.i32(state, STATE.size)), f.let(load.i32(state, STATE.top))];
    const isFull = size
      .eq(load.i32(state, STATE.maxSize))
      .or(key.entryBytes.gtU(load.i32(state, STATE.limit).sub(top)));
    f.if(isFull, () => f.return(i32(FULL)));
    key.write(top);
    f.store(slot, top);
    f.store(slot, size, 4);
    f.store(state, size.add(1), STATE.size);
    f.store(state, top.add(key.entryBytes), STATE.top);
  });
  return load.i32(slot, 4);
}

const seedOf = (state: I32): I64 => load.i32(state, STATE.seed).toI64U();

const numberEncoder = (width: 4 | 8) =>
  routine('encodeNumbers', [I32, I32, I32, I32], [I32], (f, state, out, values, end) => {
    const cursor = f.variable(out);
    const encode = (address: I32): void => {
      const value = f.let(loadSigned(width, address));
      const code = codeOf(f, state, {
        hash: mixed(f, seedOf(state), value),
        entryBytes: i32(width),
        matches: (entry) => loadSigned(width, entry).eq(value),
        write: (entry) => f.storeNarrow(width, entry, value),
      });
      f.store(cursor, code);
      f.increment(cursor, 4);
    };
    f.forRange(values, end, encode, width);
    f.return(cursor);
  });

const CODE_OF_STRING = routine('codeOfString', [I32, I32, I32, I32], [I32], (f, state, offsets, values, index) => {
  const offset = f.let(itemAt(offsets, index, 4));
  const [start, length] = [f.let(values.add(load.i32(offset))), f.let(load.i32(offset, 4).sub(load.i32(offset)))];
  const hash = f.variable(mixed(f, seedOf(state), length.toI64U()));
  forEachWord(f, length, (at, mask) => f.set(hash, mixed(f, hash, load.i64(start.add(at)).and(mask))));
  const matches = (entry: I32): I32 => {
    const isSame = f.variable(i32(0));
    f.block((differs) => {
      f.jumpIf(load.i32(entry).ne(length), differs);
      forEachWord(f, length, (at, mask) =>
        f.jumpIf(
          load
            .i64(entry.add(at), 4)
            .xor(load.i64(start.add(at)))
            .and(mask)
            .ne(0),
          differs,
        ),
      );
      f.set(isSame, i32(1));
    });
    return isSame;
  };
  const write = (entry: I32): void => {
    f.store(entry, length);
    copyString(f, entry.add(4), start, length);
  };
  f.return(codeOf(f, state, { hash, entryBytes: length.add(4), matches, write }));
});

/** Writes the code of each row that is not NULL, and gives the end. */
function encodeRows(f: FunctionBuilder, out: I32, count: I32, validity: I32, codeAt: (row: I32) => I32): void {
  const cursor = f.variable(out);
  forEachValid(f, { count, validity }, (row) => {
    const code = codeAt(row);
    f.if(code.eq(FULL), () => f.return(code));
    f.store(cursor, code);
    f.increment(cursor, 4);
  });
  f.return(cursor);
}

const ENCODE_STRINGS = routine(
  'encodeStrings',
  [I32, I32, I32, I32, I32, I32],
  [I32],
  (f, state, out, count, validity, offsets, values) =>
    encodeRows(f, out, count, validity, (row) => f.call(CODE_OF_STRING, state, offsets, values, row)[0]),
);

/** `known` remembers the new code of each old one, so that an entry is hashed once. */
const recoder = (width: 1 | 2 | 4) =>
  routine(
    'recodeStrings',
    [I32, I32, I32, I32, I32, I32, I32, I32],
    [I32],
    (f, state, out, count, validity, offsets, values, oldCodes, known) =>
      encodeRows(f, out, count, validity, (row) => {
        const old = f.let(loadUnsigned(width, itemAt(oldCodes, row, width)));
        const memo = f.let(itemAt(known, old, 4));
        f.if(load.i32(memo).lt(0), () => f.store(memo, f.call(CODE_OF_STRING, state, offsets, values, old)[0]));
        return f.let(load.i32(memo));
      }),
  );

const ENCODE_NUMBERS = { 4: numberEncoder(4), 8: numberEncoder(8) } as const;
const RECODE_STRINGS = { 1: recoder(1), 2: recoder(2), 4: recoder(4) } as const;

/** Appends a vector's codes at `out`, and gives their end or `FULL`. */
function encode(bench: Workbench, state: number, out: number, vector: ChunkVector, physical: ParquetType): number {
  if (vector.layout === 'integer' || vector.layout === 'float') {
    const plain = bench.take(plainSizeOf(vector, physical));
    const encoder = ENCODE_NUMBERS[plainWidthOf(physical) === 4 ? 4 : 8];
    return bench.run(encoder, state, out, plain, writePlain(bench, vector, physical, plain));
  }
  const { offsets, values } = vector.layout === 'bytes' ? vector : vector.dictionary;
  const rows = [state, out, rowCountOf(vector), bench.place(vector.validity)] as const;
  const strings = [bench.place(offsets), bench.place(values)] as const;
  if (vector.layout === 'bytes') return bench.run(ENCODE_STRINGS, ...rows, ...strings);
  const known = bench.takeOnes(offsets.byteLength);
  return bench.run(RECODE_STRINGS[vector.width], ...rows, ...strings, bench.place(vector.values), known);
}

/** The dictionary of a chunk that has `valueCount` values besides its NULLs, if one is worth having. */
export function dictionaryOf(
  bench: Workbench,
  vectors: readonly ChunkVector[],
  valueCount: number,
  physical: ParquetType,
): ChunkDictionary | undefined {
  const maxSize = Math.min(MAX_ENTRIES, Math.floor(valueCount / LEAST_REPEATS));
  if (maxSize === 0 || physical === 'BOOLEAN' || physical === 'FIXED_LEN_BYTE_ARRAY') return undefined;
  const slotCount = 2 ** Math.ceil(Math.log2(4 * maxSize));
  const slots = bench.takeZeros(slotCount * SLOT_BYTES);
  const [entries, codes] = [bench.take(MAX_ENTRY_BYTES), bench.take(4 * valueCount)];
  const state = bench.place(Int32Array.of(slots, slotCount - 1, SEED, 0, maxSize, entries, entries + MAX_ENTRY_BYTES));
  const words = bench.words(state, STATE.bytes / 4);
  let end = codes;
  for (const vector of vectors) {
    end = bench.scoped(() => encode(bench, state, end, vector, physical));
    const seen = (end - codes) / 4;
    if (end === FULL || (seen >= TRIAL_VALUES && words[STATE.size / 4] > NEARLY_ALL * seen)) return undefined;
  }
  return { size: words[STATE.size / 4], entries, entriesEnd: words[STATE.top / 4], codes, codeCount: valueCount };
}
