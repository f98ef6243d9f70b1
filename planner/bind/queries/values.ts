import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { INTEGER } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import type { PlanContext } from '../../context.ts';
import { type Column, compare, type Expr, isVolatile, literal } from '../../logical/expr.ts';
import { blame } from '../../parse/excerpt.ts';
import { startOf, unwrap } from '../../parse/tree.ts';
import { castTo, commonTypeOf } from '../../typing/coercion.ts';
import { oneRow, projectAs, type Relation } from '../build-plan.ts';
import { choose } from '../expressions/conditional.ts';
import { bindExprs, isConstant } from '../expressions/expression.ts';
import { inClause, type Scope } from '../scope.ts';

/** How many expressions one kernel computes, which keeps each kernel small however long the list. */
const FOLDED_AT_ONCE = 256;

interface Cell {
  readonly row: number;
  readonly place: number;
  readonly expr: Expr;
}

export function bindValues(lists: readonly Node[], queryScope: Scope): Relation {
  const scope = inClause(queryScope, 'VALUES');
  const rows = readRows(lists).map((row) => bindExprs(row, scope));
  const { context } = scope.binder;
  const columns = rows[0].map((_, place) => {
    const name = `column${place + 1}`;
    return context.newColumn(
      name,
      commonTypeOf(
        rows.map((row) => row[place]),
        `Column ${place + 1} of VALUES`,
      ),
    );
  });
  return planRows(
    rows.map((row) => row.map((expr, place) => castTo(expr, columns[place].type))),
    columns,
    context,
  );
}

/** The rows of a VALUES, all of one length. */
export function readRows(lists: readonly Node[]): (readonly Node[])[] {
  const rows = lists.map((list) => unwrap(list, 'List').items ?? []);
  checkLimit(rows[0].length, LIMITS.columns, 'columns in VALUES');
  const uneven = rows.findIndex((row) => row.length !== rows[0].length);
  if (uneven >= 0) {
    const lengths = `row 1 has ${rows[0].length} values and row ${uneven + 1} has ${rows[uneven].length}`;
    const error = new QuoinError('SYNTAX', `The rows of VALUES must have one length, but ${lengths}.`);
    throw blame(error, startOf(rows[uneven]));
  }
  return rows;
}

/** The plan for rows of expressions that have the columns' types. */
export function planRows(
  rows: readonly (readonly Expr[])[],
  columns: readonly Column[],
  context: PlanContext,
): Relation {
  if (rows.length === 1 && rows[0].some((expr) => expr.kind !== 'literal')) {
    return projectAs(
      context,
      oneRow(),
      columns.map(({ name }, place) => ({ name, expr: rows[0][place] })),
    );
  }
  const constant: Cell[] = [];
  const varying: Cell[][] = columns.map(() => []);
  const values = rows.map((exprs, row) =>
    exprs.map((expr, place): Value => {
      if (expr.kind === 'literal') return expr.value;
      (isConstant(expr) && !isVolatile(expr) ? constant : varying[place]).push({ row, place, expr });
      return null;
    }),
  );
  for (const cell of foldInto(values, constant, context)) varying[cell.place].push(cell);
  for (const cells of varying) cells.sort((a, b) => a.row - b.row);
  if (varying.every((cells) => cells.length === 0)) {
    return {
      plan: { kind: 'values', columns, rows: values },
      outputs: columns.map((column) => ({ name: column.name, column })),
    };
  }
  const number = context.newColumn('row', INTEGER);
  for (const [row, stored] of values.entries()) stored.push(BigInt(row));
  const items = columns.map((column, place) => ({
    name: column.name,
    expr: cellOfRow(varying[place], number, column),
  }));
  return projectAs(context, { kind: 'values', columns: [...columns, number], rows: values }, items);
}

/** Gives the cells that are too costly to fold. */
function foldInto(values: Value[][], cells: readonly Cell[], context: PlanContext): Cell[] {
  const costly: Cell[] = [];
  for (let start = 0; start < cells.length; start += FOLDED_AT_ONCE) {
    const batch = cells.slice(start, start + FOLDED_AT_ONCE);
    for (const [index, value] of context.evaluator.fold(batch.map(({ expr }) => expr)).entries()) {
      if (!(value instanceof QuoinError)) values[batch[index].row][batch[index].place] = value;
      else if (value.code === 'LIMIT') costly.push(batch[index]);
      else throw value;
    }
  }
  return costly;
}

/** A binary search for the row's own expression, among those that only running the query can compute. */
function cellOfRow(cells: readonly Cell[], number: Column, stored: Column): Expr {
  if (cells.length === 0) return stored;
  const middle = cells.length >> 1;
  const pivot = literal(BigInt(cells[middle].row), INTEGER);
  if (cells.length === 1) return choose(compare('=', number, pivot), cells[0].expr, stored);
  const [before, after] = [cells.slice(0, middle), cells.slice(middle)].map((half) => cellOfRow(half, number, stored));
  return choose(compare('<', number, pivot), before, after);
}
