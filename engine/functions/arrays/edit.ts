// Assignments to an array's items, and random choices of them.

import { QuoinError } from '../../../core/errors.ts';
import { checkJsHeap, JS_BYTES_PER_TERM } from '../../../core/js-heap.ts';
import { cardinalityOf, checkBounds, lowerBoundOf, packArray, unpackArray } from '../../../core/types/array.ts';
import { itemTypeOf, type SqlType } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { hostedWithTypes, type Options, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { SAME_ARRAY } from './define.ts';

/** Writes items from the subscript `first` on. The array grows to reach them, with NULLs in any gap. */
function overwrite(array: Uint8Array | null, item: SqlType, first: number, written: readonly Value[]): Uint8Array {
  const old = array ? unpackArray(array, item) : [];
  if (!array || old.length === 0) return packArray(written, item, first);
  const oldLower = lowerBoundOf(array);
  const lower = Math.min(oldLower, first);
  const length = Math.max(oldLower + old.length, first + written.length) - lower;
  checkBounds(length, lower);
  checkJsHeap(length * JS_BYTES_PER_TERM, 'An array');
  const items = new Array<Value>(length).fill(null);
  for (const [index, value] of old.entries()) items[oldLower - lower + index] = value;
  for (const [index, value] of written.entries()) items[first - lower + index] = value;
  return packArray(items, item, lower);
}

function subscriptOf(value: Value): number {
  if (value === null)
    throw new QuoinError('null_value_not_allowed', 'A subscript that is assigned to must not be NULL.');
  return Number(value);
}

const setItem = hostedWithTypes(([array, subscript, value], _, type) =>
  overwrite(array as Uint8Array | null, itemTypeOf(type), subscriptOf(subscript), [value]),
);

/** The last two arguments say which bounds were written. One that was not is the array's own. */
const setSlice = hostedWithTypes(([target, source, from, to, hasFrom, hasTo], _, type) => {
  const [array, item] = [target as Uint8Array | null, itemTypeOf(type)];
  const [lower, count] = array ? [lowerBoundOf(array), cardinalityOf(array)] : [1, 0];
  const [first, last] = [hasFrom ? subscriptOf(from) : lower, hasTo ? subscriptOf(to) : lower + count - 1];
  if (source === null) return array;
  const refuse = (message: string): QuoinError => new QuoinError('array_subscript_error', message);
  if (count === 0 && !(hasFrom && hasTo)) throw refuse('A slice of an empty or NULL array needs both of its bounds.');
  if (last < first - (count === 0 ? 1 : 0)) throw refuse(`The slice [${first}:${last}] is backwards.`);
  const items = unpackArray(source as Uint8Array, item);
  if (items.length <= last - first) throw refuse(`${items.length} items are too few for the slice [${first}:${last}].`);
  return overwrite(array, item, first, items.slice(0, last - first + 1));
});

/** Without a count, all the items, under the array's own subscripts. */
const sample = hostedWithTypes(([array, wanted], _, type) => {
  const items = unpackArray(array as Uint8Array, itemTypeOf(type));
  const count = Number(wanted ?? items.length);
  if (count < 0 || count > items.length)
    throw new QuoinError('invalid_parameter_value', `The size of this sample must be from 0 to ${items.length}.`);
  for (let index = 0; index < count; index++) {
    const chosen = index + Math.floor(Math.random() * (items.length - index));
    [items[index], items[chosen]] = [items[chosen], items[index]];
  }
  return packArray(
    items.slice(0, count),
    itemTypeOf(type),
    wanted === undefined ? lowerBoundOf(array as Uint8Array) : 1,
  );
});

export const ARRAY_SAMPLES: readonly ScalarFunction[] = [
  scalar('array_shuffle', ['array'], SAME_ARRAY, sample, { volatile: true }),
  scalar('array_sample', ['array', 'integer'], SAME_ARRAY, sample, { volatile: true }),
];

const SEES_NULLS: Options = { strict: false, makesNulls: true };

export const ARRAY_ASSIGNMENTS: readonly ScalarFunction[] = [
  scalar('set_item', ['any', 'integer', 'any'], SAME_ARRAY, setItem, SEES_NULLS),
  scalar('set_slice', ['any', 'any', 'integer', 'integer', 'boolean', 'boolean'], SAME_ARRAY, setSlice, SEES_NULLS),
];
