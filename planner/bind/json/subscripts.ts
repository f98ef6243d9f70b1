// Binds the subscripts of a JSONB value, to read a part or to assign to one.

import type { A_Indices } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { isInteger, JSONB, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { coalesce } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import { castTo } from '../../typing/coercion.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindExpr } from '../expressions/expression.ts';
import type { Scope } from '../scope.ts';

function bindKeys(steps: readonly A_Indices[], scope: Scope): Expr[] {
  return steps.map(({ uidx, is_slice, ...rest }) => {
    if (is_slice) throw new QuoinError('TYPE', 'A slice needs an array, not JSONB.');
    refuseRest(rest);
    const key = bindExpr(uidx, scope);
    if (isInteger(key.type) || key.type.kind === 'text' || key.type.kind === 'null') return key;
    throw new QuoinError('TYPE', `A subscript of JSONB needs TEXT or INTEGER, not ${typeName(key.type)}.`);
  });
}

const asStep = (key: Expr): Expr => castTo(key, TEXT);

export function bindDocumentPart(document: Expr, steps: readonly A_Indices[], scope: Scope): Expr {
  return callFunction(scope.binder.context, 'jsonb_extract_path', [document, ...bindKeys(steps, scope).map(asStep)]);
}

/** The document after `SET document['a'][0] = value`. One that is NULL starts as what its first subscript suits. */
export function bindChangedDocument(document: Expr, steps: readonly A_Indices[], value: Expr, scope: Scope): Expr {
  const { context } = scope.binder;
  const keys = bindKeys(steps, scope);
  const empty = literal(isInteger(keys[0].type) ? '[]' : '{}', JSONB);
  const path = callInternal(context, 'array', keys.map(asStep));
  return callInternal(context, 'jsonb_assign', [
    coalesce(document, empty),
    path,
    coalesce(value, literal('null', JSONB)),
  ]);
}
