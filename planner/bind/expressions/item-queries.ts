/**
 * A subquery that only filters and projects one array's items is a loop over them, and needs no join:
 *
 *     array(select x * 2 from unnest(a) x where x > 0)
 *     exists (select from unnest(a) x where x > 0)
 */

import { packArray } from '../../../core/types/array.ts';
import { INTEGER, itemTypeOf } from '../../../core/types/sql-type.ts';
import { signedRange } from '../../../core/types/value.ts';
import { coalesce } from '../../logical/construct.ts';
import {
  allOf,
  type ColumnId,
  containsExpr,
  type Expr,
  FALSE,
  hasSubquery,
  invariantsOf,
  isVolatile,
  literal,
  mapArgs,
  readsAny,
  substitute,
} from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { canFail } from '../../logical/properties.ts';
import { anyItem, itemOf, keepItems, mapItems } from '../../typing/arrays.ts';
import { padded } from '../../typing/text.ts';
import { callInternal } from '../call.ts';
import type { Scope } from '../scope.ts';

interface ItemQuery {
  readonly array: Expr;
  /** Each is asked only of the items that pass those before it. */
  readonly tests: readonly Expr[];
  readonly values: readonly Expr[];
}

/** `values` are over the plan's columns, and come back over the item. */
function itemQueryOf(plan: LogicalPlan, values: readonly Expr[], tests: readonly Expr[] = []): ItemQuery | undefined {
  if (plan.kind === 'filter') return itemQueryOf(plan.input, values, [allOf(plan.predicates), ...tests]);
  if (plan.kind === 'project') {
    // Computed columns of nested subqueries, written out in each of their uses, could grow without bound.
    const isPlain = (expr: Expr): boolean => expr.kind === 'column';
    const isNested = plan.input.kind !== 'series' && ![...values, ...tests].every(isPlain);
    if (isNested && !plan.assignments.every(({ expr }) => isPlain(expr))) return undefined;
    const assigned = new Map(plan.assignments.map(({ column, expr }) => [column.id, expr]));
    const [below, belowTests] = [values, tests].map((exprs) => exprs.map((expr) => substitute(expr, assigned)));
    return itemQueryOf(plan.input, below, belowTests);
  }
  if (plan.kind !== 'series' || plan.input.kind !== 'project' || plan.input.assignments.length !== 1) return undefined;
  const { assignments, input } = plan.input;
  const [{ column, expr: array }] = assignments;
  if (array.type.kind !== 'array' || input.kind !== 'values' || input.columns.length > 0 || input.rows.length !== 1)
    return undefined;
  const overItem = (expr: Expr): Expr =>
    expr.kind === 'call' && expr.fn.name === 'unnested' ? itemOf(array) : mapArgs(expr, overItem);
  const query = { array, values: values.map(overItem), tests: tests.map(overItem) };
  const own = new Set<ColumnId>([column.id, plan.column.id]);
  const fitsLoop = (body: Expr): boolean =>
    !readsAny(body, own) &&
    !hasSubquery(body) &&
    !isVolatile(body) &&
    !containsExpr(body, ({ kind }) => kind === 'items') &&
    !invariantsOf(body).some(canFail);
  return !isVolatile(array) && [...query.values, ...query.tests].every(fitsLoop) ? query : undefined;
}

/** A subquery's reads of a grouped query's columns have been translated already, and must not be again. */
const mayInline = ({ collectors }: Scope): boolean => !collectors.grouping?.isGrouped;

const keepPassing = (array: Expr, tests: readonly Expr[]): Expr =>
  tests.reduce((kept, test) => keepItems(kept, () => test), array);

/** `ARRAY(subquery)`, if it is such a loop. */
export function arrayOfItemQuery(plan: LogicalPlan, column: Expr, scope: Scope): Expr | undefined {
  const isScalar = column.type.kind !== 'array' && column.type.kind !== 'null';
  const query = isScalar && mayInline(scope) ? itemQueryOf(plan, [column]) : undefined;
  if (!query) return undefined;
  const mapped = mapItems(keepPassing(query.array, query.tests), () => padded(query.values[0]));
  const { min, max } = signedRange(32);
  const fromOne = callInternal(scope.binder.context, 'slice', [mapped, literal(min, INTEGER), literal(max, INTEGER)]);
  return coalesce(fromOne, literal(packArray([], itemTypeOf(fromOne.type)), fromOne.type));
}

/** `EXISTS (subquery)`, if it is such a loop. */
export function existsOfItemQuery(plan: LogicalPlan, scope: Scope): Expr | undefined {
  const query = mayInline(scope) ? itemQueryOf(plan, []) : undefined;
  if (query?.tests.length !== 1) return undefined;
  return coalesce(
    anyItem(query.array, () => query.tests[0]),
    FALSE,
  );
}
