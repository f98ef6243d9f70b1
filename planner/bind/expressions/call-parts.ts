import type { FuncCall } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { Expr } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import { unknownFunction } from '../call.ts';
import type { Windows } from '../queries/windows.ts';
import type { Scope } from '../scope.ts';
import { AGGREGATE_ARGUMENTS } from './aggregate.ts';
import { bindExprs } from './expression.ts';

// What the binders of scalar, array, JSON and set-returning calls share.

/** A call without its name and its OVER. */
export type CallBody = Omit<FuncCall, 'funcname' | 'funcformat' | 'over'>;

export function windowsOf({ collectors, clause }: Scope): Windows {
  if (!collectors.windows) {
    const condition = clause === AGGREGATE_ARGUMENTS ? 'grouping_error' : 'windowing_error';
    throw new QuoinError(condition, `A window function is not allowed in ${clause}.`);
  }
  return collectors.windows;
}

/** The arguments of a call that may have none of an aggregate's options. */
export function bindPlainArguments(name: string, body: CallBody, scope: Scope): Expr[] {
  const { args, agg_star, agg_distinct, agg_order, agg_filter, agg_within_group, ...rest } = body;
  refuseRest(rest);
  if (agg_star || agg_distinct || agg_order || agg_filter || agg_within_group) {
    const { functions } = scope.binder.context;
    if (!functions.scalars.has(name) && !functions.internals.has(name)) throw unknownFunction(functions, name);
    throw new QuoinError(
      'wrong_object_type',
      `${name} is not an aggregate, so it takes no *, DISTINCT, ORDER BY or FILTER.`,
    );
  }
  return bindExprs(args, scope);
}
