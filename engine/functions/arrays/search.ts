// Looks for items in arrays.

import { fault } from '../../../core/errors.ts';
import { arrayOf, BOOLEAN, INTEGER } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { ArrayBuilder, type ArrayReader } from '../../values/arrays.ts';
import { equal, less } from '../../values/compare.ts';
import { asForm, boolDatum, formOf, inForm, intDatum } from '../../values/datum.ts';
import { type Cell, unlessNull, widestShape } from '../../values/shape.ts';
import { intOf, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { generated, readerOf } from './define.ts';

/** A NULL equals nothing. */
function has(f: FunctionBuilder, array: ArrayReader, wanted: Cell & { readonly isNull: I32 }): I32 {
  const found = f.variable(i32(0));
  allowInterruptIfLong(f, array.count);
  f.if(wanted.isNull.isZero(), () =>
    array.forEachItem(({ datum, isNull }, _, exit) => {
      f.set(found, unlessNull(isNull, equal(f, array.item, datum, wanted.datum)));
      f.jumpIf(found, exit);
    }),
  );
  return found;
}

/** Whether the array at the place `whole` has all, or any, of the other one's items. */
function containment(whole: 0 | 1, needs: 'all' | 'any'): Implementation {
  return generated((emitter, args) => {
    const { f } = emitter;
    const searched = readerOf(emitter, args[whole]);
    const result = f.variable(i32(needs === 'all' ? 1 : 0));
    readerOf(emitter, args[1 - whole]).forEachItem((item, _, exit) => {
      f.set(result, has(f, searched, item));
      f.jumpIf(needs === 'all' ? result.isZero() : result, exit);
    });
    return boolDatum(result);
  });
}

const NULL_THRESHOLD = fault('null_value_not_allowed', 'The thresholds of width_bucket must not be NULL.');

/** The number of thresholds that the value has reached, by a binary search. */
const bucket = generated((emitter, [value, argument]) => {
  const { f } = emitter;
  const thresholds = readerOf(emitter, argument);
  emitter.failIf(thresholds.hasNulls, NULL_THRESHOLD);
  const operand = inForm(formOf(widestShape(thresholds.item)), value.datum);
  const [low, high] = [f.variable(i32(0)), f.variable(thresholds.count)];
  f.while(low.ltU(high), () => {
    const middle = f.let(low.add(high).shrU(1));
    f.if(
      less(f, thresholds.item, operand, thresholds.cellAt(middle).datum),
      () => f.set(high, middle),
      () => f.set(low, middle.add(1)),
    );
  });
  return intDatum(low.toI64U());
});

const NULL_START = fault('null_value_not_allowed', 'The start of array_position must not be NULL.');

const firstTrue = generated((emitter, [argument, start]) => {
  const { f } = emitter;
  const marks = readerOf(emitter, argument);
  if (start.isNull) emitter.failIf(start.isNull.and(marks.count.ne(0)), NULL_START);
  const lower = marks.lower();
  const [subscript, found] = [f.variable(lower), f.variable(i32(0))];
  marks.forEachItem(({ datum }, index, exit) => {
    f.set(subscript, lower.add(index));
    f.set(found, asForm('bool', datum).bit.and(subscript.toI64().ge(intOf(start))));
    f.jumpIf(found, exit);
  });
  return { ...intDatum(subscript.toI64()), isNull: found.isZero() };
});

const everyTrue = generated((emitter, [argument]) => {
  const marks = readerOf(emitter, argument);
  const lower = marks.lower();
  const built = new ArrayBuilder(emitter, INTEGER, marks.count);
  marks.forEachItem(({ datum }, index) =>
    emitter.f.if(asForm('bool', datum).bit, () => built.push({ datum: intDatum(lower.add(index).toI64()) })),
  );
  return built.finish();
});

export const ARRAY_SEARCH: readonly ScalarFunction[] = [
  scalar('@>', ['array', 'array'], BOOLEAN, containment(0, 'all'), NEVER_FAILS),
  scalar('<@', ['array', 'array'], BOOLEAN, containment(1, 'all'), NEVER_FAILS),
  scalar('&&', ['array', 'array'], BOOLEAN, containment(0, 'any'), NEVER_FAILS),
  scalar('width_bucket', ['item', 'array'], INTEGER, bucket),
];

/** The subscripts at which an array of truth values, none of them NULL, is true. */
export const TRUE_POSITIONS: readonly ScalarFunction[] = [
  scalar('first_true', ['array', 'integer'], INTEGER, firstTrue, { strict: false, makesNulls: true }),
  scalar('every_true', ['array'], arrayOf(INTEGER), everyTrue, NEVER_FAILS),
];
