/** The engine has one aggregate that collects values: `jsonb_agg`, of documents that are not NULL. */

import type { WindowDef } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { JSONB } from '../../../core/types/sql-type.ts';
import { coalesce } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { callFunction, callInternal } from '../call.ts';
import { JsonBuilder, requireScalarKey } from '../json/building.ts';
import type { Scope } from '../scope.ts';
import { bindAggregate } from './aggregate.ts';
import { type CallBody, windowsOf } from './call-parts.ts';

type Call = CallBody & { readonly over?: WindowDef };

/** A JSONB array with what `elementOf` makes of each row's arguments. */
function bindCollected(
  name: string,
  argumentCount: number,
  { over, ...body }: Call,
  scope: Scope,
  elementOf: (args: readonly Expr[]) => Expr,
): Expr {
  if (body.args?.length !== argumentCount) {
    throw new QuoinError(
      'no_matching_overload',
      `${name} takes ${argumentCount === 1 ? 'one argument' : 'a key and a value'}.`,
    );
  }
  const prepare = (args: readonly Expr[]): Expr[] => [asElement(elementOf(args), scope)];
  const aggregate = { name: 'jsonb_agg', prepare };
  return over ? windowsOf(scope).bindCall(aggregate, body, over, scope) : bindAggregate(aggregate, body, scope);
}

function asElement(value: Expr, scope: Scope): Expr {
  const { context } = scope.binder;
  return coalesce(
    callFunction(context, 'to_jsonb', [new JsonBuilder(context).forJsonb(value)]),
    literal('null', JSONB),
  );
}

/** Undefined unless it is `jsonb_agg` or `jsonb_object_agg`. */
export function bindJsonAggregate(name: string, call: Call, scope: Scope): Expr | undefined {
  const { context } = scope.binder;
  if (name === 'jsonb_agg') return bindCollected(name, 1, call, scope, ([value]) => value);
  if (name !== 'jsonb_object_agg') return;
  const members = bindCollected(name, 2, call, scope, ([key, value]) =>
    callFunction(context, 'jsonb_build_object', [requireScalarKey(key), new JsonBuilder(context).forJsonb(value)]),
  );
  return callInternal(context, name, [members]);
}
