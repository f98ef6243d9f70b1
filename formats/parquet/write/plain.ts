import type { VectorOf } from '../../../core/vectors/read.ts';
import { byWidth, copyString, forEachValid, itemAt } from '../../../core/vectors/routine-parts.ts';
import { rowCountOf } from '../../../core/vectors/slice.ts';
import type { IntegerWidth } from '../../../core/vectors/vector.ts';
import type { Workbench } from '../../../core/vectors/workbench.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load, loadSigned } from '../../../wasm/memory.ts';
import { type Routine, routine } from '../../../wasm/routine.ts';
import { I32, type I64 } from '../../../wasm/scalars.ts';
import type { ParquetType } from './metadata-types.ts';

/* Parquet's PLAIN encoding: the values that are not NULL, one after another. */

export type PlainVector = VectorOf<'integer' | 'float' | 'bytes'>;

/** Takes the values, their number, their bitmap and where to write, and gives the end of what it wrote. */
type Copier = Routine<[I32, I32, I32, I32], [I32]>;

const LENGTH_BYTES = 4;

/** The bytes that a value takes, besides those of a string. Booleans are packed into bits later. */
export function plainWidthOf(physical: ParquetType): 4 | 8 | 16 {
  if (physical === 'FIXED_LEN_BYTE_ARRAY') return 16;
  return physical === 'INT64' || physical === 'DOUBLE' ? 8 : 4;
}

function copier(from: IntegerWidth, to: number, copy: (f: FunctionBuilder, source: I32, target: I32) => void): Copier {
  return routine('copyPlain', [I32, I32, I32, I32], [I32], (f, values, count, validity, out) => {
    const cursor = f.variable(out);
    forEachValid(f, { count, validity }, (row) => {
      copy(f, f.let(itemAt(values, row, from)), cursor);
      f.increment(cursor, to);
    });
    f.return(cursor);
  });
}

function bigEndian(f: FunctionBuilder, word: I64): I64 {
  const swap = (value: I64, bits: number, mask: bigint): I64 =>
    f.let(value.and(mask).shl(bits).or(value.shrU(bits).and(mask)));
  return swap(swap(word, 8, 0x00ff_00ff_00ff_00ffn), 16, 0x0000_ffff_0000_ffffn).rotl(32);
}

function integerCopiers(from: IntegerWidth): Readonly<Record<4 | 8 | 16, Copier>> {
  const low = (source: I32): I64 => loadSigned(from === 16 ? 8 : from, source);
  return {
    4: copier(from, 4, (f, source, target) => f.storeNarrow(4, target, low(source))),
    8: copier(from, 8, (f, source, target) => f.store(target, low(source))),
    16: copier(from, 16, (f, source, target) => {
      f.store(target, bigEndian(f, f.let(from === 16 ? load.i64(source, 8) : low(source).shr(63))));
      f.store(target, bigEndian(f, f.let(low(source))), 8);
    }),
  };
}

/** By the width in the vector, and then in the file. Floats of the same width in both are copied as integers. */
const COPY_INTEGERS = { ...byWidth(integerCopiers), 16: integerCopiers(16) } as const;
const NARROW_FLOATS = copier(8, 4, (f, source, target) => f.store(target, load.f64(source).toF32()));
const WIDEN_FLOATS = copier(4, 8, (f, source, target) => f.store(target, load.f32(source).toF64()));

/** Writes each string after its length, unless `lengthBytes` is 0. */
const COPY_STRINGS = routine(
  'copyPlainStrings',
  [I32, I32, I32, I32, I32, I32],
  [I32],
  (f, values, count, validity, out, offsets, lengthBytes) => {
    const cursor = f.variable(out);
    forEachValid(f, { count, validity }, (row) => {
      const start = f.let(load.i32(itemAt(offsets, row, 4)));
      const length = f.let(load.i32(itemAt(offsets, row, 4), 4).sub(start));
      f.store(cursor, length);
      f.increment(cursor, lengthBytes);
      copyString(f, cursor, f.let(values.add(start)), length);
      f.increment(cursor, length);
    });
    f.return(cursor);
  },
);

/** The most that `writePlain` writes. */
export function plainSizeOf(vector: PlainVector, physical: ParquetType): number {
  return rowCountOf(vector) * plainWidthOf(physical) + (physical === 'BYTE_ARRAY' ? vector.values.length : 0);
}

/** Writes at `out`, and gives the end. */
export function writePlain(bench: Workbench, vector: PlainVector, physical: ParquetType, out: number): number {
  return bench.scoped(() => {
    const common = [bench.place(vector.values), rowCountOf(vector), bench.place(vector.validity), out] as const;
    if (vector.layout === 'bytes') {
      const lengthBytes = physical === 'BYTE_ARRAY' ? LENGTH_BYTES : 0;
      return bench.run(COPY_STRINGS, ...common, bench.place(vector.offsets), lengthBytes);
    }
    const width = plainWidthOf(physical);
    if (vector.layout === 'integer' || vector.width === width) {
      return bench.run(COPY_INTEGERS[vector.width][width], ...common);
    }
    return bench.run(width === 4 ? NARROW_FLOATS : WIDEN_FLOATS, ...common);
  });
}
