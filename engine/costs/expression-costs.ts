import { isBytes } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { OverItems } from '../../planner/logical/expr.ts';
import { type Column, type ColumnId, type Expr, exampleOf } from '../../planner/logical/expr.ts';
import { ANY_LENGTH, costOfCall, costOfCast, mostItemsIn, type SizedOperand } from './call-costs.ts';

/** The text of a value of fixed width. */
const FIXED_WIDTH_TEXT = 40;
const STEPS_PER_NODE = 4;
const STEPS_PER_ITEM = 8;
export const STEPS_PER_COPIED_BYTE: number = 1 / 4;
/** Making a value takes fresh memory, and often a trip through a JS string. */
const STEPS_PER_MADE_BYTE = 2;
/** A function of the user's own may never end. */
const USER_CALL_STEPS = Number.MAX_SAFE_INTEGER;

export function bytesOfConstant(value: Value): number {
  return typeof value === 'string' ? Buffer.byteLength(value) : value instanceof Uint8Array ? value.length : 0;
}

/** Knows the longest value of each column, and adds up the most steps that expressions over them take for one row. */
export class ExpressionCosts {
  private readonly longest = new Map<ColumnId, number>();
  /** How often a column's longest value has grown. */
  widenings = 0;
  private steps = 0;
  private longestItem = 0;

  /** `values` are those of the placeholders, by slot. Without them, placeholders have the values that they were planned with. */
  constructor(private readonly values: readonly Value[] = []) {}

  /** A column may be defined again, by another branch of a union or another round of a recursion. */
  define(column: Column, bytes: number): void {
    if (!isBytes(column.type) || bytes <= (this.longest.get(column.id) ?? -1)) return;
    this.longest.set(column.id, bytes);
    this.widenings++;
  }

  /** Counts the steps of computing an expression and reading its value, and gives the most bytes that the value has. */
  add(expr: Expr): number {
    const { bytes } = this.operandOf(expr);
    return isBytes(expr.type) ? bytes : 0;
  }

  /** The steps counted since the last call. */
  takeSteps(): number {
    const { steps } = this;
    this.steps = 0;
    return steps;
  }

  /** The value of a literal or a placeholder. */
  constantIn(expr: Expr): Value | undefined {
    return expr.kind === 'placeholder' && expr.slot < this.values.length ? this.values[expr.slot] : exampleOf(expr);
  }

  private operandOf(expr: Expr): SizedOperand {
    const constant = this.constantIn(expr);
    const bytes = constant === undefined ? Math.min(this.compute(expr), ANY_LENGTH) : bytesOfConstant(constant);
    if (!isBytes(expr.type)) return { type: expr.type, bytes: FIXED_WIDTH_TEXT, constant };
    this.steps += bytes * STEPS_PER_COPIED_BYTE;
    return { type: expr.type, bytes, constant };
  }

  /** An array has a few long items or many short ones, and costs at most what both would together. */
  private loop({ form, args: [array, body] }: OverItems): number {
    const { bytes } = this.operandOf(array);
    const count = mostItemsIn(array.type, bytes);
    const outer = this.longestItem;
    this.longestItem = bytes;
    const fromLong = this.operandOf(body).bytes;
    const before = this.steps;
    this.longestItem = 0;
    const fromShort = this.operandOf(body).bytes;
    this.steps += count * (this.steps - before + STEPS_PER_ITEM);
    this.longestItem = outer;
    return form === 'map' ? bytes + fromLong + count * (fromShort + 4) : bytes;
  }

  private compute(expr: Expr): number {
    if (expr.kind === 'column') return this.longest.get(expr.id) ?? ANY_LENGTH;
    if (expr.kind === 'item') return this.longestItem;
    if (expr.kind === 'items') return this.loop(expr);
    const args = expr.args.map((arg) => this.operandOf(arg));
    this.steps += STEPS_PER_NODE;
    if (expr.kind === 'call' && expr.fn.user) {
      this.steps += USER_CALL_STEPS;
      return ANY_LENGTH;
    }
    if (!isBytes(expr.type) && !args.some(({ type }) => isBytes(type))) return 0;
    if (expr.kind !== 'call' && expr.kind !== 'cast') {
      return args.reduce((most, { type, bytes }) => (isBytes(type) ? Math.max(most, bytes) : most), 0);
    }
    const { steps, bytes } = expr.kind === 'call' ? costOfCall(expr.fn.name, args) : costOfCast(args[0], expr.type);
    this.steps += steps + (isBytes(expr.type) ? STEPS_PER_MADE_BYTE * bytes : 0);
    return bytes;
  }
}
