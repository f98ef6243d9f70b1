import { QuoinError } from '../../../core/errors.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { isExactOrNumeric, isFloat, typeName } from '../../../core/types/sql-type.ts';
import { onlyIf } from '../../logical/construct.ts';
import { allOf, type Comparator, compare, type Expr, not } from '../../logical/expr.ts';
import { inSqlOrder, rowKey } from '../../typing/coercion.ts';
import { asBuiltRow } from './row-value.ts';

/** Whether values of the two types have order keys that compare. */
function areAlike(a: SqlType, b: SqlType): boolean {
  if (a.kind === 'record' && b.kind === 'record')
    return (
      a.fields.length === b.fields.length && a.fields.every(({ type }, place) => areAlike(type, b.fields[place].type))
    );
  if (a.kind === 'array' && b.kind === 'array') return areAlike(a.item, b.item);
  return (
    a.kind === b.kind ||
    a.kind === 'null' ||
    b.kind === 'null' ||
    [a, b].every(isExactOrNumeric) ||
    [a, b].every(isFloat)
  );
}

/** Unlike two rows that are written side by side, two row values take NULL for equal to NULL, and after all else. */
export function compareRowValues(op: Comparator, left: Expr, right: Expr, isSame: (a: Expr, b: Expr) => Expr): Expr {
  if (!areAlike(left.type, right.type))
    throw new QuoinError('TYPE', `Cannot compare ${typeName(left.type)} with ${typeName(right.type)}.`);
  const isOrdering = op === '<' || op === '<=' || op === '>' || op === '>=';
  if (isOrdering) return compare(op, inSqlOrder(left), inSqlOrder(right));
  const [a, b] = [asBuiltRow(left), asBuiltRow(right)];
  if (!a || !b) return compare(op, rowKey(left), rowKey(right));
  const same = allOf([
    ...a.fields.map(({ expr }, place) => isSame(expr, b.fields[place].expr)),
    compare('is not distinct from', a.isPresent, b.isPresent),
  ]);
  const answer = op === '=' || op === 'is not distinct from' ? same : not(same);
  return op.startsWith('is') ? answer : onlyIf(allOf([a.isPresent, b.isPresent]), answer);
}
