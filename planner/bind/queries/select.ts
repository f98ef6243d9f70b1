import type { Node, SelectStmt } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import { extend } from '../../logical/construct.ts';
import type { Column, Expr } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan, SortKey } from '../../logical/plan.ts';
import { outputsOf } from '../../logical/traverse.ts';
import { blame } from '../../parse/excerpt.ts';
import { locationOf, refuseRest, startOf, unsupported, unwrap } from '../../parse/tree.ts';
import { inSqlOrder } from '../../typing/coercion.ts';
import { isUntyped } from '../../typing/untyped.ts';
import {
  columnsOf,
  distinct,
  extendInTurn,
  filter,
  firstOfEach,
  keepOnly,
  type Ordering,
  type Output,
  Projection,
  type Relation,
} from '../build-plan.ts';
import { bindCondition } from '../expressions/expression.ts';
import { at, findQualifier, inClause, type Scope } from '../scope.ts';
import { bindFrom } from './from.ts';
import { bindGroupBy } from './group-by.ts';
import { Grouping } from './grouping.ts';
import { bindOrderings, sortAndLimit } from './ordering.ts';
import { type SelectItem, SelectList } from './select-list.ts';
import { SelectListSet } from './select-list-set.ts';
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

/** What a query computes for each row of its result. An item and a key that names it are the same object. */
interface Selection {
  readonly items: readonly { readonly name: string; readonly expr: Expr; readonly location: number | undefined }[];
  readonly orderings: readonly Ordering[];
  /** Empty for a plain DISTINCT. */
  readonly distinctOn: readonly Expr[] | undefined;
  /** For errors. */
  readonly written: Pick<SelectStmt, 'sortClause' | 'distinctClause'>;
}

/**
 * Binds the clauses that follow WHERE. Their expressions are first bound as if nothing were grouped, with a column
 * standing for each aggregate and window call. Only then is it known whether the query aggregates, and the plan is
 * built in SQL's order: groups, HAVING, windows, select list, DISTINCT, ORDER BY, LIMIT.
 */
export function selectFrom(input: LogicalPlan, clauses: SelectStmt, scope: Scope): Relation {
  const { targetList, groupClause, groupDistinct = false, havingClause, windowClause, ...later } = clauses;
  const { distinctClause, sortClause, limitOffset, limitCount, limitOption, lockingClause, ...rest } = later;
  refuseRest(rest);
  const list = new SelectList(targetList, scope, () => {
    const grouping = new Grouping(input, undefined, false, scope);
    return {
      grouping,
      windows: new Windows(windowClause, { ...scope, collectors: { grouping } }),
      setFunction: new SelectListSet(),
    };
  });
  const setsInKeys = new SelectListSet();
  const groupBy = groupClause && bindGroupBy(groupClause, groupDistinct, list, setsInKeys, scope);
  const rows = setsInKeys.plan(input, (expr) => expr, scope.binder.context);
  const grouping = new Grouping(rows, groupBy, havingClause !== undefined, scope);
  const windows = new Windows(windowClause, inClause(scope, 'a window definition', { grouping }));
  const setFunction = new SelectListSet(setsInKeys);
  const computedOnce: Assignment[] = [];
  const listScope = inClause(scope, 'the select list', { grouping, windows, setFunction, computedOnce });
  const { selection, locations } = bindSelection(list, { sortClause, distinctClause }, listScope);
  const having = havingClause && bindCondition(havingClause, inClause(scope, 'HAVING', { grouping }));

  if (lockingClause) checkLocking(lockingClause, grouping.isGrouped || distinctClause !== undefined, scope);

  const regrouped = new Map<Expr, Expr>();
  const regroup = (expr: Expr): Expr => {
    const result =
      regrouped.get(expr) ?? at(scope, locations.get(expr), () => grouping.rewrite(expr, locations.get(expr)));
    regrouped.set(expr, result);
    return result;
  };
  let plan = grouping.plan();
  if (having) {
    const start = startOf(havingClause);
    const condition = at(scope, start, () => grouping.rewriteHaving(having, start));
    plan = filter(plan, condition);
  }
  plan = windows.plan(plan, regroup);
  plan = setFunction.plan(plan, regroup, scope.binder.context);
  for (const { column, expr } of computedOnce) plan = extend(plan, [{ column, expr: regroup(expr) }]);
  const { relation, keys } = planSelection(plan, selection, regroup, scope);
  plan = sortAndLimit(relation.plan, keys, { limitOffset, limitCount, limitOption }, scope);
  return { plan: keepOnly(plan, columnsOf(relation)), outputs: relation.outputs };
}

