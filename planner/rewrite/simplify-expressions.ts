/**
 * Brings expressions to one plain form, so that later rewrites and the kernels meet fewer shapes: NOT is pushed
 * inwards, constants stand on the right, and what literals or non-NULL columns decide is decided.
 *
 *     not (5 > x or false) and id is not null   →   x >= 5
 */

import { sameType } from '../../core/types/sql-type.ts';
import { caseOf, filterOf } from '../logical/construct.ts';
import {
  allOf,
  anyOf,
  type ColumnId,
  type Comparison,
  compare,
  conjunctsOf,
  type Expr,
  exprKey,
  FALSE,
  isLiteral,
  isNull,
  literal,
  MIRRORED,
  mapArgs,
  mapChanged,
  NEGATED,
  not,
  TRUE,
} from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { canFail, isNeverNull, nonNullIdsOf } from '../logical/properties.ts';
import { inputsOf, mapInputs } from '../logical/traverse.ts';
import { simplifyDisjunction } from './simplify-disjunctions.ts';
import { unwrapComparison, unwrapInList } from './unwrap-casts.ts';

export function simplifyExpressions(plan: LogicalPlan): LogicalPlan {
  const node = mapInputs(plan, simplifyExpressions);
  const nonNullIds = { has: (id: ColumnId) => inputsOf(node).some((input) => nonNullIdsOf(input).has(id)) };
  // Joins may be reordered, and an expression then meet the NULLs that one of them drops. It must not fail on those.
  const nullTestIn =
    (whole: Expr): NullTest =>
    (part) =>
      isNeverNull(part, nonNullIds) && !canFail(part) && (!canFail(whole) || isNeverNull(part, NO_COLUMNS));
  if (node.kind === 'filter') {
    const predicates = simplifyPredicates(node.predicates, nullTestIn);
    return predicates === node.predicates ? node : filterOf(node.input, predicates);
  }
  if (node.kind !== 'join') return mapExpressions(node, (expr) => simplify(expr, nullTestIn(expr)));
  const conditions = simplifyPredicates(node.conditions, nullTestIn);
  return conditions === node.conditions ? node : { ...node, conditions };
}

function simplifyPredicates(predicates: readonly Expr[], nullTestIn: (whole: Expr) => NullTest): readonly Expr[] {
  const simple = mapChanged(predicates, (predicate) => asPredicate(simplify(predicate, nullTestIn(predicate))));
  if (!simple.some(({ kind }) => kind === 'and' || kind === 'literal')) return simple;
  return simple.flatMap(conjunctsOf).filter((conjunct) => !isLiteral(conjunct, true));
}

const NO_COLUMNS: ReadonlySet<ColumnId> = new Set();

type NullTest = (expr: Expr) => boolean;

function simplify(original: Expr, neverNull: NullTest): Expr {
  if (original.args.length === 0) return original;
  const [operand] = original.args;
  if (original.kind === 'not' && operand.kind === 'not') return simplify(operand.args[0], neverNull);
  if (original.kind === 'not' && (operand.kind === 'and' || operand.kind === 'or')) {
    // On the way down, so that nested NOTs do not each turn over all that is below them.
    return simplify((operand.kind === 'and' ? anyOf : allOf)(operand.args.map(not)), neverNull);
  }
  const expr = mapArgs(original, (arg) => simplify(arg, neverNull));
  const [first] = expr.args;
  switch (expr.kind) {
    case 'and':
    case 'or':
      return connect(expr.kind, expr.args);
    case 'not':
      return negate(first);
    case 'compare':
      return simplifyComparison(expr, neverNull);
    case 'isNull':
      if (first.kind === 'literal') return isLiteral(first, null) ? TRUE : FALSE;
      return neverNull(first) ? FALSE : expr;
    case 'inList':
      return unwrapInList(expr) ?? expr;
    case 'cast':
      if (isLiteral(first, null)) return literal(null, expr.type);
      return sameType(first.type, expr.type) ? first : expr;
    case 'call':
      return expr.fn.strict && expr.args.some((arg) => isLiteral(arg, null)) ? literal(null, expr.type) : expr;
    case 'case':
      return simplifyCase(expr);
    case 'coalesce':
      return simplifyCoalesce(expr, neverNull);
    default:
      return expr;
  }
}

