// Without keys or filters, some accumulators take in a whole vector of an integer column at once, by SIMD.

import { isInteger } from '../../core/types/sql-type.ts';
import type { Expr } from '../../planner/logical/expr.ts';
import type { Variable } from '../../wasm/function-builder.ts';
import type { Width } from '../../wasm/memory.ts';
import { load, loadSigned } from '../../wasm/memory.ts';
import type { I32, I64 } from '../../wasm/scalars.ts';
import { i32, i64 } from '../../wasm/scalars.ts';
import type { V128 } from '../../wasm/simd.ts';
import { extremeOfLanes, halvesOf, i32x4, i64x2, pairSums } from '../../wasm/simd.ts';
import type { Kernel } from '../kernels/kernel.ts';
import type { PipelineBuilder } from '../kernels/pipeline-builder.ts';
import type { ScannedColumn } from '../kernels/table-scan.ts';
import { INT64 } from '../values/datum.ts';

export type Fold = 'count' | 'sum' | 'min' | 'max';

const SIMD_BYTES = 16;

/** Generates the first words of a fold's state for a stage's rows, of which there is at least one. */
export type Folding = (k: Kernel, count: I32) => readonly I64[];

/** How to fold an operand that is never NULL, if its rows allow it. */
export function foldingOf(pipeline: PipelineBuilder, fold: Fold, operand: Expr | undefined): Folding | undefined {
  if (fold === 'count') return (_, count) => [count.toI64U()];
  const column =
    operand && pipeline.isWhole && pipeline.uses('simd-aggregates') ? integerColumnIn(pipeline, operand) : undefined;
  const width = column?.shape.range && column.width;
  if (column && width === 8 && fold === 'sum') return (k, count) => sumOfWords(k, column, count);
  if (!column || (width !== 1 && width !== 2 && width !== 4 && width !== 8)) return undefined;
  const neededSlot = fold === 'sum' ? undefined : pipeline.scan?.skipWhereSurpassed(column, fold);
  return (k, count) => {
    const result = k.f.variable(i64({ sum: 0n, min: INT64.max, max: INT64.min }[fold]));
    if (neededSlot === undefined) k.scanBuffers.add(column.scanBuffer);
    const [start, bytes] = [k.addressOf(column.values), count.mul(width)].map((value) => k.f.let(value));
    k.f.if(neededSlot === undefined ? i32(1) : k.initial(neededSlot), () =>
      foldInto(k, result, fold, width, start, bytes),
    );
    return [result];
  };
}

function foldInto(
  k: Kernel,
  result: Variable<I64>,
  fold: Exclude<Fold, 'count'>,
  width: Width,
  start: I32,
  bytes: I32,
): void {
  const { f } = k;
  const tail = f.let(start.add(bytes.and(-SIMD_BYTES)));
  const takeEach = (from: I32, to: I32, stride: Width): void => {
    const take = (at: I32): void => {
      const value = f.let(loadSigned(stride, at));
      f.set(
        result,
        fold === 'sum'
          ? result.add(value)
          : (fold === 'min' ? value.lt(result) : value.gt(result)).select<I64>(value, result),
      );
    };
    f.forRange(from, to, take, stride);
  };
  f.if(start.ltU(tail), () => {
    const lanes = f.variable(fold === 'sum' ? i32x4.splat(i32(0)) : load.v128(start));
    const step = (at: I32): void => {
      const values = f.let(load.v128(at));
      f.set(lanes, fold === 'sum' ? withSums(lanes, width, values) : extremeOfLanes(fold, width, lanes, values));
    };
    f.forRange(start, tail, step, SIMD_BYTES);
    const spilled = f.let(k.addressOf(k.program.slot(SIMD_BYTES)));
    f.store(spilled, lanes);
    takeEach(spilled, spilled.add(SIMD_BYTES), fold !== 'sum' ? width : width === 4 ? 8 : 4);
  });
  takeEach(tail, start.add(bytes), width);
}

/** A signed word, and the number of times that it has wrapped. The values' upper halves are summed apart, which tells that. */
function sumOfWords(k: Kernel, column: ScannedColumn, count: I32): I64[] {
  const { f } = k;
  k.scanBuffers.add(column.scanBuffer);
  const start = f.let(k.addressOf(column.values));
  const end = f.let(start.add(count.shl(3)));
  // A buffer has room for the zeros that fill its last step.
  for (const offset of [0, SIMD_BYTES]) f.store(end, i32x4.splat(i32(0)), offset);
  const [sums, upperSums] = [f.variable(i32x4.splat(i32(0))), f.variable(i32x4.splat(i32(0)))];
  const step = (at: I32): void => {
    const [a, b] = [0, SIMD_BYTES].map((offset) => f.let(load.v128(at, offset)));
    f.set(sums, i64x2.add(sums, i64x2.add(a, b)));
    f.set(upperSums, withSums(upperSums, 4, f.let(halvesOf('upper', a, b))));
  };
  f.forRange(start, end, step, 2 * SIMD_BYTES);
  const spilled = f.let(k.addressOf(k.program.slot(SIMD_BYTES)));
  const [sum, upper] = [sums, upperSums].map((lanes) => {
    f.store(spilled, lanes);
    return f.let(load.i64(spilled).add(load.i64(spilled, 8)));
  });
  const lower = sum.sub(upper.shl(32));
  return [sum, f.let(upper.add(lower.shrU(32)).sub(sum.shr(32)).shr(32))];
}

/** The scanned column that an operand is, perhaps as a wider integer. */
function integerColumnIn(pipeline: PipelineBuilder, operand: Expr): ScannedColumn | undefined {
  const expr = pipeline.columns.resolve(operand);
  const isWidened = expr.kind === 'cast' && isInteger(expr.type) && isInteger(expr.args[0].type);
  if (isWidened && !pipeline.columns.factsOf(expr).mayFail) return integerColumnIn(pipeline, expr.args[0]);
  return pipeline.scan?.columnOf(expr);
}

/** A vector has too few rows for its narrow values to overflow 32-bit lanes. */
function withSums(sums: V128, width: Width, values: V128): V128 {
  if (width >= 4) return i64x2.add(sums, pairSums(4, values));
  return i32x4.add(sums, pairSums(2, width === 1 ? pairSums(1, values) : values));
}
