import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { type F64, f64, I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { byWidth, forEachValid, hashOfString, itemAt, mixed } from './routine-parts.ts';
import { rowCountOf } from './slice.ts';
import { LOOSE_BYTES, type Vector } from './vector.ts';
import type { Workbench } from './workbench.ts';

/** 64-bit hashes on the workbench, one for each value that is not NULL. Equal values have equal hashes. */
export interface Hashes {
  readonly address: number;
  readonly count: number;
}

type Hasher = Routine<[I32, I32, I32, I32, I32], [I32]>;

function hasher(name: string, wordOf: (f: FunctionBuilder, values: I32, row: I32, offsets: I32) => I64): Hasher {
  return routine(name, [I32, I32, I32, I32, I32], [I32], (f, values, offsets, count, validity, out) => {
    const written = f.variable(i32(0));
    forEachValid(f, { count, validity }, (row) => {
      const once = mixed(f, i64(1), wordOf(f, values, row, offsets));
      f.store(itemAt(out, written, 8), mixed(f, i64(2), mixed(f, i64(3), once)));
      f.increment(written);
    });
    f.return(written);
  });
}

/** In SQL, -0 is 0 and every NaN is the same. */
export function canonicalBits(f: FunctionBuilder, float: F64): I64 {
  const value = f.let(float.add(0));
  return value.eq(value).select(value, f64(Number.NaN)).bits();
}

const STRINGS = hasher('hashStrings', (f, values, row, offsets) => {
  const start = f.let(load.i32(itemAt(offsets, row, 4)));
  return hashOfString(f, f.let(values.add(start)), f.let(load.i32(itemAt(offsets, row, 4), 4).sub(start)));
});
const FLOATS = {
  4: hasher('hashReals', (f, values, row) => canonicalBits(f, load.f32(itemAt(values, row, 4)).toF64())),
  8: hasher('hashDoubles', (f, values, row) => canonicalBits(f, load.f64(itemAt(values, row, 8)))),
};
const INTEGERS = {
  ...byWidth((width) => hasher('hashIntegers', (_, values, row) => loadSigned(width, itemAt(values, row, width)))),
  16: hasher('hashPairs', (f, values, row) =>
    mixed(f, i64(0), load.i64(itemAt(values, row, 16))).xor(load.i64(itemAt(values, row, 16), 8)),
  ),
};

const LOOSE_NUMERICS = hasher('hashNumerics', (f, values, row) => {
  const at = f.let(itemAt(values, row, LOOSE_BYTES));
  return mixed(f, load.i32(at, 16).toI64U(), load.i64(at)).xor(load.i64(at, 8));
});

function hasherOf(vector: Vector): Hasher {
  if (vector.layout === 'bytes') return STRINGS;
  if (vector.layout === 'float') return FLOATS[vector.width];
  if (vector.layout === 'interval') return INTEGERS[16];
  return vector.width === LOOSE_BYTES ? LOOSE_NUMERICS : INTEGERS[vector.width];
}

export function hashValues(bench: Workbench, vector: Vector): Hashes {
  const rowCount = rowCountOf(vector);
  const address = bench.take(8 * rowCount);
  const offsets = bench.place(vector.layout === 'bytes' ? vector.offsets : undefined);
  const [values, validity] = [bench.place(vector.values), bench.place(vector.validity)];
  return { address, count: bench.run(hasherOf(vector), values, offsets, rowCount, validity, address) };
}
