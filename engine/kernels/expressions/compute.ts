import { internalError, required } from '../../../core/errors.ts';
import type { Comparison, Expr } from '../../../planner/logical/expr.ts';
import type { Operand } from '../../../wasm/operand.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { equal, indistinct, less } from '../../values/compare.ts';
import { asForm, boolDatum, type Datum, formOf, zeroDatum } from '../../values/datum.ts';
import { anyNull, type Cell } from '../../values/shape.ts';
import type { Kernel } from '../kernel.ts';
import { emitCall } from './calls.ts';
import type { Columns } from './columns.ts';
import { emitAttempt, emitCase, emitCoalesce, emitConnective } from './conditionals.ts';
import { constantIn, constantOf, equalsConstant, isAmong } from './constants.ts';
import { evaluate, evaluateAs } from './evaluate.ts';
import { CURRENT_ITEM, emitOverItems } from './items.ts';
import { type Lane, Row, type Unrolled } from './row.ts';

/** A row on which any expression can be evaluated. */
export function newRow(k: Kernel, columns: Columns, readLane: (lane: Lane) => Operand, unrolled?: Unrolled): Row {
  return new Row(k, columns, compute, readLane, unrolled);
}

/** Hands each kind of expression to the code that generates it. */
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
    case 'attempt':
      return emitAttempt(row, expr);
    case 'items':
      return emitOverItems(row, expr);
    case 'item':
      return row.once(CURRENT_ITEM, () => required<Cell>(undefined, 'the loop of an item'));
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
