import type { DeleteStmt, Node, RangeVar, TruncateStmt, UpdateStmt } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import { BIGINT, BOOLEAN } from '../../../core/types/sql-type.ts';
import type { StoredTable } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { aggregateCall, extend, rankRows } from '../../logical/construct.ts';
import { conjunctsOf, type Expr, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan, Query } from '../../logical/plan.ts';
import { isRepeatable } from '../../logical/repeatable.ts';
import { blame } from '../../parse/excerpt.ts';
import { nodeAs, refuseRest, startOf, unsupported, unwrap } from '../../parse/tree.ts';
import type { BoundStatement } from '../../statement.ts';
import { columnsOf, extendInTurn, filter, firstOfEach, projectAs, type Relation } from '../build-plan.ts';
import { rowItems } from '../expressions/comparison.ts';
import { choose, isTrue } from '../expressions/conditional.ts';
import { bindCondition } from '../expressions/expression.ts';
import { requireDistinctQualifiers } from '../queries/aliases.ts';
import { bindFrom, expose, type FromItem } from '../queries/from.ts';
import { scan } from '../queries/relation.ts';
import { bindWith } from '../queries/with.ts';
import { at, inClause, mergeNames, type Scope } from '../scope.ts';
import { bindStoredValue } from './insert.ts';
import { columnFinder, findTable } from './target.ts';

// Binds UPDATE, DELETE and TRUNCATE.

/** The rows that an UPDATE or a DELETE chooses among. */
interface Choice {
  readonly table: StoredTable;
  readonly rows: Relation;
  /** The other tables, of FROM or USING. */
  readonly others: FromItem | undefined;
  readonly condition: Expr;
  /** Sees the table and the others. */
  readonly scope: Scope;
}

function bindChoice(
  { alias, ...reference }: RangeVar,
  from: readonly Node[] | undefined,
  where: Node | undefined,
  outer: Scope,
): Choice {
  const table = findTable(reference, outer);
  const rows = scan(table, outer.binder.context);
  const others = from && bindFrom(from, outer);
  const { names } = expose(rows, table.name, alias);
  const scope = { ...outer, names: others ? requireDistinctQualifiers(mergeNames([names, others.names])) : names };
  const condition = where ? bindCondition(where, inClause(scope, 'WHERE')) : TRUE;
  return { table, rows, others, condition, scope };
}

/** Whether the statement touches a row of the table. Never NULL. */
function isChosen({ others, condition }: Choice): Expr {
  if (!others) return isTrue(condition);
  return { kind: 'subquery', form: 'exists', type: BOOLEAN, args: [], plan: filter(others.plan, condition) };
}

function countRows(input: LogicalPlan, context: PlanContext): Query {
  const column = context.newColumn('count', BIGINT);
  const plan: LogicalPlan = { kind: 'aggregate', input, keys: [], calls: [aggregateCall(column, 'count', [])] };
  return { plan, outputs: [{ name: 'count', column }] };
}

function rewriteTable(choice: Choice, query: Query): BoundStatement {
  const { table, scope } = choice;
  const affected = isRepeatable(chosenRows(choice)) ? countRows(chosenRows(choice), scope.binder.context) : undefined;
  return { kind: 'rewriteTable', table, query, affected };
}

function chosenRows(choice: Choice): LogicalPlan {
  return filter(choice.rows.plan, choice.others ? isChosen(choice) : choice.condition);
}

export function bindDelete(
  { relation = {}, usingClause, whereClause, withClause, ...rest }: DeleteStmt,
  outer: Scope,
): BoundStatement {
  refuseRest(rest);
  const choice = bindChoice(relation, usingClause, whereClause, bindWith(withClause, outer));
  const kept = whereClause || usingClause ? not(isChosen(choice)) : FALSE;
  return rewriteTable(choice, { plan: filter(choice.rows.plan, kept), outputs: choice.rows.outputs });
}

/** There are no sequences to restart, and no enforced references to cascade along. */
export function bindTruncate(
  { relations = [], behavior, restart_seqs: _noSequences, ...rest }: TruncateStmt,
  scope: Scope,
): BoundStatement {
  refuseRest(rest);
  if (behavior === 'DROP_CASCADE') throw unsupported('TRUNCATE … CASCADE', 'References are not tracked.');
  return bindDelete({ relation: unwrap(relations[0], 'RangeVar') }, scope);
}

export function bindUpdate(statement: UpdateStmt, outer: Scope): BoundStatement {
  const { relation = {}, targetList = [], fromClause, whereClause, withClause, ...rest } = statement;
  refuseRest(rest);
  const { context } = outer.binder;
  const choice = bindChoice(relation, fromClause, whereClause, bindWith(withClause, outer));
  const computedOnce: Assignment[] = [];
  const values = bindAssignments(targetList, choice.table, inClause(choice.scope, 'SET', { computedOnce }));
  const { plan, chosen } = markChosen(choice, context);
  const items = columnsOf(choice.rows).map((old, place): { name: string; expr: Expr } => {
    const value = values.get(place);
    return { name: old.name, expr: value ? choose(chosen, value, old) : old };
  });
  if (!isRepeatable(chosenRows(choice))) items.push({ name: 'chosen', expr: isTrue(chosen) });
  const guarded = computedOnce.map(({ column, expr }) => ({
    column,
    expr: choose(chosen, expr, literal(null, expr.type)),
  }));
  return rewriteTable(choice, projectAs(context, extendInTurn(plan, guarded), items));
}

/** Each row of the table once, with whether it is to change. Of several matches in FROM, any one is taken. */
function markChosen({ rows, others, condition }: Choice, context: PlanContext): { plan: LogicalPlan; chosen: Expr } {
  const mark = context.newColumn('chosen', BOOLEAN);
  if (!others) return { plan: extend(rows.plan, [{ column: mark, expr: condition }]), chosen: mark };
  const numbered = rankRows(context, rows.plan, 'row_number', [], []);
  const right = extend(others.plan, [{ column: mark, expr: TRUE }]);
  const join: LogicalPlan = {
    kind: 'join',
    type: 'left',
    left: numbered.plan,
    right,
    conditions: conjunctsOf(condition),
  };
  return { plan: firstOfEach(context, join, [numbered.rank], []), chosen: not(isNull(mark)) };
}

/** The new values by their columns' places. */
function bindAssignments(targets: readonly Node[], table: StoredTable, scope: Scope): Map<number, Expr> {
  const placeOf = columnFinder(table.name, table.columns);
  const values = new Map<number, Expr>();
  for (const target of targets) {
    const { name, val, ...rest } = unwrap(target, 'ResTarget');
    at(scope, rest.location, () => {
      refuseRest(rest);
      const place = placeOf(readName(name));
      const column = table.columns[place];
      if (values.has(place)) throw new QuoinError('SYNTAX', `The column "${column.name}" is set twice.`);
      values.set(place, bindStoredValue(assignedNode(required(val, 'a value')), column, scope));
    });
  }
  return values;
}

/** The parser repeats the whole row of `SET (a, b) = (1, 2)` for each column. */
function assignedNode(node: Node): Node {
  const multiple = nodeAs(node, 'MultiAssignRef');
  if (!multiple) return node;
  const { source, colno = 1, ncolumns, ...rest } = multiple;
  refuseRest(rest);
  if (!nodeAs(source, 'RowExpr')) throw unsupported('Setting several columns from a subquery', 'Use UPDATE … FROM.');
  const items = rowItems(source);
  if (items.length !== ncolumns)
    throw blame(new QuoinError('SYNTAX', `SET has ${items.length} values for ${ncolumns} columns.`), startOf(source));
  return items[colno - 1];
}
