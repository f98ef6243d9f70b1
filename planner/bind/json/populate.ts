// Binds `json_populate_record`, `json_to_recordset` and their kin, which make rows of JSON objects.

import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { readName } from '../../../core/names.ts';
import type { RecordType, SqlType } from '../../../core/types/sql-type.ts';
import { JSON_TYPE, JSONB, NULL, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { refuseRest, unwrap } from '../../parse/tree.ts';
import { readTypeName, resolveType } from '../../parse/type-name.ts';
import { castsImplicitly, castTo } from '../../typing/coercion.ts';
import { isUntyped } from '../../typing/untyped.ts';
import { callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';

const NAME = /^json(b?)_(populate|to)_(record|recordset|record_valid)$/;

export const makesRows = (name: string): boolean => /^jsonb?_(?:populate|to)_record(?:set)?$/.test(name);
export const makesRowSet = (name: string): boolean => makesRows(name) && name.endsWith('set');

/** The row type of a list such as `AS (id integer, name text)`. */
export function definedRowType(definitions: readonly Node[]): RecordType {
  checkLimit(definitions.length, LIMITS.columns, 'fields in a row');
  const fields = definitions.map((node) => {
    const { colname, typeName: written, is_local: _always, ...rest } = unwrap(node, 'ColumnDef');
    refuseRest(rest);
    return { name: readName(colname).text, type: resolveType(readTypeName(written)) };
  });
  const repeated = fields.find(({ name }, place) => fields.findIndex((other) => other.name === name) < place);
  if (repeated) throw new QuoinError('duplicate_column', `The column "${repeated.name}" is named twice.`);
  return { kind: 'record', fields };
}

/** A field that was written as NULL can take any text. */
function withTextForUnknown(type: SqlType): SqlType {
  if (type.kind !== 'record') return type.kind === 'null' ? TEXT : type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: withTextForUnknown(field.type) })) };
}

/** A row, or for a set an array of them. Its type is that of the first argument, or else the one that is `defined`. */
export function populate(name: string, args: readonly Expr[], defined: RecordType | undefined, scope: Scope): Expr {
  const [, binary, verb, result] = NAME.exec(name) ?? [];
  const [base, document, extra] = verb === 'to' ? [literal(null, NULL), ...args] : args;
  const documentType = binary ? JSONB : JSON_TYPE;
  const isRow = base?.type.kind === 'record';
  const isDocument = document && (isUntyped(document) || castsImplicitly(document.type.kind, documentType.kind));
  if (!isDocument || extra || (!isRow && base.type.kind !== 'null')) {
    const row = verb === 'to' ? '' : 'a row, such as null::orders, and ';
    throw new QuoinError('no_matching_overload', `${name} takes ${row}a ${typeName(documentType)}.`);
  }
  if (isRow && defined) throw new QuoinError('SYNTAX', `${name} is given a row, and so takes no list of columns.`);
  const row = isRow ? castTo(base, withTextForUnknown(base.type)) : defined && literal(null, defined);
  if (!row) {
    const advice = `Write FROM ${name}(…) AS x (id integer, name text).`;
    throw new QuoinError('SYNTAX', `${name} needs a list of its columns. ${advice}`);
  }
  const json = castTo(castTo(document, documentType), JSON_TYPE);
  return callInternal(scope.binder.context, `populate_${result}`, [row, json]);
}
