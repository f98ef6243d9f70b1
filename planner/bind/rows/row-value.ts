/**
 * A row value is made by a call of `row`. Whatever takes a row apart in the same expression reads that call's arguments
 * instead, so only a row that is passed on or shown is ever made.
 */

import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { BIGINT, type RecordType, type SqlType } from '../../../core/types/sql-type.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { PlanContext } from '../../context.ts';
import { onlyIf } from '../../logical/construct.ts';
import { type Expr, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import { castTo } from '../../typing/coercion.ts';
import { padded } from '../../typing/text.ts';
import { settle } from '../../typing/untyped.ts';
import { callInternal } from '../call.ts';
import type { Field } from '../scope.ts';

export interface BuiltRow {
  readonly fields: readonly Field[];
  /** The row is NULL unless this is true. */
  readonly isPresent: Expr;
}

function countFields(type: SqlType): number {
  if (type.kind === 'record') return type.fields.reduce((count, field) => count + 1 + countFields(field.type), 0);
  return type.kind === 'array' ? countFields(type.item) : 0;
}

export function rowOf(fields: readonly Field[], context: PlanContext, isPresent: Expr = TRUE): Expr {
  const values = fields.map(({ expr }) => padded(settle(expr)));
  const type: RecordType = {
    kind: 'record',
    fields: fields.map(({ name }, place) => ({ name, type: values[place].type })),
  };
  checkLimit(countFields(type), LIMITS.columns, 'fields in a row, with those of the rows in it');
  return { ...callInternal(context, 'row', [isPresent, ...values]), type };
}

/** Undefined unless the expression makes its row in place. */
export function asBuiltRow(row: Expr): BuiltRow | undefined {
  if (row.kind !== 'call' || row.fn.name !== 'row' || row.type.kind !== 'record') return undefined;
  const [isPresent, ...values] = row.args;
  return { isPresent, fields: row.type.fields.map(({ name }, place) => ({ name, expr: values[place] })) };
}

/** Each field of a NULL row is NULL. */
export function fieldsOf(row: Expr, context: PlanContext): Field[] {
  const built = asBuiltRow(row);
  if (built) return built.fields.map(({ name, expr }) => ({ name, expr: onlyIf(built.isPresent, expr) }));
  return fieldsOfCells(callInternal(context, 'cells', [row]), row.type as RecordType, context);
}

/** `cells` is an array of the fields' texts. */
export function fieldsOfCells(cells: Expr, { fields }: RecordType, context: PlanContext): Field[] {
  return fields.map(({ name, type }, place) => {
    if (type.kind === 'null') return { name, expr: literal(null, type) };
    const cell = callInternal(context, 'unnested', [cells, literal(BigInt(place), BIGINT)]);
    return { name, expr: castTo(cell, withoutResolution(type)) };
  });
}

/** True for a row, and otherwise NULL. */
export function presenceOf(row: Expr): Expr {
  return asBuiltRow(row)?.isPresent ?? onlyIf(not(isNull(row)), TRUE);
}
