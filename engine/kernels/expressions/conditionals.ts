import type { Expr } from '../../../planner/logical/expr.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { asForm, boolDatum } from '../../values/datum.ts';
import { type Cell, unlessNull } from '../../values/shape.ts';
import { CellVariable } from './cell-variable.ts';
import { type Connective, evaluate, evaluateAs, forEachOperand, holds, holdsConnective } from './evaluate.ts';
import type { Row } from './row.ts';

// AND, OR, CASE and COALESCE. Cheap operands are all computed and combined with no branch, since a mispredicted one
// costs more than they do. The others are computed only when they can change the answer.

/**
 * Whether every predicate holds. An error counts only if no other predicate rejects the row, so that
 * `a / b > 1 and b <> 0` is as safe as the other way round.
 */
export function passesAll(row: Row, predicates: readonly Expr[]): I32 {
  const { f, k, columns } = row;
  const risky = predicates.filter((predicate) => columns.factsOf(predicate).mayFail);
  if (risky.length < 2) return holdsConnective(row, 'and', predicates);
  const safe = predicates.filter((predicate) => !risky.includes(predicate));
  const passes = f.variable(holdsConnective(row, 'and', safe));
  const errorId = f.variable(i32(0));
  for (const predicate of risky) {
    row.if(passes, () => k.deferFailure(errorId, () => f.set(passes, holds(row, predicate))));
  }
  f.if(passes.and(errorId.ne(0)), () => k.fail(errorId));
  return passes;
}

/** AND or OR in three-valued logic. */
export function emitConnective(row: Row, kind: Connective, operands: readonly Expr[]): Cell {
  const { f, columns } = row;
  if (!operands.some((operand) => columns.shapeOf(operand).nullable)) {
    return { datum: boolDatum(holdsConnective(row, kind, operands)) };
  }
  const decided = f.variable(i32(0));
  const sawNull = f.variable(i32(0));
  forEachOperand(row, operands, decided.isZero(), (operand) => {
    const { datum, isNull } = evaluate(row, operand);
    const { bit } = asForm('bool', datum);
    f.set(decided, decided.or(unlessNull(isNull, kind === 'or' ? bit : bit.isZero())));
    if (isNull) f.set(sawNull, sawNull.or(isNull));
  });
  const bit = kind === 'or' ? decided : decided.isZero();
  return { datum: boolDatum(f.let(bit)), isNull: f.let(sawNull.and(decided.isZero())) };
}

const MAX_BRANCHLESS_CASE = 9;

export function emitCase(row: Row, expr: Expr): Cell {
  const { f, columns } = row;
  const { args } = expr;
  const shape = columns.shapeOf(expr);
  const result = new CellVariable(f, shape);
  const otherwise = args[args.length - 1];
  if (args.length <= MAX_BRANCHLESS_CASE && args.every((arg) => columns.isCheap(arg))) {
    result.set(evaluateAs(row, otherwise, shape));
    for (let when = args.length - 3; when >= 0; when -= 2) {
      result.set(evaluateAs(row, args[when + 1], shape), f.let(holds(row, args[when])));
    }
    return result;
  }
  computeProjectionsIn(row, expr);
  f.block((done) =>
    row.maybe(() => {
      for (let when = 0; when < args.length - 1; when += 2) {
        row.if(holds(row, args[when]), () => {
          result.set(evaluateAs(row, args[when + 1], shape));
          f.jump(done);
        });
      }
      result.set(evaluateAs(row, otherwise, shape));
    }),
  );
  return result;
}

export function emitCoalesce(row: Row, expr: Expr): Cell {
  const { f, columns } = row;
  const shape = columns.shapeOf(expr);
  const result = new CellVariable(f, { ...shape, nullable: true });
  const stillNull = result.isNull ?? i32(1);
  result.set(evaluateAs(row, expr.args[0], shape));
  for (const arg of expr.args.slice(1)) {
    if (columns.isCheap(arg)) result.set(evaluateAs(row, arg, shape), f.let(stillNull));
    else row.if(stillNull, () => result.set(evaluateAs(row, arg, shape)));
  }
  return shape.nullable ? result : { datum: result.datum };
}

export function emitAttempt(row: Row, expr: Expr): Cell {
  const { f, k, columns } = row;
  const result = new CellVariable(f, columns.shapeOf(expr));
  k.attempt(() => row.maybe(() => result.set(evaluate(row, expr.args[0]))));
  return result;
}

/** A projection that several branches read would otherwise be generated in each, and so exponentially often. */
function computeProjectionsIn(row: Row, expr: Expr): void {
  if (expr.kind !== 'column') for (const arg of expr.args) computeProjectionsIn(row, arg);
  else if (row.columns.resolve(expr).args.length > 0 && !row.columns.factsOf(expr).mayFail) evaluate(row, expr);
}
