/** Quoin has no row values, so a table's name, alone or before `.*`, stands only where its row is taken apart at once. */

import type { Node } from 'libpg-query';
import { TEXT } from '../../../core/types/sql-type.ts';
import { onlyIf } from '../../logical/construct.ts';
import { allOf, type Comparator, compare, type Expr, literal, not } from '../../logical/expr.ts';
import { nodeAs } from '../../parse/tree.ts';
import { callFunction } from '../call.ts';
import { type Field, findQualifier, findWholeRow, type Qualifier, readField, type Scope } from '../scope.ts';
import { compareRows } from './comparison.ts';
import { readColumnRef } from './expression.ts';

interface WholeRow {
  readonly table: Qualifier;
  readonly hasStar: boolean;
  read(field: Field): Expr;
}

function asWholeRow(node: Node | undefined, scope: Scope): WholeRow | undefined {
  const reference = nodeAs(node, 'ColumnRef');
  if (!reference) return;
  const { qualifier, name } = readColumnRef(reference);
  const found = qualifier ? !name && findQualifier(scope, qualifier) : name && findWholeRow(scope, name);
  if (!found) return;
  return {
    table: found.table,
    hasStar: !name,
    read: (field) => readField(scope, field, found.owner, reference.location),
  };
}

/** The columns of the row that the node names, if it names one. */
export function bindRowColumns(node: Node | undefined, scope: Scope): Expr[] | undefined {
  const row = asWholeRow(node, scope);
  return row?.table.fields.items.map(row.read);
}

/** For `table.*`, what is NULL only where an outer join found no row of the table. */
export function bindPresence(node: Node, scope: Scope): Expr | undefined {
  const row = asWholeRow(node, scope);
  return row?.hasStar ? row.table.presence && row.read(row.table.presence) : undefined;
}

/** The row that the node names, as a JSONB object. */
export function bindRowDocument(node: Node, scope: Scope): Expr | undefined {
  const row = asWholeRow(node, scope);
  if (!row?.table.presence) return;
  const members = row.table.fields.items.flatMap((field) => [literal(field.name, TEXT), row.read(field)]);
  return onlyIf(row.read(row.table.presence), callFunction(scope.binder.context, 'jsonb_build_object', members));
}

/** Whether two tables' rows are equal, if both nodes name one. As in PostgreSQL, their NULL columns are equal too. */
export function compareWholeRows(op: Comparator, left: Node, right: Node | undefined, scope: Scope): Expr | undefined {
  const rows = [left, right].flatMap((node) => asWholeRow(withoutRowKeyword(node), scope) ?? []);
  if (rows.length < 2 || !['=', '<>', 'is distinct from', 'is not distinct from'].includes(op)) return;
  const [a, b] = rows.map(({ table, read }) => table.fields.items.map((field) => () => read(field)));
  // ROW(t.*) lists the columns, and so compares as any written row does.
  if ('RowExpr' in left && right && 'RowExpr' in right) return compareRows(op, a, b);
  const presences = rows.flatMap(({ table, read }) => (table.presence ? read(table.presence) : []));
  if (presences.length < 2 || 'RowExpr' in left || (right && 'RowExpr' in right)) return;
  const same = allOf([
    compareRows('is not distinct from', a, b),
    compare('is not distinct from', presences[0], presences[1]),
  ]);
  const answer = op === '=' || op === 'is not distinct from' ? same : not(same);
  return op.startsWith('is') ? answer : onlyIf(allOf(presences), answer);
}

function withoutRowKeyword(node: Node | undefined): Node | undefined {
  const [only, ...others] = nodeAs(node, 'RowExpr')?.args ?? [];
  const isStar = nodeAs(only, 'ColumnRef')?.fields?.some((field) => 'A_Star' in field);
  return isStar && others.length === 0 ? only : node;
}
