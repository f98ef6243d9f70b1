/** The planner runs kernels on the coordinator's own thread, so it may run only those that are sure to be cheap. */

import { columnAt } from '../../core/shreds.ts';
import { isBytes } from '../../core/types/sql-type.ts';
import { columnsIn, type Expr } from '../../planner/logical/expr.ts';
import type { Scan } from '../../planner/logical/plan.ts';
import type { StoredBatch, TableVersion } from '../../storage/table-version.ts';
import { bytesOfConstant, ExpressionCosts } from './expression-costs.ts';
import { MAX_SHARED_STEPS } from './job-costs.ts';

/** One constant may take this many, so that a kernel of them is soon over. */
const MAX_STEPS = MAX_SHARED_STEPS / 10;
/** A folded value stays in the plan, on the coordinator's JS heap. */
const STEPS_PER_KEPT_BYTE = 32;
const STEPS_PER_NODE = 5000;
const STEPS_PER_WRITTEN_BYTE = 400;

/**
 * How much work one statement may spend on folding constants. Each constant earns some in proportion to its text, so a
 * long VALUES is folded whole, and yet a short text cannot ask for much.
 */
export class FoldAllowance {
  private stepsLeft = 2 * MAX_STEPS;

  /** Takes the steps that folding the constant needs, if there are enough. */
  admits(constant: Expr): boolean {
    const costs = new ExpressionCosts();
    const steps = STEPS_PER_KEPT_BYTE * costs.add(constant) + costs.takeSteps();
    if (steps > MAX_STEPS) return false;
    this.stepsLeft += stepsEarnedBy(constant);
    if (steps > this.stepsLeft) return false;
    this.stepsLeft -= steps;
    return true;
  }
}

function stepsEarnedBy(expr: Expr): number {
  const own = expr.kind === 'literal' ? STEPS_PER_WRITTEN_BYTE * bytesOfConstant(expr.value) : STEPS_PER_NODE;
  return expr.args.reduce((sum, arg) => sum + stepsEarnedBy(arg), own);
}

/**
 * Whether predicates may be tried on a table's sample. A column's longest value is often a rare one, so this also counts
 * the sample's bytes: at worst, they are all in a few rows that are as long as can be, and the other rows are empty.
 */
export function isCheapToSample({ columns }: Scan, predicates: readonly Expr[], table: TableVersion): boolean {
  const { sample } = table;
  const rows = sample.reduce((sum, { rowCount }) => sum + rowCount, 0);
  const costs = new ExpressionCosts();
  const stepsOfRow = (): number => {
    for (const predicate of predicates) costs.add(predicate);
    return costs.takeSteps();
  };
  const read = columnsIn(predicates);
  const strings = columns.filter(({ column }) => isBytes(column.type) && read.has(column.id));
  for (const { column } of strings) costs.define(column, 0);
  const stepsOfEmptyRow = stepsOfRow();
  let longRows = 0;
  for (const { column, index } of strings) {
    const { longestBytes } = columnAt(table, index);
    const bytesIn = ({ chunks, rowCount }: StoredBatch): number =>
      chunks[index].offsets ? chunks[index].values.length : rowCount * longestBytes;
    const bytes = sample.reduce((sum, batch) => sum + bytesIn(batch), 0);
    costs.define(column, Math.min(longestBytes, bytes));
    if (bytes > 0) longRows += Math.ceil(bytes / longestBytes);
  }
  return rows * stepsOfEmptyRow + Math.min(longRows, rows) * stepsOfRow() <= MAX_SHARED_STEPS;
}
