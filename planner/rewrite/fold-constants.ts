/**
 * Computes once whatever reads no column, which also lets scans and estimates see the value:
 *
 *     shipped < date '1995-01-01' + interval '1' year   →   shipped < timestamp '1996-01-01'
 *
 * A constant that fails becomes a `raise`, since no row may ever reach it. One that may be costly is left to
 * the query's own kernels.
 */

import { faultOf, QuoinError } from '../../core/errors.ts';
import type { Value } from '../../core/types/value.ts';
import type { PlanContext } from '../context.ts';
import { type Expr, literal, mapArgs } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { expressionsOf, inputsOf, mapInputs, rewriteWithSources } from '../logical/traverse.ts';

/** The evaluator compiles a kernel for each call, so it gets all of the query's constants at once, or no call. */
export function foldConstants(root: LogicalPlan, context: PlanContext): LogicalPlan {
  const constants = [...findConstants(root)];
  if (constants.length === 0) return root;
  const results = context.evaluator.fold(constants);
  const folded = new Map(constants.map((constant, at) => [constant, toExpr(results[at], constant)]));
  const foldIn = (expr: Expr): Expr => folded.get(expr) ?? mapArgs(expr, foldIn);
  const fold = (plan: LogicalPlan): LogicalPlan => mapExpressions(mapInputs(plan, fold), foldIn);
  return rewriteWithSources(root, fold);
}

function toExpr(result: Value | QuoinError, constant: Expr): Expr {
  const { type } = constant;
  if (!(result instanceof QuoinError)) return literal(result, type);
  if (result.code === 'LIMIT') return constant;
  if (result.code !== 'DATA') throw result;
  return { kind: 'raise', type, args: [], fault: faultOf(result) };
}

/** The largest constant parts of every expression, other than those that are already as simple as can be. */
function findConstants(root: LogicalPlan): Set<Expr> {
  const constants = new Set<Expr>();
  const note = (constant: Expr): void => {
    if (constant.kind !== 'literal' && constant.kind !== 'raise') constants.add(constant);
  };
  const isConstant = (expr: Expr): boolean => {
    if (expr.kind === 'column') return false;
    const parts = expr.args.filter(isConstant);
    if (parts.length === expr.args.length && !(expr.kind === 'call' && expr.fn.volatile)) return true;
    parts.forEach(note);
    return false;
  };
  const sources = new Set([root]);
  const search = (plan: LogicalPlan): void => {
    if (plan.kind === 'shared') sources.add(plan.source);
    for (const expr of expressionsOf(plan)) if (isConstant(expr)) note(expr);
    inputsOf(plan).forEach(search);
  };
  sources.forEach(search);
  return constants;
}
