import {
  type Comparator,
  type Comparison,
  columnsIn,
  conjunctsOf,
  type Expr,
  exampleOf,
  exprKey,
  isConstant,
  MIRRORED,
} from '../logical/expr.ts';
import type { ColumnEstimate, RowsEstimate } from './column-estimate.ts';
import { estimateExpr } from './expression.ts';
import { type Bounds, chanceOfLess, toNumber } from './spread.ts';

/** Guesses for predicates that the statistics say nothing about. */
const UNKNOWN_ORDER = 1 / 3;
const UNKNOWN_PATTERN = 0.1;
const UNKNOWN_TEST = 0.5;

/** The part of a uniform operand's range that its comparisons with constants leave. */
export interface RangePart {
  readonly operand: ColumnEstimate;
  readonly bounds: Bounds;
  /** The share of the operand's values within the bounds. */
  readonly share: number;
}

/**
 * The share of rows that satisfy all the predicates, from ranges and distinct counts alone. Predicates are taken
 * to be independent, except for bounds on one operand: `x >= 10 and x < 20` is one slice of its range.
 */
export function selectivityOf(predicates: readonly Expr[], input: RowsEstimate): number {
  const { slices, others } = sliceRanges(predicates, input);
  let selectivity = 1;
  for (const { operand, share } of slices) selectivity *= share * (1 - operand.nullShare);
  for (const predicate of others) selectivity *= shareOf(predicate, input);
  return selectivity;
}

/** Gathers the bounds that predicates put on each uniform operand. */
export function sliceRanges(predicates: readonly Expr[], input: RowsEstimate): { slices: RangePart[]; others: Expr[] } {
  const slices: RangePart[] = [];
  const others: Expr[] = [];
  for (const predicate of predicates) {
    const bound = asBound(predicate);
    const operand = bound && estimateExpr(bound.operand, input);
    const whole = operand?.spread?.bounds;
    if (!bound || !operand || !whole) {
      others.push(predicate);
      continue;
    }
    const found = slices.findIndex((slice) => slice.operand.identity === operand.identity);
    const at = found < 0 ? slices.length : found;
    // The values are taken to lie a step apart, so that `<` and `<=` differ by one of them.
    const step = (whole.max - whole.min) / Math.max(operand.domain - 1, 1) || 1;
    const bounds = tightened(slices[at]?.bounds ?? whole, bound.op, (bound.limit - whole.min) / step, whole.min, step);
    const share = Math.max(bounds.max - bounds.min + step, 0) / (whole.max - whole.min + step);
    slices[at] = { operand, bounds, share };
  }
  return { slices, others };
}

function asBound(predicate: Expr): { operand: Expr; op: Comparator; limit: number } | undefined {
  if (predicate.kind !== 'compare' || !isOrdering(predicate.op)) return;
  const [a, b] = predicate.args;
  const [operand, op, constant] = isConstant(a) ? [b, MIRRORED[predicate.op], a] : [a, predicate.op, b];
  const limit = toNumber(exampleOf(constant) ?? null, constant.type);
  return limit === undefined ? undefined : { operand, op, limit };
}

function isOrdering(op: Comparator): boolean {
  return op === '<' || op === '<=' || op === '>' || op === '>=';
}

/** Applies a limit that lies `steps` above the least value, `origin`. */
function tightened({ min, max }: Bounds, op: Comparator, steps: number, origin: number, step: number): Bounds {
  const roundingError = 1e-6;
  const below = Math.floor(steps + roundingError);
  const above = Math.ceil(steps - roundingError);
  if (op === '<' || op === '<=') return { min, max: Math.min(max, origin + step * (op === '<' ? above - 1 : below)) };
  return { min: Math.max(min, origin + step * (op === '>' ? below + 1 : above)), max };
}

function shareOf(predicate: Expr, input: RowsEstimate): number {
  switch (predicate.kind) {
    case 'literal':
      return predicate.value === true ? 1 : 0;
    case 'and':
      return selectivityOf(predicate.args, input);
    case 'or':
      return shareOfOr(predicate, input);
    case 'not':
      return 1 - selectivityOf(predicate.args, input);
    case 'isNull':
      return estimateExpr(predicate.args[0], input).nullShare;
    case 'inList': {
      const { domain, nullShare } = estimateExpr(predicate.args[0], input);
      return Math.min(predicate.values.length / domain, 1) * (1 - nullShare);
    }
    case 'compare':
      return shareOfComparison(predicate, input);
    case 'call':
      return UNKNOWN_PATTERN;
    default:
      return UNKNOWN_TEST;
  }
}

/**
 * From `(a.x = 1 and a.y = 2 and b.z = 3) or (…)` the rewrites derive an OR over `a` alone, and filter `a` by it.
 * What that has dropped must not be dropped again here: P(whole | derived) = P(whole) / P(derived).
 */
function shareOfOr(or: Expr, input: RowsEstimate): number {
  let share = 1 - or.args.reduce((failing, arg) => failing * (1 - selectivityOf([arg], input)), 1);
  for (const passed of new Set([...columnsIn([or]).keys()].map((id) => input.column(id)?.passedOr))) {
    if (passed && passed.share > 0 && implies(or, passed.predicate)) share /= passed.share;
  }
  return Math.min(share, 1);
}

/** Whether each branch of one OR has all the conditions of some branch of the other. */
function implies(stronger: Expr, weaker: Expr): boolean {
  const weakerBranches = weaker.args.map((branch) => conjunctsOf(branch).map(exprKey));
  return stronger.args.every((branch) => {
    const present = new Set(conjunctsOf(branch).map(exprKey));
    return weakerBranches.some((keys) => keys.every((key) => present.has(key)));
  });
}

function shareOfComparison({ op, args }: Comparison, input: RowsEstimate): number {
  const a = estimateExpr(args[0], input);
  const b = estimateExpr(args[1], input);
  const bothPresent = (1 - a.nullShare) * (1 - b.nullShare);
  switch (op) {
    case '=':
      return bothPresent * chanceOfEqual(a, b);
    case '<>':
      return bothPresent * (1 - chanceOfEqual(a, b));
    case 'is not distinct from':
      return bothPresent * chanceOfEqual(a, b) + a.nullShare * b.nullShare;
    case 'is distinct from':
      return 1 - bothPresent * chanceOfEqual(a, b) - a.nullShare * b.nullShare;
    default: {
      if (!a.spread || !b.spread) return bothPresent * UNKNOWN_ORDER;
      const isLess = op === '<' || op === '<=';
      return bothPresent * (isLess ? chanceOfLess(a.spread, b.spread) : chanceOfLess(b.spread, a.spread));
    }
  }
}

function chanceOfEqual(a: ColumnEstimate, b: ColumnEstimate): number {
  if (a.identity === b.identity) return 1;
  const [first, second] = [a.spread?.bounds, b.spread?.bounds];
  if (first && second && (first.max < second.min || second.max < first.min)) return 0;
  // `x = (select min(x) …)` holds for one row of each group, however many values x has.
  const groupSize = a.domain > 1 && b.domain > 1 ? (a.extremeOf ?? b.extremeOf) : undefined;
  return 1 / Math.min(groupSize ?? Infinity, Math.max(a.domain, b.domain));
}
