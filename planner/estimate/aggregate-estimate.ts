import type { Aggregate, AggregateCall } from '../logical/plan.ts';
import {
  type ColumnEstimate,
  combinationsOf,
  opaqueColumn,
  type RowsEstimate,
  rowsEstimate,
} from './column-estimate.ts';
import { estimateExpr } from './expression.ts';
import { type Spread, spreadOfAverage, spreadOfSum } from './spread.ts';

const ONE: Spread = { mean: 1, deviation: 0 };

/** One row for each combination of keys. Results get a spread, from which HAVING is estimated like any filter. */
export function estimateAggregate({ keys, calls }: Aggregate, input: RowsEstimate): RowsEstimate {
  const keyColumns = keys.map((key) => estimateExpr(key, input));
  const groups = combinationsOf(keyColumns, input.rows);
  return rowsEstimate(groups, (id) => {
    const key = keyColumns[keys.findIndex((column) => column.id === id)];
    if (key) return { ...key, nullShare: Math.min(key.nullShare, 1 / key.distinct) };
    const call = calls.find(({ column }) => column.id === id);
    return call && estimateCall(call, input, groups);
  });
}

function estimateCall(call: AggregateCall, input: RowsEstimate, groups: number): ColumnEstimate {
  const { id } = call.column;
  const size = input.rows / groups;
  const operand = call.args.length > 0 ? estimateExpr(call.args[0], input) : undefined;
  const spread = operand?.spread;
  switch (call.name) {
    case 'count': {
      const likelyCounts = 1 + 4 * Math.sqrt(size);
      return { ...opaqueColumn(id, Math.min(likelyCounts, groups)), spread: spreadOfSum(ONE, size) };
    }
    case 'sum':
      return { ...opaqueColumn(id, groups), spread: spread && spreadOfSum(spread, size) };
    case 'avg':
      return { ...opaqueColumn(id, groups), spread: spread && spreadOfAverage(spread, size) };
    case 'min':
    case 'max':
      return { ...opaqueColumn(id, Math.min(operand?.distinct ?? groups, groups)), spread, extremeOf: size };
    default:
      return opaqueColumn(id, groups);
  }
}
