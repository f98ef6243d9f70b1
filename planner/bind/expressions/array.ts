// Binds `ARRAY[…]` and `ARRAY(select …)`.

import type { A_ArrayExpr } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { packArray } from '../../../core/types/array.ts';
import { severalDimensions } from '../../../core/types/parse-array.ts';
import { arrayOf, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { aggregateCall, coalesce } from '../../logical/construct.ts';
import { type Expr, type Literal, literal } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { refuseRest } from '../../parse/tree.ts';
import { castTo, unify } from '../../typing/coercion.ts';
import { padded } from '../../typing/text.ts';
import { callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { bindExprs } from './expression.ts';

const emptyArray = (item: SqlType): Expr => literal(packArray([], item), arrayOf(item));

/** The items of `ARRAY[…]`, each with its own type. */
export function bindWrittenItems({ elements = [], ...rest }: A_ArrayExpr, scope: Scope): Expr[] {
  refuseRest(rest);
  const items = bindExprs(elements, scope);
  if (items.some(({ type }) => type.kind === 'array')) throw severalDimensions();
  return items;
}

export function bindArray(node: A_ArrayExpr, scope: Scope): Expr {
  const items = bindWrittenItems(node, scope);
  if (items.length === 0)
    throw new QuoinError('indeterminate_datatype', 'An empty array needs a type, as in ARRAY[]::integer[].');
  const unified = unify(items, 'An array').map((item) => (item.type.kind === 'null' ? castTo(item, TEXT) : item));
  return arrayOfItems(unified, unified[0].type, scope.binder.context);
}

/** The items all have the type. */
export function arrayOfItems(items: readonly Expr[], type: SqlType, context: PlanContext): Expr {
  const held = items.map(padded);
  if (!held.every((item): item is Literal => item.kind === 'literal' && !item.run))
    return { ...callInternal(context, 'array', held), type: arrayOf(type) };
  const values = held.map(({ value }) => value);
  return literal(packArray(values, type), arrayOf(type));
}

/** An array with an item for each row of the plan, in its order. Unlike `array_agg`, it is empty if there are none. */
export function arrayOfRows(input: LogicalPlan, column: Expr, { binder }: Scope): Expr {
  if (column.type.kind === 'array') throw severalDimensions();
  const item = column.type.kind === 'null' ? castTo(column, TEXT) : padded(column);
  const type = arrayOf(item.type);
  const call = aggregateCall(binder.context.newColumn('array', type), 'array_agg', [item]);
  const plan: LogicalPlan = { kind: 'aggregate', input, keys: [], calls: [call] };
  return coalesce({ kind: 'subquery', form: 'scalar', type, args: [], plan }, emptyArray(item.type));
}