/** Joins simplified operands with AND or OR. */
export function connect(kind: 'and' | 'or', operands: readonly Expr[]): Expr {
  const decisive = kind === 'or';
  const flat = operands.flatMap((operand) => (operand.kind === kind ? operand.args : [operand]));
  if (flat.some((operand) => isLiteral(operand, decisive))) return decisive ? TRUE : FALSE;
  const open = flat.filter((operand) => !isLiteral(operand, !decisive));
  if (kind === 'and') return allOf(open);
  return open.length === 0 ? FALSE : simplifyDisjunction(withoutRepeats(open));
}

export function withoutRepeats(exprs: readonly Expr[]): readonly Expr[] {
  return exprs.length < 2 ? exprs : [...new Map(exprs.map((expr) => [exprKey(expr), expr])).values()];
}

function negate(expr: Expr): Expr {
  switch (expr.kind) {
    case 'literal':
      return literal(expr.value === null ? null : !expr.value, expr.type);
    case 'not':
      return expr.args[0];
    case 'compare':
      return { ...expr, op: NEGATED[expr.op] };
    default:
      return not(expr);
  }
}

function simplifyComparison(comparison: Comparison, neverNull: NullTest): Expr {
  const { op, args } = comparison;
  const [left, right] = args;
  const isBackwards =
    (left.kind === 'literal' && right.kind !== 'literal') ||
    (left.kind === 'column' && right.kind === 'column' && left.id > right.id);
  if (isBackwards) return simplifyComparison(compare(MIRRORED[op], right, left), neverNull);

  if (op !== 'is distinct from' && op !== 'is not distinct from') {
    if (isLiteral(left, null) || isLiteral(right, null)) return literal(null, comparison.type);
    return unwrapComparison(op, left, right) ?? comparison;
  }
  if (isLiteral(right, null)) return op === 'is distinct from' ? not(isNull(left)) : isNull(left);
  if (!neverNull(left) || !neverNull(right)) return comparison;
  return simplifyComparison(compare(op === 'is distinct from' ? '<>' : '=', left, right), neverNull);
}

function simplifyCase({ type, args }: Expr): Expr {
  const kept: Expr[] = [];
  let otherwise = args[args.length - 1];
  for (let at = 0; at + 1 < args.length; at += 2) {
    const condition = asPredicate(args[at]);
    if (isLiteral(condition, true)) {
      otherwise = args[at + 1];
      break;
    }
    if (!isLiteral(condition, false)) kept.push(condition, args[at + 1]);
  }
  return kept.length === 0 ? otherwise : caseOf(type, [...kept, otherwise]);
}

function simplifyCoalesce(expr: Expr, neverNull: NullTest): Expr {
  const candidates = expr.args.filter((arg) => !isLiteral(arg, null));
  const last = candidates.findIndex(neverNull);
  const args = last < 0 ? candidates : candidates.slice(0, last + 1);
  if (args.length === expr.args.length) return expr;
  if (args.length > 1) return { ...expr, args };
  if (args.length === 0) return literal(null, expr.type);
  return sameType(args[0].type, expr.type) ? args[0] : expr;
}

/** Simplifies further an expression of which it matters only whether it is true. */
function asPredicate(expr: Expr): Expr {
  switch (expr.kind) {
    case 'literal':
      return expr.value === null ? FALSE : expr;
    case 'and':
    case 'or': {
      const changed = mapArgs(expr, asPredicate);
      return changed === expr ? expr : connect(expr.kind, changed.args);
    }
    case 'compare': {
      const isTruthTest = (expr.op === '=' || expr.op === 'is not distinct from') && isLiteral(expr.args[1], true);
      return isTruthTest ? asPredicate(expr.args[0]) : expr;
    }
    case 'case': {
      // With no other way to be true, `case when c then r … end` is `c and r`, unless `c` guards `r` from an error.
      const [condition, result] = expr.args;
      const isResult = (at: number): boolean => at % 2 === 1 || at === expr.args.length - 1;
      const failsOtherwise = expr.args.every(
        (arg, at) => at < 2 || (isResult(at) ? isLiteral(arg, false) || isLiteral(arg, null) : !canFail(arg)),
      );
      return failsOtherwise && !canFail(result) ? connect('and', [condition, asPredicate(result)]) : expr;
    }
    default:
      return expr;
  }
}
