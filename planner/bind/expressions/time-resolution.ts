import { arrayOf, INTEGER, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import { atResolution, resolutionOf, withoutResolution } from '../../../core/types/time-resolution.ts';
import type { Interval } from '../../../core/types/value.ts';
import type { PlanContext } from '../../context.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { mapLiteral } from '../../prepare/run-literals.ts';
import { mapItems } from '../../typing/arrays.ts';
import { isUntyped, readAs } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';

/** Converts to a type that may be one like `timestamp(3)` or `interval hour`. `convert` casts to its plain form. */
export function convertAtResolution(
  expr: Expr,
  type: SqlType,
  context: PlanContext,
  convert: (plain: SqlType) => Expr,
): Expr {
  if (type.kind === 'array' && resolutionOf(type.item)) {
    const array = convert(arrayOf(withoutResolution(type.item)));
    return mapItems(array, (item) => convertAtResolution(item, type.item, context, () => item));
  }
  const resolution = resolutionOf(type);
  if (!resolution) return convert(type);
  const plain = withoutResolution(type);
  // An interval's fields also say how to read its text: `interval '5' minute`.
  const exact = isUntyped(expr) ? readAs(expr, type) : convert(plain);
  if (exact.kind === 'literal') {
    return mapLiteral(exact, 'at', type, ({ value }) =>
      literal(value === null ? null : atResolution(value as bigint | Interval, plain, resolution), plain),
    );
  }
  const digits = literal(BigInt(resolution.digits), INTEGER);
  return type.kind === 'interval'
    ? callInternal(context, 'interval_at_resolution', [exact, digits, literal(resolution.lastField, TEXT)])
    : callFunction(context, type.kind, [exact, digits]);
}
