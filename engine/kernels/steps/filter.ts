import type { Expr } from '../../../planner/logical/expr.ts';
import { passesAll } from '../expressions/conditionals.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { boundsOf } from './bounds.ts';
import { addBufferSearch } from './buffer-search.ts';
import { addSimdFilter } from './simd-filter.ts';

/**
 * Filters in stages, from the cheapest kind of predicate to the dearest, so that each stage's columns are copied in
 * only for the rows that the earlier ones leave.
 */
export function addPredicates(pipeline: PipelineBuilder, predicates: readonly Expr[]): void {
  const { columns, scan } = pipeline;
  let left = predicates;
  if (scan) {
    for (const predicate of predicates) {
      const bounds = boundsOf(scan, predicate);
      if (bounds) scan.restrict(bounds.column, bounds.range);
    }
    left = addSimdFilter(pipeline, scan, predicates);
  }
  const addStage = (some: readonly Expr[]): void => {
    if (some.length > 0) pipeline.addFilter('filter', (row) => passesAll(row, some));
  };
  const risky = left.filter((predicate) => columns.factsOf(predicate).mayFail);
  const costly = left.filter((predicate) => !columns.isCheap(predicate) && !columns.factsOf(predicate).mayFail);
  addStage(left.filter((predicate) => columns.isCheap(predicate)));
  addStage(costly.filter((predicate) => !(scan && addBufferSearch(pipeline, scan, predicate))));
  addStage(risky);
}
