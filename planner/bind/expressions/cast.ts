import type { CollateClause, TypeCast } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../logical/expr.ts';
import { refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName, readTypeName, resolveType, type WrittenType } from '../../parse/type-name.ts';
import { canCast } from '../../typing/casts.ts';
import { castsOnAssignment, castTo } from '../../typing/coercion.ts';
import { isUntyped } from '../../typing/untyped.ts';
import type { Scope } from '../scope.ts';
import { bindExpr } from './expression.ts';
import { convertAtResolution } from './time-resolution.ts';

export function bindCast({ arg, typeName: written, ...rest }: TypeCast, scope: Scope): Expr {
  refuseRest(rest);
  const type = readTypeName(written);
  return castExplicitly(bindExpr(arg, scope), type, scope);
}

export function castExplicitly(expr: Expr, written: WrittenType, scope: Scope): Expr {
  const type = resolveType(written);
  if (!isUntyped(expr) && !canCast(expr.type, type)) {
    throw new QuoinError('cannot_coerce', `Cannot cast ${typeName(expr.type)} to ${typeName(type)}.`);
  }
  return convertAtResolution(expr, type, scope.binder.context, (plain) => castTo(expr, plain));
}

/** Converts a value for a place of a fixed type, such as a table's column or LIMIT. */
export function castOnAssignment(expr: Expr, type: SqlType, place: string): Expr {
  if (isUntyped(expr) || castsOnAssignment(expr.type, type)) return castTo(expr, type);
  throw new QuoinError('TYPE', `${place} needs ${typeName(type)}, not ${typeName(expr.type)}. Add a cast.`);
}

/** The collations that order text by its bytes, as Quoin always does. */
const BYTE_COLLATIONS: ReadonlySet<string> = new Set(['C', 'POSIX', 'ucs_basic', 'pg_c_utf8', 'default']);

export function bindCollate({ arg, collname, ...rest }: CollateClause, scope: Scope): Expr {
  refuseRest(rest);
  const name = builtInName(collname);
  if (!BYTE_COLLATIONS.has(name)) throw unsupported(`The collation "${name}"`, 'Text compares by its UTF-8 bytes.');
  const expr = bindExpr(arg, scope);
  if (expr.type.kind === 'text' || expr.type.kind === 'null') return castTo(expr, TEXT);
  throw new QuoinError('TYPE', `COLLATE needs TEXT, not ${typeName(expr.type)}.`);
}
