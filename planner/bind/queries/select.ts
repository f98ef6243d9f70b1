import type { Node, SelectStmt } from 'libpg-query';
import { QuoinError } from '../../errors.ts';
import { type Column, compare, type Expr, literal } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan, SortKey } from '../../logical/plan.ts';
import { locationOf, refuseRest } from '../../parse/tree.ts';
import { BIGINT } from '../../types/sql-type.ts';
import { isUntyped } from '../../types/untyped.ts';
import {
  distinct,
  extendInTurn,
  filter,
  keepOnly,
  type Ordering,
  type Output,
  Projection,
  type Relation,
  rankRows,
} from '../build-plan.ts';
import { bindCondition } from '../expressions/expression.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { bindFrom } from './from.ts';
import { bindGroupBy } from './group-by.ts';
import { Grouping } from './grouping.ts';
import { bindOrderings, sortAndLimit } from './ordering.ts';
import { type SelectItem, SelectList } from './select-list.ts';
import { SelectListSet } from './set-function.ts';
import { Windows } from './windows.ts';

export function bindSelect({ fromClause, whereClause, ...clauses }: SelectStmt, queryScope: Scope): Relation {
  const from = bindFrom(fromClause, queryScope);
  const scope = { ...queryScope, names: from.names };
  return selectFrom(bindWhere(from.plan, whereClause, scope), clauses, scope);
}

export function bindWhere(input: LogicalPlan, condition: Node | undefined, scope: Scope): LogicalPlan {
  if (!condition) return input;
  const computedOnce: Assignment[] = [];
  const predicate = bindCondition(condition, inClause(scope, 'WHERE', { computedOnce }));
  return filter(extendInTurn(input, computedOnce), predicate);
}

/**
 * Binds the clauses that follow WHERE. Their expressions are first bound as if nothing were grouped, with a column
 * standing for each aggregate and window call. Only then is it known whether the query aggregates, and the plan is
 * built in SQL's order: groups, HAVING, windows, select list, DISTINCT, ORDER BY, LIMIT.
 */
export function selectFrom(input: LogicalPlan, clauses: SelectStmt, scope: Scope): Relation {
  const {
    targetList,
    groupClause,
    groupDistinct = false,
    havingClause,
    windowClause,
    distinctClause,
    sortClause,
    limitOffset,
    limitCount,
    limitOption,
    ...rest
  } = clauses;
  refuseRest(rest);
  const { context } = scope.binder;
  const list = new SelectList(targetList, scope);
  const groupBy = groupClause && bindGroupBy(groupClause, groupDistinct, list, scope);
  const grouping = new Grouping(input, groupBy, havingClause !== undefined, scope);
  const windows = new Windows(windowClause, inClause(scope, 'a window definition', { grouping }));
  const setFunction = new SelectListSet();
  const computedOnce: Assignment[] = [];
  const listScope = inClause(scope, 'the select list', { grouping, windows, setFunction, computedOnce });

  const locations = new Map<Expr, number | undefined>();
  const bindItem = (item: SelectItem): Expr => {
    const expr = (item.node && grouping.keyWrittenAs(item.node)) ?? list.bind(item, listScope);
    locations.set(expr, item.location);
    return expr;
  };
  const selected = new Map(list.items.map((item) => [item, bindItem(item)]));
  const bindKey = (node: Node, clause: string): Expr => {
    const item = at(scope, locationOf(node), () => list.itemMeantBy(node, clause) ?? list.itemWrittenAs(node));
    return (item && selected.get(item)) ?? bindItem({ name: '', node, location: locationOf(node) });
  };
  const orderings = bindOrderings(sortClause, scope, (node) => bindKey(node, 'ORDER BY'));
  // The parser marks a plain DISTINCT with one empty node.
  const distinctOn = distinctClause
    ?.filter((node) => Object.keys(node).length > 0)
    .map((node) => bindKey(node, 'DISTINCT ON'));
  const having = havingClause && bindCondition(havingClause, inClause(scope, 'HAVING', { grouping }));

  const regroup = (expr: Expr): Expr => at(scope, locations.get(expr), () => grouping.rewrite(expr));
  let plan = grouping.plan();
  if (having)
    plan = filter(
      plan,
      at(scope, locationOf(havingClause), () => grouping.rewrite(having)),
    );
  plan = setFunction.plan(windows.plan(plan, regroup), regroup);
  plan = extendInTurn(
    plan,
    computedOnce.map(({ column, expr }) => ({ column, expr: regroup(expr) })),
  );

  // An item and a key that names it must come to one column, even if it is volatile or holds a subquery.
  const regrouped = new Map([...locations.keys()].map((expr) => [expr, regroup(expr)]));
  const final = (expr: Expr): Expr => regrouped.get(expr) ?? expr;
  const projection = new Projection(context, plan);
  const outputs = [...selected].map(([{ name }, expr]): Output => {
    const column = projection.output(final(expr), name);
    return isUntyped(expr) ? { name, column, untyped: expr } : { name, column };
  });
  const finalOrderings = orderings.map((ordering) => ({ ...ordering, expr: final(ordering.expr) }));
  if (distinctOn?.length === 0) requireSelected(finalOrderings, projection);
  const keys = projection.sortKeys(finalOrderings);
  const distinctKeys = distinctOn?.map((expr) => projection.column(final(expr)));
  const columns = outputs.map(({ column }) => column);
  const carried = new Set([...columns, ...keys.map(({ column }) => column)]);

  plan = projection.alone();
  if (distinctKeys)
    plan = distinctKeys.length > 0 ? firstOfEach(plan, distinctKeys, keys, scope) : distinct(plan, [...carried]);
  plan = sortAndLimit(plan, keys, { limitOffset, limitCount, limitOption }, scope);
  return { plan: keepOnly(plan, columns), outputs };
}

function requireSelected(orderings: readonly Ordering[], projection: Projection): void {
  if (orderings.some(({ expr }) => !projection.find(expr))) {
    throw new QuoinError('SYNTAX', 'With SELECT DISTINCT, each ORDER BY expression must be in the select list.');
  }
}

/** DISTINCT ON: the first row, in the query's order, of each group. */
function firstOfEach(input: LogicalPlan, on: readonly Column[], order: readonly SortKey[], scope: Scope): LogicalPlan {
  const partitionBy = [...new Set(on)];
  if (order.slice(0, partitionBy.length).some(({ column }) => !partitionBy.includes(column))) {
    throw new QuoinError('SYNTAX', 'ORDER BY must begin with the expressions of DISTINCT ON.');
  }
  const within = order.slice(partitionBy.length);
  const { plan, rank } = rankRows(scope.binder.context, input, 'row_number', partitionBy, within);
  return filter(plan, compare('=', rank, literal(1n, BIGINT)));
}
