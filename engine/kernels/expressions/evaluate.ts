import { checkInterrupt } from '../../../planner/interrupts.ts';
import { type Column, type Expr, exprKey } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { asForm, bytesDatum, formOf, inForm, zeroDatum } from '../../values/datum.ts';
import { loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import { type Cell, type Dictionary, type Shape, unlessNull } from '../../values/shape.ts';
import { JOB_ARENA } from '../run.ts';
import type { Row } from './row.ts';

// Generates the code of an expression for one row, reusing whatever that row has already computed.

/** Computes an expression into locals. A dictionary code is looked up. */
export function evaluate(row: Row, unresolved: Expr): Cell {
  checkInterrupt();
  const expr = row.columns.resolve(unresolved);
  if (expr.kind === 'column') {
    const { dictionary } = row.columns.shapeOf(expr);
    if (!dictionary) return readColumn(row, expr);
    return row.once(`text ${expr.id}`, () => lookUp(row, dictionary, readColumn(row, expr)));
  }
  return row.once(expr.kind === 'call' ? exprKey(expr) : expr, () => {
    if (row.insideMemo) return row.compute(row, expr);
    const memoColumn = row.columns.memoColumnOf(expr);
    if (memoColumn) return memoized(row, expr, dictionaryKey(row, memoColumn));
    return isCostlyConstant(row, expr) ? memoized(row, expr, { count: 1, index: i32(0) }) : row.compute(row, expr);
  });
}

/** Computes an expression as it is held in a shape that admits it: as a code, if that shape has a dictionary. */
export function evaluateAs(row: Row, expr: Expr, shape: Shape): Cell {
  const resolved = row.columns.resolve(expr);
  const { dictionary } = shape;
  if (dictionary && resolved.kind === 'column' && row.columns.shapeOf(resolved).dictionary)
    return readColumn(row, resolved);
  const { datum, isNull } = evaluate(row, resolved);
  // All else that such a shape admits is NULL.
  if (dictionary) return { datum: zeroDatum('int'), isNull };
  return { datum: expr.type.kind === 'null' ? zeroDatum(formOf(shape)) : inForm(formOf(shape), datum), isNull };
}

/** Whether a condition is true, rather than false or NULL. */
export function holds(row: Row, unresolved: Expr): I32 {
  const expr = row.columns.resolve(unresolved);
  if ((expr.kind === 'and' || expr.kind === 'or') && (row.insideMemo || !row.columns.memoColumnOf(expr))) {
    return holdsConnective(row, expr.kind, expr.args);
  }
  const { datum, isNull } = evaluate(row, expr);
  return unlessNull(isNull, asForm('bool', datum).bit);
}

function readColumn(row: Row, column: Column): Cell {
  return row.once(column.id, () => row.columns.provided(column).read(row));
}

function lookUp(row: Row, dictionary: Dictionary, { datum, isNull }: Cell): Cell {
  const { f, k } = row;
  const offsets = k.i32((run) => run.addressOf(dictionary));
  const entry = f.let(offsets.add(asForm('int', datum).value.toI32().shl(2)));
  const start = f.let(load.i32(entry));
  const address = f.let(offsets.add(k.i32((run) => 4 * (run.entriesOf(dictionary).size + 1))).add(start));
  return { datum: bytesDatum(address, f.let(load.i32(entry, 4).sub(start))), isNull };
}

/** One that the planner has left unfolded, for its cost. */
function isCostlyConstant({ columns }: Row, expr: Expr): boolean {
  const { basis, costly, code } = columns.factsOf(expr);
  return basis === 'nothing' && costly && code !== undefined;
}

/** Which of `count` memos holds a row's value. */
interface MemoKey {
  readonly count: number;
  readonly index: I32;
}

/** There is a memo for each entry of the column's dictionary, and a last one for NULL. */
function dictionaryKey(row: Row, column: Column): MemoKey {
  const size = row.columns.shapeOf(column).dictionary?.capacity ?? 0;
  const { datum, isNull } = readColumn(row, column);
  const code = asForm('int', datum).value.toI32();
  return { count: size + 1, index: isNull ? isNull.select(i32(size), code) : code };
}

/** Computes an expression once for each key, when a live row first has it. So it raises no error early. */
function memoized(row: Row, expr: Expr, { count, index }: MemoKey): Cell {
  const { f, k, columns } = row;
  const layout = new RowLayout();
  const filled = layout.reserve(1);
  const field = layout.add(columns.shapeOf(expr));
  const memos = k.program.zeroedBuffer(count * layout.size);
  const memo = f.let(k.frame.add(index.mul(layout.size)).add(memos));
  row.if(load.u8(memo, filled).isZero(), () => {
    row.insideMemo = true;
    const cell = row.compute(row, expr);
    row.insideMemo = false;
    storeField(f, field, memo, { ...cell, datum: k.keep(JOB_ARENA, cell.datum) });
    f.storeNarrow(1, memo, i32(1), filled);
  });
  return loadField(f, field, memo);
}

export type Connective = 'and' | 'or';

/** AND or OR where NULL counts as false. */
export function holdsConnective(row: Row, kind: Connective, operands: readonly Expr[]): I32 {
  const { f } = row;
  const result = f.variable(i32(kind === 'and' ? 1 : 0));
  forEachOperand(row, operands, kind === 'and' ? result : result.isZero(), (operand) =>
    f.set(result, result[kind](holds(row, operand))),
  );
  return result;
}

/** Takes the cheap operands, then the costly ones while the answer is open, and last those that may fail. */
export function forEachOperand(
  row: Row,
  operands: readonly Expr[],
  isOpen: I32,
  combine: (operand: Expr) => void,
): void {
  const { columns } = row;
  const rank = (operand: Expr): number => (columns.isCheap(operand) ? 0 : columns.factsOf(operand).mayFail ? 2 : 1);
  for (const [index, operand] of operands.toSorted((a, b) => rank(a) - rank(b)).entries()) {
    if (index === 0 || rank(operand) === 0) combine(operand);
    else row.if(isOpen, () => combine(operand));
  }
}
