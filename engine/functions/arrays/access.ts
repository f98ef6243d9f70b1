// An array's size, its items and its slices.

import { fault } from '../../../core/errors.ts';
import { LIMITS } from '../../../core/limits.ts';
import { cardinalityOf, lowerBoundOf } from '../../../core/types/array.ts';
import { INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { ArrayBuilder, type ArrayReader } from '../../values/arrays.ts';
import { type Datum, formOf, intDatum } from '../../values/datum.ts';
import { widestShape } from '../../values/shape.ts';
import { always, datumVariable, guarded, hosted, intOf, NEVER_FAILS, type Options, scalar } from '../define.ts';
import type { Emitter, Implementation, ScalarFunction } from '../definition.ts';
import { generated, ITS_ITEM, readerOf, SAME_ARRAY } from './define.ts';

const MAY_MISS: Options = { makesNulls: true, canFail: false };

const cardinality = always(
  guarded((emitter, [array]) => intDatum(readerOf(emitter, array).count.toI64U()), {
    min: 0n,
    max: BigInt(LIMITS.arrayItems),
  }),
);

/** An array has one dimension, unless it is empty. */
function ofDimension(measure: (array: ArrayReader) => I32): Implementation {
  return generated((emitter, [argument, dimension]) => {
    const array = readerOf(emitter, argument);
    const isEmpty = array.count.isZero();
    return { ...intDatum(measure(array).toI64()), isNull: dimension ? isEmpty.or(intOf(dimension).ne(1)) : isEmpty };
  });
}

const lengthOf = ofDimension(({ count }) => count);
const lowerOf = ofDimension((array) => array.lower());
const upperOf = ofDimension((array) => array.lower().add(array.count).sub(1));
const dimensionCount = ofDimension(() => i32(1));

function dimensionsText(array: Uint8Array): string | null {
  const [lower, count] = [lowerBoundOf(array), cardinalityOf(array)];
  return count === 0 ? null : `[${lower}:${lower + count - 1}]`;
}

/** NULL past either end. */
function itemAfter(firstOf: (array: ArrayReader) => I64): Implementation {
  return generated((emitter, [argument, place], type) => {
    const { f } = emitter;
    const array = readerOf(emitter, argument);
    const index = f.let(intOf(place).sub(firstOf(array)));
    const [[item, assign], isNull] = [datumVariable(f, formOf(widestShape(type))), f.variable(i32(1))];
    f.if(index.ltU(array.count.toI64U()), () => {
      const cell = array.cellAt(f.let(index.toI32()));
      assign(cell.datum);
      f.set(isNull, cell.isNull);
    });
    return { ...item, isNull };
  });
}

const bySubscript = itemAfter((array) => array.lower().toI64());
const fromZero = itemAfter(() => i64(0));

function itemsBetween(emitter: Emitter, array: ArrayReader, first: I32, end: I32): Datum {
  const built = new ArrayBuilder(emitter, array.item, end.sub(first));
  built.pushFrom(array, first, end);
  return built.finish();
}

const slice = generated((emitter, [argument, from, to]) => {
  const { f } = emitter;
  const array = readerOf(emitter, argument);
  const [lower, count] = [array.lower().toI64(), array.count.toI64U()];
  const indexOf = (subscript: I64, least: I32): I32 => {
    const index = f.let(subscript.sub(lower));
    return f.let(index.lt(least.toI64U()).select(least, index.gt(count).select(count, index).toI32()));
  };
  const first = indexOf(intOf(from), i32(0));
  return itemsBetween(emitter, array, first, indexOf(intOf(to).add(1), first));
});

const BAD_TRIM = fault('array_subscript_error', 'trim_array can remove from 0 items up to as many as the array has.');

const trim = generated((emitter, [argument, removed]) => {
  const array = readerOf(emitter, argument);
  emitter.failIf(intOf(removed).gtU(array.count.toI64U()), BAD_TRIM);
  return itemsBetween(emitter, array, i32(0), emitter.f.let(array.count.sub(intOf(removed).toI32())));
});

export const ARRAY_ACCESS: readonly ScalarFunction[] = [
  scalar('cardinality', ['array'], INTEGER, cardinality, NEVER_FAILS),
  scalar('array_length', ['array', 'integer'], INTEGER, lengthOf, MAY_MISS),
  scalar('array_lower', ['array', 'integer'], INTEGER, lowerOf, MAY_MISS),
  scalar('array_upper', ['array', 'integer'], INTEGER, upperOf, MAY_MISS),
  scalar('array_ndims', ['array'], INTEGER, dimensionCount, MAY_MISS),
  scalar('array_dims', ['array'], TEXT, hosted(dimensionsText), MAY_MISS),
  scalar('trim_array', ['array', 'integer'], SAME_ARRAY, trim),
];

export const SUBSCRIPTS: readonly ScalarFunction[] = [
  scalar('subscript', ['array', 'integer'], ITS_ITEM, bySubscript, MAY_MISS),
  scalar('unnested', ['array', 'bigint'], ITS_ITEM, fromZero, MAY_MISS),
  scalar('slice', ['array', 'integer', 'integer'], SAME_ARRAY, slice, NEVER_FAILS),
];
