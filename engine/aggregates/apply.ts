import type { SqlType } from '../../core/types/sql-type.ts';
import { Decisions } from '../../core/variants.ts';
import type { Column } from '../../planner/logical/expr.ts';
import { i32 } from '../../wasm/scalars.ts';
import type { ScalarFunction } from '../functions/definition.ts';
import { Columns } from '../kernels/expressions/columns.ts';
import { newRow } from '../kernels/expressions/compute.ts';
import { evaluate } from '../kernels/expressions/evaluate.ts';
import type { Kernel } from '../kernels/kernel.ts';
import type { Run } from '../kernels/run.ts';
import type { Datum } from '../values/datum.ts';
import { widestShape } from '../values/shape.ts';

/** Applies a scalar function by its own definition, to values that are not NULL. */
export function applyFunction(
  k: Kernel,
  { traits }: ScalarFunction,
  operands: readonly { readonly type: SqlType; readonly datum: Datum }[],
  type: SqlType,
): Datum {
  const columns = new Columns(new Decisions<Run>(undefined), false);
  const args = operands.map((operand, id): Column => {
    const column: Column = { kind: 'column', id, name: 'operand', type: operand.type, args: [] };
    columns.provide(column, {
      shape: { ...widestShape(operand.type), nullable: false },
      read: () => ({ datum: operand.datum }),
    });
    return column;
  });
  return evaluate(
    newRow(k, columns, () => i32(0)),
    { kind: 'call', fn: traits, type, args },
  ).datum;
}
