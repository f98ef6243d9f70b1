import type { FuncCall, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { Expr } from '../../logical/expr.ts';
import { nodeAs, refuseRest } from '../../parse/tree.ts';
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

const PATH_PARAMETERS = ['target', 'path', 'vars', 'silent'];

/** The arguments of `jsonb_path_query` and its kin may go by name, and `silent` needs no `vars` before it. */
function placePathArguments(name: string, args: readonly Node[] = []): Node[] {
  return Array.from(placeArguments(name, args, PATH_PARAMETERS), (node, place) => {
    if (node || PATH_PARAMETERS[place] === 'vars') return node ?? { A_Const: { sval: { sval: '{}' } } };
    throw new QuoinError('no_matching_overload', `${name} needs the argument "${PATH_PARAMETERS[place]}".`);
  });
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
  return bindExprs(name.startsWith('jsonb_path_') ? placePathArguments(name, args) : args, scope);
}

/** Puts the arguments that go by name in their parameters' places. Those that are left out leave gaps. */
export function placeArguments(
  callee: string,
  args: readonly Node[],
  parameters: readonly string[],
): (Node | undefined)[] {
  const placed: (Node | undefined)[] = [];
  for (const [position, node] of args.entries()) {
    const { name, arg = node, argnumber: _unresolved, ...rest } = nodeAs(node, 'NamedArgExpr') ?? {};
    refuseRest(rest);
    const place = name === undefined ? position : parameters.indexOf(name);
    if (place < 0)
      throw new QuoinError(
        'undefined_function',
        `${callee} has no argument "${name}". It has ${parameters.join(', ')}.`,
      );
    if (placed[place]) throw new QuoinError('SYNTAX', `${callee} is given "${parameters[place]}" twice.`);
    placed[place] = arg;
  }
  return placed;
}
