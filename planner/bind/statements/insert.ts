// Binds INSERT.

import type { InsertStmt } from 'libpg-query';
import type { StoredTable } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import type { Column, Expr, Literal } from '../../logical/expr.ts';
import { FALSE, literal, TRUE } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import type { Relation } from '../build-plan.ts';
import { columnsOf } from '../build-plan.ts';
import { bindQuery, queryOf } from '../queries/query.ts';
import { exprOf } from '../queries/set-operation.ts';
import { planRows, readRows } from '../queries/values.ts';
import { bindWith } from '../queries/with.ts';
import type { Scope } from '../scope.ts';
import { inClause } from '../scope.ts';
import type { Change, NewRows } from './change.ts';
import { addChange, drawOf } from './change.ts';
import { bindOnConflict } from './on-conflict.ts';
import type { StoredValue } from './stored-values.ts';
import {
  bindInsertedValues,
  bindTargetColumns,
  checkInsertedWidth,
  defaultValueOf,
  drawnIn,
  gatherValues,
  takesGivenValue,
} from './stored-values.ts';
import { findTable, storeIn } from './target.ts';

export function bindInsert(statement: InsertStmt, outer: Scope): Relation | undefined {
  const {
    relation = {},
    cols,
    selectStmt,
    withClause,
    override,
    onConflictClause,
    returningClause,
    ...rest
  } = statement;
  refuseRest(rest);
  const scope = bindWith(withClause, outer);
  const { alias, ...reference } = relation;
  const table = findTable(reference, scope);
  const rows = bindProposedRows({ cols, selectStmt, override }, table, scope);
  const change: Change = { table, alias, rows, inserts: true };
  return addChange(onConflictClause ? bindOnConflict(onConflictClause, change, scope) : change, returningClause, scope);
}

function bindProposedRows({ cols, selectStmt, override }: InsertStmt, table: StoredTable, scope: Scope): NewRows {
  const targets = bindTargetColumns(cols, table, scope);
  if (!selectStmt) return rowsOfValues([[]], [], table, scope);
  const query = queryOf(selectStmt, 'INSERT');
  const { valuesLists, op: _none, limitOption: _unusedWithoutLimit, ...others } = query;
  if (valuesLists && Object.keys(others).length === 0) {
    // In a plain VALUES each value goes straight to its column's type, with no common type in between.
    const written = readRows(valuesLists);
    checkInsertedWidth(written[0].length, targets, cols, written[0]);
    const valueScope = inClause(scope, 'VALUES');
    const rows = written.map((row) => bindInsertedValues(row, targets, table, override, valueScope));
    return rowsOfValues(
      rows.map((row) => [...row.values()]),
      [...rows[0].keys()],
      table,
      scope,
    );
  }
  const { plan, outputs } = bindQuery(query, scope);
  checkInsertedWidth(outputs.length, targets, cols, query.targetList);
  const part = (index: number): Expr => exprOf(outputs[index]);
  const whole = (index: number): StoredValue => {
    const { place } = targets[index];
    const expr = storeIn(table.columns[place], part(index), scope);
    return takesGivenValue(table, place, override) ? { expr, isDrawn: false } : defaultValueOf(table, place, scope);
  };
  const given = gatherValues(targets.slice(0, outputs.length), table, { whole, part }, scope);
  const row = table.columns.map((_, place) => given.get(place) ?? defaultValueOf(table, place, scope));
  return { plan, values: row.map(({ expr }) => expr), drawn: drawnIn(row.entries(), TRUE) };
}

/** `rows` have values for the columns at `places`. Constants need no query, however many there are. */
function rowsOfValues(
  rows: readonly (readonly StoredValue[])[],
  places: readonly number[],
  table: StoredTable,
  scope: Scope,
): NewRows {
  const { context } = scope.binder;
  const defaults = table.columns.map((_, place) =>
    places.includes(place) ? undefined : defaultValueOf(table, place, scope),
  );
  const alwaysDrawn = [...table.columns.keys()].filter((place) => defaults[place]?.isDrawn);
  const flagged = places.filter((_, index) => rows.some((row) => row[index].isDrawn));
  const cells = rows.map((row) => [
    ...row.map(({ expr }) => expr),
    ...flagged.map((place) => (row[places.indexOf(place)].isDrawn ? TRUE : FALSE)),
  ]);
  const indexes = table.columns.map((_, place) => places.indexOf(place));
  const valuesIn = (row: readonly Expr[]): Expr[] => indexes.map((index, place) => defaults[place]?.expr ?? row[index]);

  const columns = cells[0].map(({ type }, index) =>
    context.newColumn(table.columns[places[index]]?.name ?? 'drawn', type),
  );
  const listed = listRows(cells, columns, context);
  if (!('plan' in listed)) {
    const constants = listed.map((row) => [...valuesIn(row), ...row.slice(places.length)]);
    if (constants.every(areLiterals)) {
      const draws = flagged.map((place, index) => drawOf(table, place, table.columns.length + index));
      return { constants, draws: [...alwaysDrawn.map((place) => drawOf(table, place, undefined)), ...draws] };
    }
  }
  const relation = 'plan' in listed ? listed : scanConstants(listed, columns, scope);
  const row = columnsOf(relation);
  const drawn = new Map<number, Expr>(alwaysDrawn.map((place) => [place, TRUE]));
  for (const [index, place] of flagged.entries()) drawn.set(place, row[places.length + index]);
  return { plan: relation.plan, values: valuesIn(row), drawn };
}

function areLiterals(row: readonly Expr[]): row is Literal[] {
  return row.every(({ kind }) => kind === 'literal');
}

/** The rows as literals if they fold to that, and otherwise as a plan. */
function listRows(
  rows: readonly Expr[][],
  columns: readonly Column[],
  context: PlanContext,
): readonly Literal[][] | Relation {
  if (rows.every(areLiterals)) return rows;
  const relation = planRows(rows, columns, context);
  if (relation.plan.kind !== 'values') return relation;
  return relation.plan.rows.map((row) => row.map((value, index) => literal(value, columns[index].type)));
}

/** As a given table, they are no part of the query's code. */
function scanConstants(rows: readonly Literal[][], columns: readonly Column[], { binder }: Scope): Relation {
  const plan = binder.writes.scanInto(binder.writes.stage({ rows, draws: [] }, columns), columns);
  return { plan, outputs: columns.map((column) => ({ name: column.name, column })) };
}
