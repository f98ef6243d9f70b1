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
import type { Evaluator } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import { type Expr, exprKey, invariantsOf, literal, mapArgs } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { expressionsOf, inputsOf, mapInputs, rewriteWithSources } from '../logical/traverse.ts';
import { firstRunValueIn, inRun, runLiteral } from '../prepare/run-literals.ts';

/** The evaluator compiles a kernel for each call, so it gets all of the query's constants at once, or no call. */
export function foldConstants(root: LogicalPlan, context: PlanContext): LogicalPlan {
  const constants = [...findConstants(root)];
  if (constants.length === 0) return root;
  const varying = constants.filter((constant) => firstRunValueIn(constant));
  const fixed = constants.filter((constant) => !firstRunValueIn(constant));
  const results = [...foldAll(fixed, context.evaluator), ...foldInEachRun(varying)];
  const folded = new Map([...fixed, ...varying].map((constant, at) => [constant, results[at] ?? constant]));
  const foldIn = (expr: Expr): Expr => folded.get(expr) ?? mapArgs(expr, foldIn);
  const fold = (plan: LogicalPlan): LogicalPlan => mapExpressions(mapInputs(plan, fold), foldIn);
  return rewriteWithSources(root, fold);
}

/** Undefined for one that is too costly. */
function foldAll(constants: readonly Expr[], evaluator: Evaluator): (Expr | undefined)[] {
  return constants.length > 0 ? evaluator.fold(constants).map((result, at) => toExpr(result, constants[at])) : [];
}

/** Constants that read a parameter or the clock become run literals, which one call of the evaluator gives. */
function foldInEachRun(constants: readonly Expr[]): (Expr | undefined)[] {
  const first = constants.length > 0 ? firstRunValueIn(constants[0]) : undefined;
  const all = first?.sibling('fold', (inputs) =>
    foldAll(
      constants.map((constant) => inRun(constant, inputs)),
      inputs.evaluator,
    ),
  );
  if (!all) return [];
  return constants.map((constant, at) =>
    runLiteral(all.sibling(`fold(${exprKey(constant)})`, (inputs) => all.in(inputs)[at])),
  );
}

function toExpr(result: Value | QuoinError, { type }: Expr): Expr | undefined {
  if (!(result instanceof QuoinError)) return literal(result, type);
  if (result.code === 'LIMIT') return undefined;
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
    const operands = expr.kind === 'items' ? [expr.args[0], ...invariantsOf(expr.args[1])] : expr.args;
    const parts = operands.filter(isConstant);
    if (parts.length === operands.length && !(expr.kind === 'call' && expr.fn.volatile)) return true;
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
