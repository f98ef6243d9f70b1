// Makes arrays of items and of other arrays.

import { fault, faultOf } from '../../../core/errors.ts';
import { severalDimensions } from '../../../core/types/parse-array.ts';
import { arrayOf, itemTypeOf } from '../../../core/types/sql-type.ts';
import type { Signature } from '../../../planner/catalog.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { ArrayBuilder, type ArrayReader } from '../../values/arrays.ts';
import { asForm } from '../../values/datum.ts';
import { anyNull } from '../../values/shape.ts';
import { alias, type Options, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { generated, readerOf, SAME_ARRAY } from './define.ts';

const SEES_NULLS: Options = { strict: false };
const OF_FIRST: Signature['returns'] = ([{ type }]) => arrayOf(type);

const ofItems = generated((emitter, items, type) => {
  const built = new ArrayBuilder(emitter, itemTypeOf(type), items.length);
  for (const item of items) built.push(item);
  return built.finish();
});

/** The result keeps the subscripts of the array, whichever end the item goes to. */
const withItem = generated((emitter, args, type) => {
  const isAppend = args[0].type.kind === 'array';
  const array = readerOf(emitter, args[isAppend ? 0 : 1]);
  const built = new ArrayBuilder(emitter, itemTypeOf(type), array.count.add(1));
  if (!isAppend) built.push(args[0]);
  built.pushFrom(array);
  if (isAppend) built.push(args[1]);
  return built.finish(array.lower());
});

const concatenation = generated((emitter, args, type) => {
  const [first, second] = args.map((arg) => readerOf(emitter, arg));
  const built = new ArrayBuilder(emitter, itemTypeOf(type), first.count.add(second.count));
  built.pushFrom(first);
  built.pushFrom(second);
  const lower = emitter.f.let(first.count.select(first.lower(), second.lower()));
  return { ...built.finish(lower), isNull: args[0].isNull && args[1].isNull && args[0].isNull.and(args[1].isNull) };
});

const reversal = generated((emitter, [argument]) => {
  const { f } = emitter;
  const array = readerOf(emitter, argument);
  const built = new ArrayBuilder(emitter, array.item, array.count);
  f.forRange(0, array.count, (index) => built.push(array.cellAt(f.let(array.count.sub(index).sub(1)))));
  return built.finish(array.lower());
});

const NULL_BOUND = fault('null_value_not_allowed', 'The length and the lower bound of array_fill must not be NULL.');
const UNEVEN_BOUNDS = fault('array_subscript_error', 'array_fill needs as many lower bounds as lengths.');
const SEVERAL_DIMENSIONS = faultOf(severalDimensions());

const fill: Implementation = generated((emitter, [item, ...bounds], type) => {
  const { f } = emitter;
  const [lengths, lowers] = bounds.map((bound) => readerOf(emitter, bound));
  const onlyOf = (numbers: ArrayReader | undefined, otherwise: number): I32 => {
    const only = f.variable(i32(otherwise));
    numbers?.forEachItem(({ datum }) => f.set(only, asForm('int', datum).value.toI32()));
    return only;
  };
  const nullItems = [lengths, lowers].map((numbers) => ({ isNull: numbers?.hasNulls }));
  emitter.failIf(anyNull([...bounds, ...nullItems]) ?? i32(0), NULL_BOUND);
  if (lowers) emitter.failIf(lowers.count.ne(lengths.count), UNEVEN_BOUNDS);
  emitter.failIf(lengths.count.gtU(1), SEVERAL_DIMENSIONS);
  const count = onlyOf(lengths, 0);
  const built = new ArrayBuilder(emitter, itemTypeOf(type), count);
  f.forRange(0, count, () => built.push(item));
  return built.finish(onlyOf(lowers, 1));
});

const APPEND = scalar('array_append', ['array', 'item'], SAME_ARRAY, withItem, SEES_NULLS);
const PREPEND = scalar('array_prepend', ['item', 'array'], SAME_ARRAY, withItem, SEES_NULLS);
const CAT = scalar('array_cat', ['array', 'array'], SAME_ARRAY, concatenation, { strict: false, makesNulls: true });

export const ARRAY_BUILDING: readonly ScalarFunction[] = [
  ...[CAT, APPEND, PREPEND].flatMap((overload) => [overload, alias('||', overload)]),
  scalar('array_reverse', ['array'], SAME_ARRAY, reversal),
  scalar('array_fill', ['item', 'integer[]'], OF_FIRST, fill, SEES_NULLS),
  scalar('array_fill', ['item', 'integer[]', 'integer[]'], OF_FIRST, fill, SEES_NULLS),
];

/** `ARRAY[…]`. */
export const ARRAY_OF_ITEMS: ScalarFunction = scalar('array', ['item'], OF_FIRST, ofItems, {
  strict: false,
  canFail: false,
  variadic: true,
});
