/** What SQL can do with an array, other than unnest it or compare with its items. */

import type { A_Indirection, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { INTEGER, isInteger, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import type { PlanContext } from '../../context.ts';
import { caseOf, ONE } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { castTo, unify } from '../../typing/coercion.ts';
import { withCollationOf } from '../../typing/collation.ts';
import { settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { type BoundArray, bindArray, type ComputedArray, isArray } from './array.ts';
import type { CallBody } from './call-parts.ts';
import { castOnAssignment } from './cast.ts';
import { compareValues } from './comparison.ts';
import { bindExpr, bindExprs, bindRepeated } from './expression.ts';

const NO_NUMBER = literal(null, INTEGER);
const numberOf = (count: number): Expr => literal(BigInt(count), INTEGER);

/** `index` counts from 0. */
export function itemOf({ list, type }: ComputedArray, index: Expr, context: PlanContext): Expr {
  return castTo(callInternal(context, 'text_item', [list, index]), type);
}

/** `array[2]`, or `document['items'][0]`. */
export function bindSubscripts({ arg, indirection = [], ...rest }: A_Indirection, scope: Scope): Expr {
  refuseRest(rest);
  const { context } = scope.binder;
  const subscripts = indirection.map(subscriptOf);
  if (!isArray(arg)) return followPath(bindExpr(arg, scope), bindExprs(subscripts, scope), context);
  if (subscripts.length > 1) throw unsupported('An array of several dimensions');
  const array = bindArray(arg, scope);
  const written = bindRepeated(subscripts[0], scope);
  const place = (): Expr => castOnAssignment(written(), INTEGER, 'A subscript');
  if (array.list) return itemOf(array, callFunction(context, '-', [place(), ONE]), context);
  const items = unify(array.items ?? [], 'An array');
  return firstWhere(
    items.map((item, index) => [compareValues('=', place(), numberOf(index + 1)), item]),
    items[0] ?? literal(null, TEXT),
  );
}

function subscriptOf(node: Node): Node {
  const { uidx, is_slice, lidx, ...rest } = nodeAs(node, 'A_Indices') ?? {};
  if (!uidx || is_slice || lidx) throw unsupported('A slice or a field selection');
  refuseRest(rest);
  return uidx;
}

function followPath(document: Expr, keys: readonly Expr[], context: PlanContext): Expr {
  if (document.type.kind !== 'jsonb') throw unsupported(`A subscript on ${typeName(document.type)}`);
  const path = keys.map((key) => (isInteger(key.type) ? castTo(key, TEXT) : key));
  return callFunction(context, 'jsonb_extract_path', [document, ...path]);
}

/** The result of the first branch whose condition holds, or else a NULL of the type of `like`. */
function firstWhere(branches: readonly (readonly [condition: Expr, result: Expr])[], like: Expr): Expr {
  const otherwise = literal(null, like.type);
  return branches.length === 0 ? otherwise : caseOf(like.type, [...branches.flat(), otherwise]);
}

function cardinality(array: BoundArray, scope: Scope): Expr {
  if (array.list) return callInternal(scope.binder.context, 'cardinality', [array.list]);
  return array.items ? numberOf(array.items.length) : NO_NUMBER;
}

/** An empty array has no dimension to measure. */
function lengthOf([source, dimension]: readonly Node[], scope: Scope): Expr {
  const count = (): Expr => cardinality(bindArray(source, scope), scope);
  const isFirst = compareValues('=', bindExpr(dimension, scope), numberOf(1));
  return firstWhere(
    [
      [compareValues('=', count(), numberOf(0)), NO_NUMBER],
      [isFirst, count()],
    ],
    NO_NUMBER,
  );
}

function positionOf([source, wanted]: readonly Node[], scope: Scope): Expr {
  const array = bindArray(source, scope);
  const value = bindRepeated(wanted, scope);
  if (array.list) return searchList('array_position', array, value(), scope);
  const items = unify(array.items ?? [], 'An array');
  return firstWhere(
    items.map((item, index) => [compareValues('is not distinct from', value(), item), numberOf(index + 1)]),
    NO_NUMBER,
  );
}

export function searchList(
  name: 'any' | 'array_position',
  { list, type }: ComputedArray,
  value: Expr,
  scope: Scope,
): Expr {
  if (type.kind !== 'text' || modifiersOf(type).form === 'char')
    throw unsupported(`Searching a computed array of ${typeName(type)}`, 'Use unnest.');
  return callInternal(scope.binder.context, name, [list, value]);
}

function joined([source, ...others]: readonly Node[], scope: Scope): Expr {
  const { context } = scope.binder;
  const array = bindArray(source, scope);
  const texts = bindExprs(others, scope);
  if (array.list) {
    const type = withCollationOf([literal(null, array.type), ...texts], TEXT);
    return castTo(callInternal(context, 'array_to_string', [array.list, ...texts]), type);
  }
  if (!array.items) return literal(null, TEXT);
  if (texts.length > 1) throw unsupported('A text for NULL in array_to_string of a written array', 'Use coalesce.');
  return callFunction(context, 'concat_ws', [...texts, literal(null, TEXT), ...array.items.map(settle)]);
}

interface ArrayFunction {
  readonly argumentCounts: readonly number[];
  bind(args: readonly Node[], scope: Scope): Expr;
}

const ARRAY_FUNCTIONS: ReadonlyMap<string, ArrayFunction> = new Map([
  ['cardinality', { argumentCounts: [1], bind: ([source], scope) => cardinality(bindArray(source, scope), scope) }],
  ['array_length', { argumentCounts: [2], bind: lengthOf }],
  ['array_position', { argumentCounts: [2], bind: positionOf }],
  ['array_to_string', { argumentCounts: [2, 3], bind: joined }],
]);

/** Undefined unless it is a function that takes an array. */
export function bindArrayFunction(name: string, { args = [], ...rest }: CallBody, scope: Scope): Expr | undefined {
  const found = ARRAY_FUNCTIONS.get(name);
  if (!found) return;
  refuseRest(rest);
  if (found.argumentCounts.includes(args.length)) return found.bind(args, scope);
  throw new QuoinError(
    'no_matching_overload',
    `${name} takes ${found.argumentCounts.join(' or ')} arguments, not ${args.length}.`,
  );
}
