import type { FunctionBuilder, Variable } from '../../../wasm/function-builder.ts';
import type { Operand } from '../../../wasm/operand.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { formOfDatum, inForm, mapParts, partsOf, zeroDatum } from '../../values/datum.ts';
import { type Cell, type Shape, storedForm } from '../../values/shape.ts';

/** Locals for a value that is set in one of several branches. It starts as NULL, if the shape allows that. */
export class CellVariable implements Cell {
  readonly datum: Cell['datum'];
  readonly isNull: Variable<I32> | undefined;

  constructor(
    private readonly f: FunctionBuilder,
    shape: Shape,
  ) {
    this.datum = mapParts(zeroDatum(storedForm(shape)), (part) => f.variable(part));
    this.isNull = shape.nullable ? f.variable(i32(1)) : undefined;
  }

  /** With a condition, it keeps its value where that does not hold, and does not branch. */
  set({ datum, isNull }: Cell, condition?: I32): void {
    const assign = (variable: Operand, value: Operand): void =>
      this.f.set(variable as Variable<Operand>, condition ? condition.select(value, variable) : value);
    const values = partsOf(inForm(formOfDatum(this.datum), datum));
    for (const [index, variable] of partsOf(this.datum).entries()) assign(variable, values[index]);
    if (this.isNull) assign(this.isNull, isNull ?? i32(0));
  }
}
