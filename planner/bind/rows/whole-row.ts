// A table's name, alone or before `.*`, stands for its row.

import type { Node } from 'libpg-query';
import { type Expr, TRUE } from '../../logical/expr.ts';
import { nodeAs } from '../../parse/tree.ts';
import { readColumnRef } from '../expressions/expression.ts';
import { type Field, findQualifier, findWholeRow, readField, type Scope } from '../scope.ts';
import type { BuiltRow } from './row-value.ts';

/** Undefined unless the node names a table's row. */
export function bindWholeRow(node: Node | undefined, scope: Scope): BuiltRow | undefined {
  const reference = nodeAs(node, 'ColumnRef');
  if (!reference) return;
  const { qualifier, name } = readColumnRef(reference);
  const found = qualifier ? !name && findQualifier(scope, qualifier) : name && findWholeRow(scope, name);
  if (!found) return;
  const { fields, presence } = found.table;
  const read = (field: Field): Expr => readField(scope, field, found.owner, reference.location);
  return {
    fields: fields.items.map((field) => ({ name: field.name, expr: read(field) })),
    isPresent: presence ? read(presence) : TRUE,
  };
}
