import { internalError } from '../../../core/errors.ts';
import { checkInterrupt } from '../../../planner/interrupts.ts';
import { type Column, type Comparison, type Expr, exprKey } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { equal, indistinct, less } from '../../values/compare.ts';
import { asForm, boolDatum, bytesDatum, type Datum, formOf, inForm, zeroDatum } from '../../values/datum.ts';
import { loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import { anyNull, type Cell, type Dictionary, type Shape, unlessNull } from '../../values/shape.ts';
import { JOB_ARENA } from '../run.ts';
import { emitCall } from './calls.ts';
import { emitCase, emitCoalesce, emitConnective, holdsConnective } from './conditionals.ts';
import { constantIn, constantOf, equalsConstant, isAmong } from './constants.ts';
import type { Row } from './row.ts';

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
    if (row.insideMemo) return compute(row, expr);
    const memoColumn = row.columns.memoColumnOf(expr);
    if (memoColumn) return memoized(row, expr, dictionaryKey(row, memoColumn));
    return isCostlyConstant(row, expr) ? memoized(row, expr, { count: 1, index: i32(0) }) : compute(row, expr);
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
    const cell = compute(row, expr);
    row.insideMemo = false;
    storeField(f, field, memo, { ...cell, datum: k.keep(JOB_ARENA, cell.datum) });
    f.storeNarrow(1, memo, i32(1), filled);
  });
  return loadField(f, field, memo);
}

function compute(row: Row, expr: Expr): Cell {
  const { f, k, columns } = row;
  const truth = (bit: I32, isNull?: I32): Cell => ({ datum: boolDatum(f.let(bit)), isNull: isNull && f.let(isNull) });
  switch (expr.kind) {
    case 'literal':
    case 'placeholder': {
      const constant = constantIn(expr);
      if (constant) return { datum: constantOf(row, expr.type, constant) };
      return { datum: zeroDatum(formOf(columns.shapeOf(expr))), isNull: i32(1) };
    }
    case 'raise':
      k.failIf(i32(1), expr.fault);
      return { datum: zeroDatum(formOf(columns.shapeOf(expr))) };
    case 'compare':
      return truth(...emitComparison(row, expr));
    case 'inList': {
      const { datum, isNull } = evaluate(row, expr.args[0]);
      return truth(isAmong(row, datum, expr), isNull);
    }
    case 'not': {
      const { datum, isNull } = evaluate(row, expr.args[0]);
      return truth(asForm('bool', datum).bit.isZero(), isNull);
    }
    case 'isNull':
      return truth(evaluateAs(row, expr.args[0], columns.shapeOf(expr.args[0])).isNull ?? i32(0));
    case 'and':
    case 'or':
      return emitConnective(row, expr.kind, expr.args);
    case 'case':
      return emitCase(row, expr);
    case 'coalesce':
      return emitCoalesce(row, expr);
    case 'call':
    case 'cast':
      return emitCall(row, expr);
    default:
      throw internalError(`a ${expr.kind} cannot be computed`);
  }
}

/** The comparison's truth, and whether it is NULL. */
function emitComparison(row: Row, { op, args }: Comparison): [I32, I32?] {
  const { f, columns } = row;
  const { type } = args[0];
  const [leftShape, rightShape] = args.map((arg) => columns.shapeOf(arg));
  const asksEquality = op === '=' || op === '<>' || op.startsWith('is');
  const byCode = asksEquality && leftShape.dictionary !== undefined && leftShape.dictionary === rightShape.dictionary;
  const operand = (arg: Expr): Cell => (byCode ? evaluateAs(row, arg, leftShape) : evaluate(row, arg));
  const left = operand(args[0]);
  const constant = constantIn(columns.resolve(args[1]));
  if (constant && (op === '=' || op === '<>')) {
    const same = equalsConstant(row, args[1].type, left.datum, constant);
    return [op === '=' ? same : same.isZero(), left.isNull];
  }
  const right = operand(args[1]);
  const isNull = anyNull([left, right]);
  const before = (a: Datum, b: Datum): I32 => less(f, type, a, b);
  switch (op) {
    case '=':
      return [equal(f, type, left.datum, right.datum), isNull];
    case '<>':
      return [equal(f, type, left.datum, right.datum).isZero(), isNull];
    case '<':
      return [before(left.datum, right.datum), isNull];
    case '>':
      return [before(right.datum, left.datum), isNull];
    case '<=':
      return [before(right.datum, left.datum).isZero(), isNull];
    case '>=':
      return [before(left.datum, right.datum).isZero(), isNull];
    case 'is not distinct from':
      return [indistinct(f, type, left, right)];
    case 'is distinct from':
      return [indistinct(f, type, left, right).isZero()];
  }
}
