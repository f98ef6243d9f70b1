/**
 * A costly expression that reads only a join's small side is computed once for each of that side's rows, and kept in the
 * hash map, when each is joined several times:
 *
 *     select sum(o.x * sin(c.y)) from o join c on …
 *       →   select sum(o.x * coalesce(s, sin(c.y))) from o join (select *, attempt(sin(y)) as s from c) c on …
 *
 * An *attempt* gives NULL where it would fail. A row that meets that NULL computes the expression itself, so an error
 * arises exactly where it did before.
 */

import { isBytes } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { smallSideOf } from '../join-order/sides.ts';
import { coalesce, extend, passThrough } from '../logical/construct.ts';
import { columnsIn, containsExpr, type Expr, exprKey, mapArgs, readsOnly } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { Assignment, LogicalPlan } from '../logical/plan.ts';
import { canFail, padsLeft, padsRight } from '../logical/properties.ts';
import { mapInputs, outputIdsOf } from '../logical/traverse.ts';
import { SIZE_THRESHOLDS } from '../physical/fast-paths.ts';

/** These take far longer than reading a value does, and none gives much more than it was given. */
const COSTLY: ReadonlySet<string> = new Set([
  ...['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'atan2', 'exp', 'ln', 'log', 'log10', 'power', 'pow', '^'],
  ...['lower', 'upper', 'initcap', 'btrim', 'ltrim', 'rtrim', 'split_part', 'substring', 'substr', 'left', 'right'],
  ...['strpos', 'reverse', 'md5', '->', '->>'],
]);
const MIN_USES_PER_ROW = 4;
const MIN_ROWS = 10_000;

/** The small side of a join below. */
interface Site {
  /** Whether an outer join on the way may put NULLs in its place. */
  readonly isPadded: boolean;
  /** Gives the plan that was searched, with one more column from there. */
  add(assignment: Assignment): LogicalPlan;
}

export function computeBeforeJoin(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => computeBeforeJoin(input, estimator, context));
  if (node.kind !== 'project' && node.kind !== 'aggregate') return node;
  let { input } = node;
  const moved = new Map<string, Expr>();

  const moveDown = (expr: Expr): Expr | undefined => {
    const rows = estimator.rows(node.input);
    const isForced = context.disabled.has(SIZE_THRESHOLDS);
    if (rows < MIN_ROWS && !isForced) return undefined;
    const site = siteIn(input, expr, isForced ? Number.POSITIVE_INFINITY : rows / MIN_USES_PER_ROW, estimator);
    if (!site) return undefined;
    const column = context.newColumn('computed', expr.type);
    // Any function may be refused a value that is too long for the memory limit.
    const mayFail = canFail(expr) || containsExpr(expr, ({ type }) => isBytes(type));
    input = site.add({ column, expr: mayFail ? { kind: 'attempt', type: expr.type, args: [expr] } : expr });
    const replacement = mayFail || site.isPadded ? coalesce(column, expr) : column;
    moved.set(exprKey(expr), replacement);
    return replacement;
  };
  const rewrite = (expr: Expr): Expr => {
    if (expr.kind === 'items' || !containsExpr(expr, isCostlyCall)) return expr;
    const isMovable = isCostlyCall(expr) && isSafeAhead(expr) && columnsIn([expr]).size > 0;
    return (isMovable && (moved.get(exprKey(expr)) ?? moveDown(expr))) || mapArgs(expr, rewrite);
  };

  const rewritten = mapExpressions(node, rewrite) as typeof node;
  return moved.size > 0 ? { ...rewritten, input } : node;
}

function isCostlyCall(expr: Expr): boolean {
  if (expr.kind !== 'call' || expr.fn.user || !COSTLY.has(expr.fn.name)) return false;
  // Nothing bounds the time that a pattern takes.
  const takesPattern = expr.fn.name === 'substring' && isBytes(expr.args[1].type);
  return !takesPattern;
}

/** Whether computing it for a row that nobody wants takes little time and memory, and changes nothing. */
function isSafeAhead(expr: Expr): boolean {
  if (expr.kind === 'column' || expr.kind === 'literal' || expr.kind === 'placeholder') return true;
  const isPlain = expr.kind === 'cast' || (expr.kind === 'call' && !expr.fn.user && !expr.fn.volatile);
  const hasFixedSizes = [expr, ...expr.args].every(({ type }) => !isBytes(type));
  return (isCostlyCall(expr) || (isPlain && hasFixedSizes)) && expr.args.every(isSafeAhead);
}

/** The lowest small side that has all the expression's columns, and at most so many rows. */
function siteIn(plan: LogicalPlan, expr: Expr, mostRows: number, estimator: Estimator): Site | undefined {
  const supplies = (input: LogicalPlan): boolean => readsOnly(expr, outputIdsOf(input));
  if (plan.kind === 'filter' || (plan.kind === 'project' && !plan.isFence)) {
    const site = supplies(plan.input) ? siteIn(plan.input, expr, mostRows, estimator) : undefined;
    const above = ({ column }: Assignment): typeof plan =>
      plan.kind === 'project' ? { ...plan, assignments: [...plan.assignments, passThrough(column)] } : plan;
    return site && { ...site, add: (assignment) => ({ ...above(assignment), input: site.add(assignment) }) };
  }
  if (plan.kind !== 'join') return undefined;
  const side = (['left', 'right'] as const).find((one) => supplies(plan[one]));
  if (!side) return undefined;
  const lower = siteIn(plan[side], expr, mostRows, estimator);
  if (!lower && (estimator.rows(plan[side]) > mostRows || smallSideOf(plan, estimator) !== side)) return undefined;
  return {
    isPadded: (side === 'left' ? padsLeft(plan) : padsRight(plan)) || (lower?.isPadded ?? false),
    add: (assignment) => ({ ...plan, [side]: lower?.add(assignment) ?? extend(plan[side], [assignment]) }),
  };
}
