// The array functions that compare or convert items. They are spelled out in the items' own operators and casts.

import { BYTEA, INTEGER, itemTypeOf, TEXT } from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { signedRange } from '../../../core/types/value.ts';
import type { Signature } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { type Expr, FALSE, isNull, literal } from '../../logical/expr.ts';
import { itemOf, keepItems, mapItems } from '../../typing/arrays.ts';
import { castTo, comparesAsHeld, inSqlOrder, rankArray, unrankArray } from '../../typing/coercion.ts';
import { fromRanked, toRanked, withCollationOf } from '../../typing/collation.ts';
import { callFunction, callInternal, resolveOverload } from '../call.ts';
import { arrayOfItems } from './array.ts';
import { compareValues } from './comparison.ts';
import { choose } from './conditional.ts';

interface Expansion {
  /** Of its parameters, the first `required` must be given. */
  readonly parameters: Signature['parameters'];
  readonly required: number;
  expand(args: readonly Expr[], context: PlanContext): Expr;
}

const isSameAs = (wanted: Expr) => (item: Expr) => compareValues('is not distinct from', item, wanted);

/** The text of an item. Within an array, PostgreSQL writes a truth value as one letter. */
function spell(item: Expr, context: PlanContext): Expr {
  if (item.type.kind === 'text') return item;
  const text = castTo(item, TEXT);
  return item.type.kind === 'boolean' ? callFunction(context, 'left', [text, literal(1n, INTEGER)]) : text;
}

/** Items that kernels do not hold in their order are sorted in a form that is, and from which they can be had back. */
function sort(array: Expr, flags: readonly Expr[], context: PlanContext): Expr {
  const type = itemTypeOf(array.type);
  const sortedAs = (to: (item: Expr) => Expr, from: (item: Expr) => Expr): Expr =>
    mapItems(callInternal(context, 'sorted', [mapItems(array, to), ...flags]), from, array.type);
  if (type.kind === 'text') return sortedAs(toRanked, (item) => fromRanked(item, modifiersOf(type)));
  if (comparesAsHeld(itemOf(array))) return callInternal(context, 'sorted', [array, ...flags]);
  const alone = (item: Expr): Expr => arrayOfItems([item], item.type, context);
  return sortedAs(
    (item) => choose(isNull(item), literal(null, BYTEA), rankArray(alone(item), alone(inSqlOrder(item)))),
    (item) => callInternal(context, 'subscript', [unrankArray(item, array.type), literal(1n, INTEGER)]),
  );
}

const EXPANSIONS: Readonly<Record<string, Expansion>> = {
  array_position: {
    parameters: ['array', 'item', 'integer'],
    required: 2,
    expand: ([array, wanted, start = literal(signedRange(32).min, INTEGER)], context) =>
      callInternal(context, 'first_true', [mapItems(array, isSameAs(wanted)), start]),
  },
  array_positions: {
    parameters: ['array', 'item'],
    required: 2,
    expand: ([array, wanted], context) => callInternal(context, 'every_true', [mapItems(array, isSameAs(wanted))]),
  },
  array_remove: {
    parameters: ['array', 'item'],
    required: 2,
    expand: ([array, unwanted]) => keepItems(array, (item) => compareValues('is distinct from', item, unwanted)),
  },
  array_replace: {
    parameters: ['array', 'item', 'item'],
    required: 3,
    expand: ([array, old, fresh]) => mapItems(array, (item) => choose(isSameAs(old)(item), fresh, item), array.type),
  },
  array_sort: {
    parameters: ['array', 'boolean', 'boolean'],
    required: 1,
    expand: ([array, descending = FALSE, ...nullsFirst], context) => sort(array, [descending, ...nullsFirst], context),
  },
  array_to_string: {
    parameters: ['array', 'text', 'text'],
    required: 2,
    expand: ([array, ...texts], context) => {
      const spelled = mapItems(array, (item) => spell(item, context));
      return {
        ...callInternal(context, 'join_texts', [spelled, ...texts]),
        type: withCollationOf([array, ...texts], TEXT),
      };
    },
  },
};

export const EXPANDED_ARRAY_FUNCTIONS: readonly string[] = Object.keys(EXPANSIONS);

/** Undefined unless it is one of these functions. */
export function expandArrayFunction(name: string, args: readonly Expr[], context: PlanContext): Expr | undefined {
  if (!Object.hasOwn(EXPANSIONS, name)) return undefined;
  const { parameters, required, expand } = EXPANSIONS[name];
  const overloads = Array.from(
    { length: parameters.length - required + 1 },
    (_, optional): Signature => ({ parameters: parameters.slice(0, required + optional), returns: () => TEXT }),
  );
  return expand(resolveOverload(name, overloads, args).args, context);
}