/** FOR UPDATE and FOR SHARE have nothing to do: a transaction that may write already keeps all other writers out. */
function checkLocking(clauses: readonly Node[], mergesRows: boolean, scope: Scope): void {
  if (mergesRows) throw unsupported('FOR UPDATE or FOR SHARE with DISTINCT, GROUP BY or an aggregate');
  for (const clause of clauses) {
    const { strength: _anyLock, waitPolicy: _neverWaits, lockedRels = [], ...rest } = unwrap(clause, 'LockingClause');
    refuseRest(rest);
    for (const table of lockedRels) findQualifier(scope, readName(unwrap(table, 'RangeVar').relname));
  }
}

function bindSelection(
  list: SelectList,
  written: Selection['written'],
  scope: Scope,
): { selection: Selection; locations: Map<Expr, number | undefined> } {
  const locations = new Map<Expr, number | undefined>();
  const { grouping } = scope.collectors;
  const bindItem = (item: SelectItem, key: Expr | undefined): Expr => {
    const expr = key ?? list.bind(item, scope);
    locations.set(expr, item.location);
    return expr;
  };
  const selected = new Map(
    list.items.map((item, index) => [item, bindItem(item, grouping?.keyOfItem(index, item.node))]),
  );
  const bindKey = (node: Node, clause: string): Expr => {
    const item = at(scope, locationOf(node), () => list.itemMeantBy(node, clause) ?? list.itemWrittenAs(node));
    return (
      (item && selected.get(item)) ??
      bindItem({ name: '', node, location: startOf(node) }, grouping?.keyWrittenAs(node))
    );
  };
  // The parser marks a plain DISTINCT with one empty node.
  const distinctNodes = written.distinctClause?.filter((node) => Object.keys(node).length > 0);
  const selection = {
    items: [...selected].map(([{ name, location }, expr]) => ({ name, expr, location })),
    orderings: bindOrderings(written.sortClause, scope, (node) => bindKey(node, 'ORDER BY')),
    distinctOn: distinctNodes?.map((node) => bindKey(node, 'DISTINCT ON')),
    written,
  };
  return { selection, locations };
}

/** Computes the items and applies DISTINCT. The plan also outputs the sort keys. */
function planSelection(
  input: LogicalPlan,
  { items, orderings: ungrouped, distinctOn, written }: Selection,
  regroup: (expr: Expr) => Expr,
  scope: Scope,
): { relation: Relation; keys: SortKey[] } {
  const projection = new Projection(scope.binder.context, input);
  const outputs = items.map(({ name, expr, location }): Output => {
    const column = projection.output(regroup(expr), name);
    return isUntyped(expr) ? { name, column, location, untyped: expr } : { name, column, location };
  });
  const orderings = ungrouped.map((ordering) => ({ ...ordering, expr: regroup(ordering.expr) }));
  if (distinctOn?.length === 0) requireSelected(orderings, projection, written.sortClause);
  const keys = projection.sortKeys(orderings);
  const on = distinctOn?.map((expr) => projection.column(inSqlOrder(regroup(expr))));
  let plan = projection.alone();
  if (on)
    plan =
      on.length > 0
        ? at(scope, startOf(written.distinctClause), () => distinctOnKeys(plan, on, keys, scope))
        : distinct(scope.binder.context, plan, outputsOf(plan));
  return { relation: { plan, outputs }, keys };
}

function requireSelected(orderings: readonly Ordering[], projection: Projection, clause: readonly Node[] = []): void {
  const stray = orderings.findIndex(({ expr }) => !projection.find(expr));
  if (stray < 0) return;
  const message = 'With SELECT DISTINCT, each ORDER BY expression must be in the select list.';
  throw blame(new QuoinError('invalid_column_reference', message), startOf(clause[stray]));
}

/** DISTINCT ON: the first row, in the query's order, of each group. */
function distinctOnKeys(
  input: LogicalPlan,
  on: readonly Column[],
  order: readonly SortKey[],
  scope: Scope,
): LogicalPlan {
  const partitionBy = [...new Set(on)];
  if (order.slice(0, partitionBy.length).some(({ column }) => !partitionBy.includes(column))) {
    throw new QuoinError('invalid_column_reference', 'ORDER BY must begin with the expressions of DISTINCT ON.');
  }
  return firstOfEach(scope.binder.context, input, partitionBy, order.slice(partitionBy.length));
}
