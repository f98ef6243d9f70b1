import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { f64, I32 } from '../../wasm/scalars.ts';
import type { VectorOf } from './read.ts';
import { forEachValid, itemAt } from './routine-parts.ts';
import { withWorkbench } from './workbench.ts';

export interface FloatRange {
  readonly min: number;
  readonly max: number;
}

function rangeFinder(width: 4 | 8): Routine<[I32, I32, I32, I32], []> {
  return routine('findFloatRange', [I32, I32, I32, I32], [], (f, values, count, validity, range) => {
    const [min, max] = [f.variable(f64(Number.POSITIVE_INFINITY)), f.variable(f64(Number.NEGATIVE_INFINITY))];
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

const FIND_RANGE = { 4: rangeFinder(4), 8: rangeFinder(8) };

/** The least and greatest finite values, if there are any. */
export function rangeOfFloats({ width, values, validity }: VectorOf<'float'>): FloatRange | undefined {
  return withWorkbench((bench) => {
    const bounds = bench.take(16);
    bench.run(FIND_RANGE[width], bench.place(values), values.length / width, bench.place(validity), bounds);
    const [min, max] = bench.doubles(bounds, 2);
    return min <= max ? { min, max } : undefined;
  });
}

export function floatRangeUnion(a: FloatRange, b: FloatRange): FloatRange {
  return { min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) };
}
