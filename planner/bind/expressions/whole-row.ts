/** Quoin has no row values, so a table's name, alone or before `.*`, stands only where its row is taken apart at once. */

import type { Node } from 'libpg-query';
import { TEXT } from '../../../core/types/sql-type.ts';
import { onlyIf } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { nodeAs } from '../../parse/tree.ts';
import { callFunction } from '../call.ts';
import { type Field, findQualifier, findWholeRow, type Qualifier, readField, type Scope } from '../scope.ts';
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
