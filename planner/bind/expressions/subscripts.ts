// Binds subscripts and slices, where they are read and where they are assigned to.

import type { A_Indices, A_Indirection, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { severalDimensions } from '../../../core/types/parse-array.ts';
import { INTEGER, isInteger, type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { signedRange } from '../../../core/types/value.ts';
import { type Expr, FALSE, literal, TRUE } from '../../logical/expr.ts';
import { nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { castTo } from '../../typing/coercion.ts';
import { padded } from '../../typing/text.ts';
import { settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';
import { castOnAssignment } from './cast.ts';
import { bindExpr } from './expression.ts';

function indicesOf(node: Node): A_Indices {
  const indices = nodeAs(node, 'A_Indices');
  if (!indices) throw unsupported('A field selection');
  return indices;
}

function bindSubscript(node: Node | undefined, otherwise: bigint, scope: Scope): Expr {
  return node ? castOnAssignment(bindExpr(node, scope), INTEGER, 'A subscript') : literal(otherwise, INTEGER);
}

/** A bound that is not written is as far out as can be. */
function bindBounds({ lidx, uidx, is_slice: _either, ...rest }: A_Indices, scope: Scope): [from: Expr, to: Expr] {
  refuseRest(rest);
  const { min, max } = signedRange(32);
  return [bindSubscript(lidx, min, scope), bindSubscript(uidx, max, scope)];
}

/** `array[2]`, `array[2:3]` or `document['items'][0]`. */
export function bindSubscripts({ arg, indirection = [], ...rest }: A_Indirection, scope: Scope): Expr {
  refuseRest(rest);
  const { context } = scope.binder;
  const source = settle(bindExpr(arg, scope));
  const [indices, ...others] = indirection.map(indicesOf);
  if (source.type.kind !== 'array') return followPath(source, [indices, ...others], scope);
  if (others.length > 0) throw severalDimensions();
  const [from, to] = bindBounds(indices, scope);
  if (indices.is_slice) return callInternal(context, 'slice', [source, from, to]);
  return callInternal(context, 'subscript', [source, to]);
}

function followPath(document: Expr, steps: readonly A_Indices[], scope: Scope): Expr {
  if (document.type.kind !== 'jsonb')
    throw new QuoinError('TYPE', `A subscript needs an array or JSONB, not ${typeName(document.type)}.`);
  if (steps.some(({ is_slice }) => is_slice)) throw new QuoinError('TYPE', 'A slice needs an array, not JSONB.');
  const keys = steps.map(({ uidx }) => bindExpr(uidx, scope));
  const path = keys.map((key) => (isInteger(key.type) ? castTo(key, TEXT) : key));
  return callFunction(scope.binder.context, 'jsonb_extract_path', [document, ...path]);
}

/**
 * The array after `SET array[2] = …` or `SET array[2:3] = …`. `store` converts the new value, which is an item or an
 * array, to a part of the column's type.
 */
export function bindAssignedPart(
  array: Expr,
  declared: SqlType,
  indirection: readonly Node[],
  store: (type: SqlType) => Expr,
  scope: Scope,
): Expr {
  const [indices, ...others] = indirection.map(indicesOf);
  if (declared.kind === 'jsonb') throw unsupported('Assigning to a subscript of JSONB', 'Use jsonb_set.');
  if (declared.kind !== 'array') throw new QuoinError('TYPE', `A subscript needs an array, not ${typeName(declared)}.`);
  if (others.length > 0) throw severalDimensions();
  const { context } = scope.binder;
  const [from, to] = bindBounds(indices, scope);
  if (!indices.is_slice) return callInternal(context, 'set_item', [array, to, padded(store(declared.item))]);
  const areWritten = [indices.lidx, indices.uidx].map((bound) => (bound ? TRUE : FALSE));
  return callInternal(context, 'set_slice', [array, store(declared), from, to, ...areWritten]);
}
