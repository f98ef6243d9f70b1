// Binds casts to a table's row type, as in `null::orders`.

import type { Node, RangeVar, TypeCast } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { RecordType } from '../../../core/types/sql-type.ts';
import { sameType, typeName } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../logical/expr.ts';
import { nodeAs, refuseRest, stringsOf, unsupported } from '../../parse/tree.ts';
import { isTypeName } from '../../parse/type-name.ts';
import { isView, lookUpRelation } from '../../relations.ts';
import { castTo } from '../../typing/coercion.ts';
import { castToType } from '../expressions/cast.ts';
import { bindExpr } from '../expressions/expression.ts';
import { readRelation, readRelationName } from '../queries/relation.ts';
import type { Scope } from '../scope.ts';
import { bindRow, fieldsOfRow } from './row-syntax.ts';
import { presenceOf, rowOf } from './row-value.ts';

/** Undefined unless the type's name is `record`, or that of a table or a view. */
export function bindRowCast({ arg, typeName: written, ...rest }: TypeCast, scope: Scope): Expr | undefined {
  refuseRest(rest);
  const [relname, schemaname] = stringsOf(written?.names).reverse();
  if (schemaname === 'pg_catalog' || relname === 'numeric' || isTypeName(relname) || written?.arrayBounds)
    return undefined;
  if (written?.typmods) return undefined;
  if (relname === 'record') {
    const value = bindExpr(arg, scope);
    if (value.type.kind === 'record' || value.type.kind === 'null') return value;
    throw new QuoinError('cannot_coerce', `Cannot cast ${typeName(value.type)} to RECORD.`);
  }
  const type = rowTypeNamed({ relname, ...(schemaname && { schemaname }) }, scope);
  return type && castToRow(arg, type, scope);
}

function rowTypeNamed(reference: RangeVar, scope: Scope): RecordType | undefined {
  const { binder, source } = scope;
  const found = lookUpRelation(binder.catalog, readRelationName(reference, 'undefined_object'));
  if (!found) return undefined;
  if (!source.takesParameters) throw unsupported("A table's row type in a view or in a table's definition");
  const fields = isView(found)
    ? readRelation(found, scope).outputs.map(({ name, column }) => ({ name, type: column.type }))
    : found.columns.map(({ name, type }) => ({ name, type }));
  return { kind: 'record', fields };
}

function castToRow(arg: Node | undefined, type: RecordType, scope: Scope): Expr {
  const { context } = scope.binder;
  const value = nodeAs(arg, 'RowExpr') ? undefined : bindExpr(arg, scope);
  if (value && (value.type.kind === 'text' || value.type.kind === 'null' || sameType(value.type, type)))
    return castTo(value, type);
  const items = value ? fieldsOfRow(value, scope).map(({ expr }) => expr) : bindRow(arg, scope).map((item) => item());
  if (items.length !== type.fields.length)
    throw new QuoinError('cannot_coerce', `Cannot cast a row of ${items.length} to a row of ${type.fields.length}.`);
  const fields = type.fields.map((field, place) => ({
    name: field.name,
    expr: castToType(items[place], field.type, scope),
  }));
  return { ...rowOf(fields, context, value && presenceOf(value)), type };
}
