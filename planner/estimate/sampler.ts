import { columnAt } from '../../core/shreds.ts';
import type { Evaluator } from '../catalog.ts';
import { ROW_ID } from '../catalog.ts';
import { type Expr, exprKey, isConstant, isVolatile } from '../logical/expr.ts';
import type { Scan } from '../logical/plan.ts';

/** How many rows of a table's sample satisfied some predicates. */
export interface Trial {
  readonly scan: Scan;
  readonly predicates: readonly Expr[];
  readonly matched: number;
  readonly sampled: number;
}

/** Tries filters on their table's sample, which sees what the formulas cannot: patterns, skew and correlation. */
export class Sampler {
  private readonly evaluator: Evaluator;
  /** A trial runs a kernel, and rewrites rebuild the same filter many times. */
  readonly trials = new Map<string, Trial | undefined>();

  constructor(evaluator: Evaluator) {
    this.evaluator = evaluator;
  }

  /** The share of the table that satisfies the predicates, given the share that the formulas expect. */
  selectivity(scan: Scan, predicates: readonly Expr[], expected: number): number {
    if (
      predicates.length === 0 ||
      !scan.table.isStored ||
      predicates.some(isVolatile) ||
      picksByUniqueKey(scan, predicates)
    )
      return expected;
    const key = `${scan.table.id} ${predicates.map(exprKey).sort().join()}`;
    if (!this.trials.has(key)) {
      const counts = this.evaluator.trySample(scan, predicates);
      this.trials.set(key, counts && { scan, predicates, ...counts });
    }
    const trial = this.trials.get(key);
    if (!trial || trial.sampled === 0) return expected;
    const { matched, sampled } = trial;
    if (sampled >= scan.table.estimates.rowCount) return matched / sampled;
    // The formula stands if the count is within two standard errors of it, since it has no noise of its own.
    const expectedMatches = expected * sampled;
    if ((matched - expectedMatches) ** 2 <= 4 * expectedMatches * (1 - expected)) return expected;
    return Math.max(matched, 0.5) / sampled;
  }
}

/** Whether the filter only lists values of a unique column, so that the formula is as good as exact. */
function picksByUniqueKey(scan: Scan, predicates: readonly Expr[]): boolean {
  return predicates.some((predicate) => {
    const isEquality = predicate.kind === 'compare' && predicate.op === '=' && isConstant(predicate.args[1]);
    if (!isEquality && !(predicate.kind === 'inList' && predicates.length === 1)) return false;
    const [operand] = predicate.args;
    const scanned = operand.kind === 'column' && scan.columns.find(({ column }) => column.id === operand.id);
    return scanned && (scanned.index === ROW_ID || columnAt(scan.table.estimates, scanned.index).unique);
  });
}
