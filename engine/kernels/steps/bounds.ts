import { type Comparator, type Expr, MIRRORED } from '../../../planner/logical/expr.ts';
import { type Range, rangeUnion, type Value } from '../../../planner/types/value.ts';
import type { ScannedColumn, TableScan } from '../table-scan.ts';

/** A comparison of a table's column with a literal other than NULL, turned so that the column comes first. */
export interface ColumnTest {
  readonly column: ScannedColumn;
  readonly op: Comparator;
  readonly value: Value;
}

export function columnTestOf(scan: TableScan, predicate: Expr): ColumnTest | undefined {
  if (predicate.kind !== 'compare') return;
  const [left, right] = predicate.args;
  const [operand, other, op] =
    left.kind === 'literal' ? [right, left, MIRRORED[predicate.op]] : [left, right, predicate.op];
  const column = scan.columnOf(operand);
  if (column && other.kind === 'literal' && other.value !== null) return { column, op, value: other.value };
}

export interface Bounds {
  readonly column: ScannedColumn;
  readonly range: Range;
  /** Every value in the range passes. */
  readonly exact: boolean;
}

/** The range outside which no value of an integer column passes the predicate. */
export function boundsOf(scan: TableScan, predicate: Expr): Bounds | undefined {
  if (predicate.kind === 'inList') {
    const column = scan.columnOf(predicate.args[0]);
    const points = predicate.values.flatMap((value) => (typeof value === 'bigint' ? [{ min: value, max: value }] : []));
    return column && points.length > 0 ? { column, range: points.reduce(rangeUnion), exact: false } : undefined;
  }
  const test = columnTestOf(scan, predicate);
  if (!test?.column.shape.range || typeof test.value !== 'bigint') return;
  const range = passingRange(test.op, test.value, test.column.shape.range);
  return range && { column: test.column, range, exact: true };
}

function passingRange(op: Comparator, value: bigint, { min, max }: Range): Range | undefined {
  switch (op) {
    case '=':
      return { min: value, max: value };
    case '<':
      return { min, max: value - 1n };
    case '<=':
      return { min, max: value };
    case '>':
      return { min: value + 1n, max };
    case '>=':
      return { min: value, max };
    default:
      return undefined;
  }
}
