// Binds `ROW(…)`, `(row).field` and `(row).*`.

import type { Node, RowExpr } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { Name } from '../../../core/names.ts';
import { matchName, suggestName } from '../../../core/names.ts';
import { typeName } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../logical/expr.ts';
import { nodeAs } from '../../parse/tree.ts';
import type { RepeatedOperand } from '../expressions/comparison.ts';
import { rowItems } from '../expressions/comparison.ts';
import { bindExpr, bindRepeated } from '../expressions/expression.ts';
import type { Field, Scope } from '../scope.ts';
import { fieldsOf, rowOf } from './row-value.ts';
import { bindWholeRow } from './whole-row.ts';

/** For `(row).*`, the node of the row. */
export function starredRow(node: Node): Node | undefined {
  const { arg, indirection = [] } = nodeAs(node, 'A_Indirection') ?? {};
  if (!nodeAs(indirection.at(-1), 'A_Star')) return undefined;
  return indirection.length > 1 ? { A_Indirection: { arg, indirection: indirection.slice(0, -1) } } : arg;
}

export function fieldsOfRow(row: Expr, { binder }: Scope): Field[] {
  if (row.type.kind !== 'record') throw new QuoinError('wrong_object_type', `${typeName(row.type)} has no fields.`);
  // Each field holds all of the row's expression.
  binder.grow(row.type.fields.length);
  return fieldsOf(row, binder.context);
}

/** What an item of a row stands for, if it ends in a star. */
function bindStar(node: Node, scope: Scope): readonly Field[] | undefined {
  const row = starredRow(node);
  if (row) return fieldsOfRow(bindExpr(row, scope), scope);
  return nodeAs(nodeAs(node, 'ColumnRef')?.fields?.at(-1), 'A_Star') && bindWholeRow(node, scope)?.fields;
}

/** The items of a row constructor, each for several uses. Anything else is a row of one. */
export function bindRow(node: Node | undefined, scope: Scope): RepeatedOperand[] {
  if (!nodeAs(node, 'RowExpr')) return [bindRepeated(node, scope)];
  return rowItems(node).flatMap(
    (item) =>
      bindStar(item, scope)?.map(
        ({ expr }) =>
          () =>
            expr,
      ) ?? bindRepeated(item, scope),
  );
}

export function bindRowConstructor(row: RowExpr, scope: Scope): Expr {
  const fields = bindRow({ RowExpr: row }, scope).map((item, place) => ({ name: `f${place + 1}`, expr: item() }));
  return rowOf(fields, scope.binder.context);
}

export function selectField(row: Expr, name: Name, scope: Scope): Expr {
  const fields = fieldsOfRow(row, scope);
  const [field, other] = matchName(fields, name);
  if (other) throw new QuoinError('ambiguous_column', `The row has two fields named "${name.text}".`);
  if (field) return field.expr;
  const suggestion = suggestName(
    name.text,
    fields.map((known) => known.name),
  );
  throw new QuoinError('undefined_column', `The row has no field "${name.text}".${suggestion}`);
}

/** A row IS NULL if all its fields are, and IS NOT NULL if none is. These are what to test. */
export function bindNullTested(node: Node | undefined, scope: Scope): Expr[] {
  const items = bindRow(node, scope).map((item) => item());
  const isRowValue = !nodeAs(node, 'RowExpr') && items[0].type.kind === 'record';
  return isRowValue ? fieldsOfRow(items[0], scope).map(({ expr }) => expr) : items;
}
