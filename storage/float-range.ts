import type { VectorOf } from '../core/vectors/read.ts';
import { forEachValid, itemAt } from '../core/vectors/routine-parts.ts';
import { withWorkbench } from '../core/vectors/workbench.ts';
import { load } from '../wasm/memory.ts';
import { type Routine, routine } from '../wasm/routine.ts';
import { I32 } from '../wasm/scalars.ts';
import type { StoredColumn } from './table-version.ts';

type FloatRange = StoredColumn['floatRange'];

function widener(width: 4 | 8): Routine<[I32, I32, I32, I32], []> {
  return routine('widenRange', [I32, I32, I32, I32], [], (f, values, count, validity, range) => {
    const [min, max] = [f.variable(load.f64(range)), f.variable(load.f64(range, 8))];
    forEachValid(f, { count, validity }, (row) => {
      const at = itemAt(values, row, width);
      const value = f.let(width === 4 ? load.f32(at).toF64() : load.f64(at));
      f.if(value.abs().lt(Number.POSITIVE_INFINITY), () => {
        f.if(value.lt(min), () => f.set(min, value));
        f.if(value.gt(max), () => f.set(max, value));
      });
    });
    f.store(range, min);
    f.store(range, max, 8);
  });
}

const WIDEN = { 4: widener(4), 8: widener(8) };

/** A range that also holds the vector's finite values. */
export function widenedRange(range: FloatRange, { width, values, validity }: VectorOf<'float'>): FloatRange {
  return withWorkbench((bench) => {
    const bounds = bench.place(
      Float64Array.of(range?.min ?? Number.POSITIVE_INFINITY, range?.max ?? Number.NEGATIVE_INFINITY),
    );
    bench.run(WIDEN[width], bench.place(values), values.length / width, bench.place(validity), bounds);
    const [min, max] = bench.doubles(bounds, 2);
    return min <= max ? { min, max } : undefined;
  });
}
