import { itemTypeOf } from '../../../core/types/sql-type.ts';
import { invariantsOf, isConstant, type OverItems } from '../../../planner/logical/expr.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { ArrayBuilder, ArrayReader } from '../../values/arrays.ts';
import { asForm, boolDatum } from '../../values/datum.ts';
import { type Cell, unlessNull } from '../../values/shape.ts';
import { CellVariable } from './cell-variable.ts';
import { evaluate, holds } from './evaluate.ts';
import type { Row } from './row.ts';

/** The key under which a row knows the item that a loop has reached. */
export const CURRENT_ITEM = Symbol('item');

/** Generates the loop that computes an expression for each item of an array. Its invariants come first, so loops never nest. */
export function emitOverItems(row: Row, expr: OverItems): Cell {
  const { f, columns } = row;
  const { datum, isNull } = evaluate(row, expr.args[0]);
  const result = new CellVariable(f, columns.shapeOf(expr));
  row.if(isNull?.isZero() ?? i32(1), () => {
    for (const part of invariantsOf(expr.args[1])) if (!isConstant(part) && part.kind !== 'raise') evaluate(row, part);
    result.set(loop(row, expr, new ArrayReader(f, asForm('bytes', datum), itemTypeOf(expr.args[0].type))));
  });
  return result;
}

function loop(row: Row, { form, type, args: [, body] }: OverItems, array: ArrayReader): Cell {
  const { f, k } = row;
  const forEachItem: ArrayReader['forEachItem'] = (visit) =>
    array.forEachItem((item, index, exit) =>
      row.maybe(() => {
        row.once(CURRENT_ITEM, () => item);
        visit(item, index, exit);
      }),
    );
  if (form === 'any') {
    const [found, sawNull] = [f.variable(i32(0)), f.variable(i32(0))];
    forEachItem((_item, _index, exit) => {
      const { datum, isNull } = evaluate(row, body);
      f.set(found, unlessNull(isNull, asForm('bool', datum).bit));
      f.jumpIf(found, exit);
      if (isNull) f.set(sawNull, sawNull.or(isNull));
    });
    return { datum: boolDatum(found), isNull: unlessNull(found, sawNull) };
  }
  const built = new ArrayBuilder(k, itemTypeOf(type), array.count);
  forEachItem((item) =>
    form === 'map' ? built.push(evaluate(row, body)) : f.if(holds(row, body), () => built.push(item)),
  );
  return { datum: built.finish(array.lower()) };
}
