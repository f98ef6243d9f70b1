/** Takes the subqueries out of an expression: each is joined to the outer query, and leaves the columns of its answer. */

import { BOOLEAN } from '../../core/types/sql-type.ts';
import { caseOf } from '../logical/construct.ts';
import { copyPlan } from '../logical/copy.ts';
import {
  allOf,
  anyOf,
  type Expr,
  exprKey,
  FALSE,
  hasSubquery,
  isNull,
  isVolatile,
  mapArgs,
  not,
  readsAny,
  type Subquery,
  substitute,
  TRUE,
} from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { outputIdsOf } from '../logical/traverse.ts';
import type { OuterQuery } from './outer-query.ts';
import { answerAny, type Use } from './quantified-subquery.ts';
import { answerScalar } from './scalar-subquery.ts';
import { hideUnreachedRows } from './wanted-rows.ts';

/** Replaces the subqueries in one conjunct of a filter. Gives what is left to test. */
export function replaceInPredicate(outer: OuterQuery, predicate: Expr): Expr {
  if (predicate.kind === 'subquery') return answer(outer, predicate, 'keep', []);
  const [operand] = predicate.args;
  if (predicate.kind === 'not' && operand.kind === 'subquery') return not(answer(outer, operand, 'drop', []));
  return replace(outer, predicate, 'truth', []);
}

export function replaceInValue(outer: OuterQuery, expr: Expr): Expr {
  return replace(outer, expr, 'value', []);
}

/** The expression is evaluated only if none of `exits` is true: each stands for a branch that is taken instead. */
function replace(outer: OuterQuery, expr: Expr, use: Use, exits: readonly Expr[]): Expr {
  switch (expr.kind) {
    case 'subquery':
      return answerOnce(outer, expr, use, exits);
    case 'and':
    case 'or':
      return replaceInConnective(outer, expr, use, exits);
    case 'coalesce': {
      const passed = [...exits];
      return mapArgs(expr, (arg) => {
        const replaced = replace(outer, arg, 'value', passed);
        passed.push(not(isNull(replaced)));
        return replaced;
      });
    }
    case 'case':
      return hasSubquery(expr) ? replaceInCase(outer, expr, exits) : expr;
    default:
      return mapArgs(expr, (arg) => replace(outer, arg, 'value', exits));
  }
}

/** The plain operands before a subquery guard it, as in `b = 0 or a / b in (select …)`. */
function replaceInConnective(outer: OuterQuery, expr: Expr, use: Use, exits: readonly Expr[]): Expr {
  const guards: Expr[] = [];
  return mapArgs(expr, (arg) => {
    if (!hasSubquery(arg)) {
      if (!isVolatile(arg)) guards.push(arg);
      return arg;
    }
    const isDecided = expr.kind === 'or' ? anyOf([...guards]) : not(allOf([...guards]));
    return replace(outer, arg, use, guards.length > 0 ? [...exits, isDecided] : exits);
  });
}

function replaceInCase(outer: OuterQuery, { type, args }: Expr, exits: readonly Expr[]): Expr {
  const passed = [...exits];
  const replaced: Expr[] = [];
  for (let at = 0; at + 1 < args.length; at += 2) {
    const condition = replace(outer, args[at], 'truth', passed);
    const isSkipped = caseOf(BOOLEAN, [condition, FALSE, TRUE]);
    const result = args[at + 1];
    replaced.push(condition, hasSubquery(result) ? replace(outer, result, 'value', [...passed, isSkipped]) : result);
    passed.push(condition);
  }
  return caseOf(type, [...replaced, replace(outer, args[args.length - 1], 'value', passed)]);
}

/** The binder repeats the subject of a CASE, or an item in its sort key. If volatile, it must have one value in all. */
function answerOnce(outer: OuterQuery, subquery: Subquery, use: Use, exits: readonly Expr[]): Expr {
  const known = outer.values.get(subquery);
  if (known?.exits.every((exit, at) => at < exits.length && exprKey(exit) === exprKey(exits[at]))) return known.value;
  const value = answer(outer, subquery, use, exits);
  // Where NULL acts as false, the answer of ANY is not its value.
  if (use === 'value' || subquery.form === 'exists' || subquery.form === 'scalar')
    outer.values.set(subquery, { value, exits: [...exits] });
  return value;
}

/** Expects the subquery's own plan to be free of subqueries, and a scalar one to have its value in `args[0]`. */
function answer(outer: OuterQuery, { form, plan, args }: Subquery, use: Use, exits: readonly Expr[]): Expr {
  const expr = form === 'exists' ? TRUE : settleOperands(outer, args[0], plan, exits);
  // It may be answered again for other rows, and a column is defined once.
  const copy = copyPlan(plan, outer.context);
  const subquery = hideUnreachedRows(outer, { plan: copy.plan, expr: substitute(expr, copy.columns) }, exits);
  return form === 'scalar' ? answerScalar(outer, subquery) : answerAny(outer, subquery, use);
}

/** The outer operand of ANY may hold subqueries of its own, and is evaluated once however many rows it meets. */
function settleOperands(outer: OuterQuery, expr: Expr, inner: LogicalPlan, exits: readonly Expr[]): Expr {
  if (readsAny(expr, outputIdsOf(inner))) {
    return mapArgs(expr, (arg) => settleOperands(outer, arg, inner, exits));
  }
  const replaced = replace(outer, expr, 'value', exits);
  return isVolatile(replaced) ? outer.compute(replaced) : replaced;
}
