import type { Value } from '../../../core/types/value.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { passesAll } from '../expressions/conditionals.ts';
import { constantsIn } from '../expressions/constants.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import type { TableScan } from '../table-scan.ts';
import { boundsOf, columnTestOf } from './bounds.ts';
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
      noteWantedValues(scan, predicate);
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

function noteWantedValues(scan: TableScan, predicate: Expr): void {
  const test = columnTestOf(scan, predicate);
  if (test?.op === '=') {
    scan.wanted.add({ columns: [test.column.column], values: (run) => [[test.value(run)]] });
  } else if (predicate.kind === 'inList') {
    const column = scan.columnOf(predicate.args[0]);
    const listed = constantsIn(predicate);
    const values = (run: Run, most: number): (readonly Value[])[] | undefined =>
      predicate.values.length <= most ? [listed(run)] : undefined;
    if (column) scan.wanted.add({ columns: [column.column], values });
  }
}
