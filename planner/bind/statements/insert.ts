import type { InsertStmt, Node, SelectStmt } from 'libpg-query';
import type { ColumnDefinition } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import { readName } from '../../../core/names.ts';
import type { StoredTable } from '../../catalog.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { blame, pointAt } from '../../parse/excerpt.ts';
import { refuseRest, refuseUnless, startOf, unwrap } from '../../parse/tree.ts';
import type { BoundStatement } from '../../statement.ts';
import { oneRow, projectAs, type Relation } from '../build-plan.ts';
import { bindExpr } from '../expressions/expression.ts';
import { bindQuery, queryOf } from '../queries/query.ts';
import { exprOf } from '../queries/set-operation.ts';
import { planRows, readRows } from '../queries/values.ts';
import { bindWith } from '../queries/with.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { columnFinder, findTable, requireDistinctColumns, storeIn } from './target.ts';

// Binds INSERT.

export function bindInsert(
  { relation = {}, cols, selectStmt, withClause, override, ...rest }: InsertStmt,
  outer: Scope,
): BoundStatement {
  refuseRest(rest);
  refuseUnless(override, 'OVERRIDING_NOT_SET', 'OVERRIDING');
  const scope = bindWith(withClause, outer);
  const { alias: _onlyForOnConflict, ...reference } = relation;
  const table = findTable(reference, scope);
  const places = cols ? bindTargets(cols, table, scope) : table.columns.map((_, place) => place);
  const targets = places.map((place) => table.columns[place]);
  const { plan, outputs } = selectStmt
    ? bindSource(queryOf(selectStmt, 'INSERT'), targets, cols, scope)
    : { plan: oneRow(), outputs: [] };

  const items = table.columns.map(({ name, type }): { name: string; expr: Expr } => ({
    name,
    expr: literal(null, type),
  }));
  for (const [index, output] of outputs.entries())
    items[places[index]].expr = storeIn(targets[index], exprOf(output), scope);
  return { kind: 'insert', table, query: projectAs(scope.binder.context, plan, items) };
}

function bindTargets(cols: readonly Node[], table: StoredTable, scope: Scope): number[] {
  const placeOf = columnFinder(table.name, table.columns);
  const places = cols.map((node) => {
    const { name, ...rest } = unwrap(node, 'ResTarget');
    refuseRest(rest);
    return at(scope, rest.location, () => placeOf(readName(name)));
  });
  const repeated = places.findIndex((place, index) => places.indexOf(place) < index);
  at(scope, startOf(cols[repeated]), () => requireDistinctColumns(places.map((place) => table.columns[place].name)));
  return places;
}

/** In a plain VALUES each value goes straight to its column's type, with no common type in between. */
function bindSource(
  query: SelectStmt,
  targets: readonly ColumnDefinition[],
  cols: readonly Node[] | undefined,
  scope: Scope,
): Relation {
  const checkWidth = (width: number, values: readonly Node[] = []): void => {
    if (width === targets.length || (width < targets.length && !cols)) return;
    const error = new QuoinError('SYNTAX', `INSERT has ${width} values for ${targets.length} columns.`);
    throw blame(error, startOf(values[targets.length] ?? cols?.[width]));
  };
  const { valuesLists, op: _none, limitOption: _unusedWithoutLimit, ...others } = query;
  if (!valuesLists || Object.keys(others).length > 0) {
    const relation = bindQuery(query, scope);
    checkWidth(relation.outputs.length, query.targetList);
    return relation;
  }
  const written = readRows(valuesLists);
  checkWidth(written[0].length, written[0]);
  const valueScope = inClause(scope, 'VALUES');
  const rows = written.map((row) => row.map((node, index) => bindStoredValue(node, targets[index], valueScope)));
  const { context } = scope.binder;
  const columns = written[0].map((_, index) => context.newColumn(targets[index].name, targets[index].type));
  return planRows(rows, columns, context);
}

/** A value of VALUES or SET. No column has a default other than NULL. */
export function bindStoredValue(node: Node, column: ColumnDefinition, scope: Scope): Expr {
  if ('SetToDefault' in node) {
    refuseRest(node.SetToDefault);
    return literal(null, column.type);
  }
  const value = bindExpr(node, scope);
  try {
    return storeIn(column, value, scope);
  } catch (error) {
    throw pointAt(error, scope.source.text, startOf(node));
  }
}
