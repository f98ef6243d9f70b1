// Without keys or filters, some accumulators take in a whole vector of a narrow column at once, by SIMD.

import type { Expr } from '../../planner/logical/expr.ts';
import type { Width } from '../../wasm/memory.ts';
import { load, loadSigned } from '../../wasm/memory.ts';
import type { I32, I64 } from '../../wasm/scalars.ts';
import { i32, i64 } from '../../wasm/scalars.ts';
import type { V128 } from '../../wasm/simd.ts';
import { extremeOfLanes, i32x4, i64x2, pairSums } from '../../wasm/simd.ts';
import type { Kernel } from '../kernels/kernel.ts';
import type { PipelineBuilder } from '../kernels/pipeline-builder.ts';

export type Fold = 'count' | 'sum' | 'min' | 'max';

const SIMD_BYTES = 16;

/** Generates a fold's value over a stage's rows, of which there is at least one. */
export type Folding = (k: Kernel, count: I32) => I64;

/** How to fold an operand that is never NULL, if its rows allow it. */
export function foldingOf(pipeline: PipelineBuilder, fold: Fold, operand: Expr | undefined): Folding | undefined {
  if (fold === 'count') return (_, count) => count.toI64U();
  const column =
    operand && pipeline.isWhole && pipeline.uses('simd-aggregates') ? pipeline.scan?.columnOf(operand) : undefined;
  const width = column?.shape.range && column.width;
  if (!column || (width !== 1 && width !== 2 && width !== 4)) return undefined;
  return (k, count) => {
    const { f } = k;
    k.scanBuffers.add(column.scanBuffer);
    const start = f.let(k.addressOf(column.values));
    const bytes = f.let(count.mul(width));
    const tail = f.let(start.add(bytes.and(-SIMD_BYTES)));
    const result = f.variable(fold === 'sum' ? i64(0) : loadSigned(width, start));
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
    return result;
  };
}

/** A vector has too few rows for its narrow values to overflow 32-bit lanes. */
function withSums(sums: V128, width: 1 | 2 | 4, values: V128): V128 {
  if (width === 4) return i64x2.add(sums, pairSums(4, values));
  return i32x4.add(sums, pairSums(2, width === 1 ? pairSums(1, values) : values));
}
