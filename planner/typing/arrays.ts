// What is done to an array by doing it to each of its items.

import { arrayOf, BOOLEAN, itemTypeOf, type SqlType, sameType } from '../../core/types/sql-type.ts';
import { typeKey } from '../../core/types/text-type.ts';
import { type Expr, literal, type OverItems } from '../logical/expr.ts';
import { mapLiteral } from '../prepare/run-literals.ts';

type OfItem = (item: Expr) => Expr;

/** Stands for each of the array's items in turn. */
export const itemOf = ({ type }: Expr): Expr => ({ kind: 'item', type: itemTypeOf(type), args: [] });

/** The array of what `change` makes of each item. */
export function mapItems(array: Expr, change: OfItem, declared?: SqlType): Expr {
  const body = change(itemOf(array));
  const type = declared ?? arrayOf(body.type);
  if (!isRelabeledItem(body)) return { kind: 'items', form: 'map', type, args: [array, body] };
  if (typeKey(array.type) === typeKey(type)) return array;
  if (array.kind !== 'literal') return { kind: 'cast', type, args: [array] };
  return mapLiteral(array, 'relabel', type, ({ value }) => literal(value, type));
}

function isRelabeledItem({ kind, type, args }: Expr): boolean {
  return kind === 'item' || (kind === 'cast' && sameType(type, args[0].type) && isRelabeledItem(args[0]));
}

export function anyItem(array: Expr, test: OfItem): OverItems {
  return { kind: 'items', form: 'any', type: BOOLEAN, args: [array, test(itemOf(array))] };
}

export function keepItems(array: Expr, test: OfItem): OverItems {
  return { kind: 'items', form: 'keep', type: array.type, args: [array, test(itemOf(array))] };
}
