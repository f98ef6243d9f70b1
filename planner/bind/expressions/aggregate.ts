import type { Node } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { arrayOf, BIGINT, DOUBLE } from '../../../core/types/sql-type.ts';
import { type Expr, exprKey, literal } from '../../logical/expr.ts';
import { blame } from '../../parse/excerpt.ts';
import { refuseRest, startOf, unsupported } from '../../parse/tree.ts';
import { castTo, isNumber, requireComparable } from '../../typing/coercion.ts';
import { isUntyped, settle } from '../../typing/untyped.ts';
import type { Ordering } from '../build-plan.ts';
import { resolveOverload } from '../call.ts';
import type { AggregateUse, Grouping } from '../queries/grouping.ts';
import { bindOrderings } from '../queries/ordering.ts';
import { bindRow } from '../rows/row-syntax.ts';
import { asBuiltRow } from '../rows/row-value.ts';
import { inClause, type Scope } from '../scope.ts';
import type { CallBody } from './call-parts.ts';
import { bindCondition, bindExpr, bindExprs, constantValue, isConstant } from './expression.ts';

// Binds calls of aggregate functions.

/** The aggregates that are written with WITHIN GROUP. */
const ORDERED_SET: ReadonlySet<string> = new Set(['percentile_cont', 'percentile_disc', 'mode']);

/** In DuckDB an ORDER BY turns these around or breaks their ties, so it must not be passed over. */
const ORDERS_ITSELF = /^(?:median|quantile_cont|quantile_disc|arg_min|arg_max)$/;

export const AGGREGATE_ARGUMENTS = 'the arguments of an aggregate';

/** The function that a call runs, and what it is given in place of the arguments as written. */
export interface Callee {
  readonly name: string;
  prepare?(args: readonly Expr[]): readonly Expr[];
}

/** Their results show the order in which they met their rows. PostgreSQL sorts to find distinct ones, and users rely on it. */
const SORTED_BY_DISTINCT: ReadonlySet<string> = new Set(['string_agg', 'array_agg', 'jsonb_agg']);

export function bindAggregate(callee: Callee, body: CallBody, scope: Scope): Expr {
  return inOwningQuery(scope, (rows) => {
    const use = bindAggregateUse(callee, body, rows);
    return (grouping) => {
      if (body.agg_within_group) grouping.requireSameInGroup(use.args.slice(1));
      return grouping.addCall(use);
    };
  });
}

/**
 * An aggregate belongs to the innermost query whose columns it reads, which may enclose the one that it stands in.
 * `bind` binds its operands, and gives what adds it to that query.
 */
export function inOwningQuery(
  scope: Scope,
  bind: (rows: Scope) => (grouping: Grouping) => Expr,
  what = 'An aggregate',
): Expr {
  const { binder } = scope;
  const readsBefore = binder.reads;
  const addTo = bind(inClause(scope, AGGREGATE_ARGUMENTS));
  const level = binder.levelReadSince(readsBefore, scope.level) ?? scope.level;
  let owner = scope;
  while (owner.level > level && owner.outer) owner = owner.outer;
  const { grouping } = owner.collectors;
  if (!grouping) {
    const advice = owner.clause === 'WHERE' ? ' Use HAVING.' : '';
    throw new QuoinError('grouping_error', `${what} is not allowed in ${owner.clause}.${advice}`);
  }
  if (owner === scope) return addTo(grouping);
  grouping.forgetReadsSince(readsBefore);
  return inOwningQuery(owner, bind, what);
}

/** Binds an aggregate's operands and chooses its overload. */
export function bindAggregateUse({ name, prepare }: Callee, body: CallBody, scope: Scope): AggregateUse {
  const { args, agg_star, agg_distinct = false, agg_order, agg_filter, agg_within_group = false, ...rest } = body;
  refuseRest(rest);
  if (agg_within_group !== ORDERED_SET.has(name)) {
    const problem = agg_within_group ? 'takes no WITHIN GROUP' : 'needs WITHIN GROUP (ORDER BY …)';
    throw new QuoinError('wrong_object_type', `The aggregate ${name} ${problem}.`);
  }
  if (name === 'count' && !args && !agg_star)
    throw new QuoinError('wrong_object_type', 'To count rows, write count(*).');
  const countsRows = name === 'count' && agg_distinct && args?.length === 1 && 'RowExpr' in args[0];
  const bound = countsRows ? bindRow(args[0], scope).map((item) => item()) : bindExprs(args, scope);
  // A row that is only counted need not be made.
  const written = name === 'count' && !agg_distinct ? bound.map((arg) => asBuiltRow(arg)?.isPresent ?? arg) : bound;
  if (agg_distinct) for (const { type } of written) requireComparable(type);
  let orderBy = bindOrderings(agg_order, scope, (node) => settle(bindExpr(node, scope)));
  if (agg_order && ORDERS_ITSELF.test(name)) throw unsupported(`ORDER BY among the arguments of ${name}`);
  if (name.startsWith('quantile_') && !written.slice(1).every(isConstant))
    throw unsupported(`A fraction for ${name} that is not constant`);
  if (agg_distinct) requireAmongArguments(orderBy, written, agg_order);
  if (agg_distinct && orderBy.length === 0 && SORTED_BY_DISTINCT.has(name)) {
    orderBy = (args ?? []).slice(0, 1).map((node) => ({
      expr: settle(bindExpr(node, scope)),
      descending: false,
      nullsFirst: false,
    }));
  }

  const overloads = required(scope.binder.context.functions.aggregates.get(name), name);
  const operands = agg_within_group
    ? [...orderBy.map(({ expr }) => expr), ...written]
    : (prepare?.(written) ?? written);
  const known = agg_within_group
    ? operands.map((operand, place) => (place > 0 ? withKnownFractions(operand, scope) : operand))
    : operands;
  const resolved = countsRows ? { args: written.map(settle), type: BIGINT } : resolveOverload(name, overloads, known);
  if (agg_within_group) orderBy = [{ ...orderBy[0], expr: resolved.args[0] }];
  const filter = agg_filter && bindCondition(agg_filter, scope, 'FILTER');
  return {
    name,
    args: resolved.args,
    type: resolved.type,
    distinct: agg_distinct,
    filter,
    orderBy,
    countsRows,
  };
}

/** The engine takes an array of fractions only as a literal. */
function withKnownFractions(operand: Expr, scope: Scope): Expr {
  if (operand.type.kind !== 'array' || !(isUntyped(operand) || isNumber(operand.type.item))) return operand;
  const type = arrayOf(DOUBLE);
  return literal(constantValue(castTo(operand, type), scope, 'a percentile'), type);
}

function requireAmongArguments(
  orderBy: readonly Ordering[],
  args: readonly Expr[],
  clause: readonly Node[] = [],
): void {
  const keys = args.map(exprKey);
  const stray = orderBy.findIndex(({ expr }) => !keys.includes(exprKey(expr)));
  if (stray < 0) return;
  const message = 'An aggregate with DISTINCT can be ordered only by its arguments.';
  throw blame(new QuoinError('invalid_column_reference', message), startOf(clause[stray]));
}
