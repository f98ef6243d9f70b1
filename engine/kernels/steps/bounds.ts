import type { Alignment } from '../../../core/types/alignment.ts';
import type { ExactNumber } from '../../../core/types/decimal.ts';
import { digitsAt } from '../../../core/types/numeric.ts';
import { type Range, rangeUnion } from '../../../core/types/value.ts';
import { packedRange } from '../../../core/vectors/numerics.ts';
import { type Comparator, type Expr, MIRRORED } from '../../../planner/logical/expr.ts';
import { type Constant, constantIn, constantsIn } from '../expressions/constants.ts';
import type { Late } from '../run.ts';
import type { ScannedColumn, TableScan } from '../table-scan.ts';

/** A comparison of a table's column with a constant, turned so that the column comes first. */
export interface ColumnTest {
  readonly column: ScannedColumn;
  readonly op: Comparator;
  readonly value: Late<Constant>;
}

export function columnTestOf(scan: TableScan, predicate: Expr): ColumnTest | undefined {
  if (predicate.kind !== 'compare') return;
  const [left, right] = predicate.args;
  const [operand, other, op] = constantIn(left) ? [right, left, MIRRORED[predicate.op]] : [left, right, predicate.op];
  const column = scan.columnOf(operand);
  const value = constantIn(other);
  return column && value && { column, op, value };
}

export interface Bounds {
  readonly column: ScannedColumn;
  readonly range: Late<Range>;
  /** Every value in the range passes. */
  readonly exact: boolean;
}

const PASSING: Partial<Record<Comparator, (value: bigint, whole: Range) => Range>> = {
  '=': (value) => onlyAt(value),
  '<': (value, { min }) => ({ min, max: value - 1n }),
  '<=': (value, { min }) => ({ min, max: value }),
  '>': (value, { max }) => ({ min: value + 1n, max }),
  '>=': (value, { max }) => ({ min: value, max }),
};

/** The range outside which no value of an integer column passes the predicate. */
export function boundsOf(scan: TableScan, predicate: Expr): Bounds | undefined {
  if (predicate.kind === 'inList') {
    const column = scan.columnOf(predicate.args[0]);
    if (!column?.shape.range || predicate.values.length === 0) return;
    const values = constantsIn(predicate);
    return { column, range: (run) => values(run).map(onlyAt).reduce(rangeUnion), exact: false };
  }
  const test = columnTestOf(scan, predicate);
  const alignment = test?.column.shape.alignment;
  if (alignment && PASSING[test.op]) {
    return {
      column: test.column,
      range: (run) => packedPassing(test.op, test.value(run) as ExactNumber, alignment),
      exact: true,
    };
  }
  const whole = test?.column.shape.range;
  const passing = test && PASSING[test.op];
  if (!whole || !passing) return;
  return { column: test.column, range: (run) => passing(test.value(run) as bigint, whole), exact: true };
}

/** The packed rows of a NUMERIC column that pass a comparison. */
function packedPassing(op: Comparator, number: ExactNumber, alignment: Alignment): Range {
  const { maxScale, range: whole } = alignment;
  const [below, above] = [digitsAt(number, maxScale, 'down'), digitsAt(number, maxScale, 'up')];
  const min = op === '>' ? below + 1n : op === '>=' || op === '=' ? above : whole.min;
  const max = op === '<' ? above - 1n : op === '<=' || op === '=' ? below : whole.max;
  return packedRange({ ...alignment, range: { min, max } });
}

/** For a constant that is compared with an integer column, and so is a bigint. */
export function onlyAt(value: Constant): Range {
  return { min: value as bigint, max: value as bigint };
}
