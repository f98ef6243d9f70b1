// Binds subscripts and slices, where they are read and where they are assigned to.

import type { A_Indices, A_Indirection, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import { severalDimensions } from '../../../core/types/parse-array.ts';
import { INTEGER, type SqlType, typeName } from '../../../core/types/sql-type.ts';
import { signedRange } from '../../../core/types/value.ts';
import { type Expr, FALSE, literal, TRUE } from '../../logical/expr.ts';
import { nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { padded } from '../../typing/text.ts';
import { settle } from '../../typing/untyped.ts';
import { callInternal } from '../call.ts';
import { bindChangedDocument, bindDocumentPart } from '../json/subscripts.ts';
import { selectField } from '../rows/row-syntax.ts';
import type { Scope } from '../scope.ts';
import { castOnAssignment } from './cast.ts';
import { bindExpr } from './expression.ts';

function indicesOf(node: Node): A_Indices {
  const indices = nodeAs(node, 'A_Indices');
  if (!indices) throw unsupported('A field or * in this place');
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

/** `array[2]`, `array[2:3]`, `document['items'][0]` or `(row).name`, and any chain of them. */
export function bindSubscripts({ arg, indirection = [], ...rest }: A_Indirection, scope: Scope): Expr {
  refuseRest(rest);
  let value = bindExpr(arg, scope);
  let subscripts: A_Indices[] = [];
  for (const step of indirection) {
    if ('String' in step) {
      value = selectField(subscripted(value, subscripts, scope), readName(step.String.sval), scope);
      subscripts = [];
    } else subscripts.push(indicesOf(step));
  }
  return subscripted(value, subscripts, scope);
}

function subscripted(value: Expr, subscripts: readonly A_Indices[], scope: Scope): Expr {
  if (subscripts.length === 0) return value;
  const { context } = scope.binder;
  const source = settle(value);
  if (source.type.kind === 'jsonb') return bindDocumentPart(source, subscripts, scope);
  if (source.type.kind !== 'array')
    throw new QuoinError('TYPE', `A subscript needs an array or JSONB, not ${typeName(source.type)}.`);
  const [indices, ...others] = subscripts;
  if (others.length > 0) throw severalDimensions();
  const [from, to] = bindBounds(indices, scope);
  if (indices.is_slice) return callInternal(context, 'slice', [source, from, to]);
  return callInternal(context, 'subscript', [source, to]);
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
  if (declared.kind === 'jsonb') return bindChangedDocument(array, [indices, ...others], store(declared), scope);
  if (declared.kind !== 'array') throw new QuoinError('TYPE', `A subscript needs an array, not ${typeName(declared)}.`);
  if (others.length > 0) throw severalDimensions();
  const { context } = scope.binder;
  const [from, to] = bindBounds(indices, scope);
  if (!indices.is_slice) return callInternal(context, 'set_item', [array, to, padded(store(declared.item))]);
  const areWritten = [indices.lidx, indices.uidx].map((bound) => (bound ? TRUE : FALSE));
  return callInternal(context, 'set_slice', [array, store(declared), from, to, ...areWritten]);
}
