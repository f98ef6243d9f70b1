import { rangeUnion } from '../../../core/types/value.ts';
import { rangeOfIntegers } from '../../../core/vectors/integers.ts';
import { entryOf, floatsOf, isValid, type VectorOf } from '../../../core/vectors/read.ts';
import { forEachValid, forEachWord, itemAt } from '../../../core/vectors/routine-parts.ts';
import { withoutDictionary } from '../../../core/vectors/slice.ts';
import { withWorkbench } from '../../../core/vectors/workbench.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import type { ChunkVector } from './dictionary.ts';
import type { SchemaElement, Statistics } from './metadata-types.ts';

/* The least and greatest values of a column chunk, by which readers skip row groups. */

type Bounds = Pick<Statistics, 'min_value' | 'max_value'>;

/** The footer's writer shortens a long bound further, and marks it as inexact. */
const KEPT_BOUND_BYTES = 128;

/** Negative, zero or positive as the string at one index sorts before, with or after that at the other. */
const COMPARE = routine('compareStrings', [I32, I32, I32, I32], [I32], (f, offsets, values, left, right) => {
  const [a, b] = [left, right].map((index) => {
    const offset = f.let(itemAt(offsets, index, 4));
    return { start: f.let(values.add(load.i32(offset))), length: f.let(load.i32(offset, 4).sub(load.i32(offset))) };
  });
  forEachWord(f, f.let(a.length.minU(b.length)), (at, mask) => {
    const difference = f.let(
      load
        .i64(a.start.add(at))
        .xor(load.i64(b.start.add(at)))
        .and(mask),
    );
    f.if(difference.ne(0), () => {
      const place = f.let(at.add(difference.trailingZeros().toI32().shrU(3)));
      f.return(load.u8(a.start.add(place)).sub(load.u8(b.start.add(place))));
    });
  });
  f.return(a.length.sub(b.length));
});

/** Writes the indexes of the least and the greatest string, or -1 if all are NULL. */
const FIND_EXTREMES = routine(
  'findExtremes',
  [I32, I32, I32, I32, I32],
  [],
  (f, offsets, values, count, validity, out) => {
    const [least, greatest] = [f.variable(i32(-1)), f.variable(i32(-1))];
    forEachValid(f, { count, validity }, (row) => {
      f.if(least.lt(0), () => {
        for (const extreme of [least, greatest]) f.set(extreme, row);
      });
      f.if(
        f.call(COMPARE, offsets, values, row, greatest)[0].gt(0),
        () => f.set(greatest, row),
        () => f.if(f.call(COMPARE, offsets, values, row, least)[0].lt(0), () => f.set(least, row)),
      );
    });
    f.store(out, least);
    f.store(out, greatest, 4);
  },
);

function stringBounds(vectors: readonly VectorOf<'bytes' | 'dictionary'>[]): Bounds {
  const extremes = vectors.flatMap((vector) => {
    const strings = vector.layout === 'bytes' ? vector : withoutDictionary(vector);
    const { offsets, values, validity } = strings;
    return withWorkbench((bench) => {
      const out = bench.take(8);
      bench.run(
        FIND_EXTREMES,
        bench.place(offsets),
        bench.place(values),
        offsets.length - 1,
        bench.place(validity),
        out,
      );
      return [...bench.words(out, 2)].filter((index) => index >= 0).map((index) => entryOf(strings, index));
    });
  });
  extremes.sort(Buffer.compare);
  const [min_value, max_value] = [0, -1].map((end) => extremes.at(end)?.slice(0, KEPT_BOUND_BYTES));
  return { min_value, max_value };
}

/** Readers disagree on where NaN sorts, so a chunk that has one gets no bounds. Either zero stands for both. */
function floatBounds(vectors: readonly VectorOf<'float'>[]): Bounds {
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const vector of vectors) {
    const floats = floatsOf(vector);
    for (let row = 0; row < floats.length; row++) {
      const value = floats[row];
      if ((value >= min && value <= max) || !isValid(vector.validity, row)) continue;
      if (Number.isNaN(value)) return {};
      if (value < min) min = value;
      if (value > max) max = value;
    }
  }
  return { min_value: min === 0 ? -0 : min, max_value: max === 0 ? 0 : max };
}

function integerBounds(vectors: readonly VectorOf<'integer'>[], element: SchemaElement): Bounds {
  const { min, max } = vectors.flatMap((vector) => rangeOfIntegers(vector) ?? []).reduce(rangeUnion);
  // The footer's writer takes the narrower integers as numbers, and a decimal as unscaled only if it is a bigint.
  const isNumber = element.type === 'BOOLEAN' || (element.type === 'INT32' && element.converted_type !== 'DECIMAL');
  return isNumber ? { min_value: Number(min), max_value: Number(max) } : { min_value: min, max_value: max };
}

/** The vectors must have at least one value that is not NULL. Nobody filters by the order of JSON's text. */
export function boundsOf(vectors: readonly ChunkVector[], element: SchemaElement): Bounds {
  const [{ layout }] = vectors;
  if (layout === 'integer') return integerBounds(vectors as VectorOf<'integer'>[], element);
  if (layout === 'float') return floatBounds(vectors as VectorOf<'float'>[]);
  return element.converted_type === 'JSON' ? {} : stringBounds(vectors as VectorOf<'bytes' | 'dictionary'>[]);
}
