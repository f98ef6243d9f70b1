import type { CollateClause, TypeCast } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { collationNamed } from '../../../core/types/collation.ts';
import { arrayOf, type SqlType, type TextType, typeName } from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { Expr } from '../../logical/expr.ts';
import { nodeAs, refuseRest } from '../../parse/tree.ts';
import { builtInName, readTypeName, resolveType, type WrittenType } from '../../parse/type-name.ts';
import { canCast } from '../../typing/casts.ts';
import { castsOnAssignment, castTo } from '../../typing/coercion.ts';
import { withCollationOf } from '../../typing/collation.ts';
import { isUntyped } from '../../typing/untyped.ts';
import type { Scope } from '../scope.ts';
import { arrayOfItems, bindWrittenItems } from './array.ts';
import { bindExpr } from './expression.ts';
import { convertAtResolution } from './time-resolution.ts';

// Binds casts and COLLATE.

export function bindCast({ arg, typeName: written, ...rest }: TypeCast, scope: Scope): Expr {
  refuseRest(rest);
  const type = readTypeName(written);
  const array = type.isArray && nodeAs(arg, 'A_ArrayExpr');
  if (!array) return castExplicitly(bindExpr(arg, scope), type, scope);
  // As in PostgreSQL, each item is cast on its own, so they need no common type.
  const item = { ...type, isArray: false };
  const items = bindWrittenItems(array, scope).map((expr) => castExplicitly(expr, item, scope));
  return arrayOfItems(items, withCollationOf(items, withoutResolution(resolveType(item))), scope.binder.context);
}

export function castExplicitly(expr: Expr, written: WrittenType, scope: Scope): Expr {
  return castToType(expr, resolveType(written), scope);
}

export function castToType(expr: Expr, type: SqlType, scope: Scope): Expr {
  if (!isUntyped(expr) && !canCast(expr.type, type)) {
    throw new QuoinError('cannot_coerce', `Cannot cast ${typeName(expr.type)} to ${typeName(type)}.`);
  }
  return convertAtResolution(expr, type, scope.binder.context, (plain) => castTo(expr, withCollationOf([expr], plain)));
}

/** Converts a value for a place of a fixed type, such as a table's column or LIMIT. */
export function castOnAssignment(expr: Expr, type: SqlType, place: string): Expr {
  if (isUntyped(expr) || castsOnAssignment(expr.type, type)) return castTo(expr, type, 'fail');
  throw new QuoinError('TYPE', `${place} needs ${typeName(type)}, not ${typeName(expr.type)}. Add a cast.`);
}

export function bindCollate({ arg, ...clause }: CollateClause, scope: Scope): Expr {
  const expr = bindExpr(arg, scope);
  const type: TextType = {
    ...collatedType(expr.type.kind === 'array' ? expr.type.item : expr.type, clause),
    isExplicit: true,
  };
  return castTo(expr, expr.type.kind === 'array' ? arrayOf(type) : type);
}

/** The type with the collation that a clause names. */
export function collatedType(type: SqlType, { collname, ...rest }: CollateClause): TextType {
  refuseRest(rest);
  const collation = builtInName(collname);
  collationNamed(collation);
  if (type.kind === 'text' || type.kind === 'null') return { ...modifiersOf(type), collation };
  throw new QuoinError('TYPE', `COLLATE needs TEXT, not ${typeName(type)}.`);
}
