import { BOOLEAN, comparesDirectly } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import type { Expr, Literal } from '../../logical/expr.ts';
import { allOf, compare, conjunctsOf, exprKey, isVolatile } from '../../logical/expr.ts';
import { commonTypeOf } from '../../typing/coercion.ts';

/** A shorter list is tried row by row. */
const FEWEST_JOINED_ROWS = 16;

/**
 * `(a, b) IN ((1, 2), (3, 4), …)` as `(a, b) IN (VALUES …)`, which becomes a join. `tests` compare the operands with each
 * listed row. Undefined unless they all compare the very same expressions with constants.
 */
export function asJoinWithList(tests: readonly Expr[], context: PlanContext): Expr | undefined {
  if (tests.length < FEWEST_JOINED_ROWS) return undefined;
  const rows = tests.map(conjunctsOf);
  const operands = rows[0].map(({ args }) => args[0]);
  const isPlain = ({ kind, args: [operand, item] }: Expr, place: number): boolean =>
    kind === 'compare' &&
    item.kind === 'literal' &&
    comparesDirectly(operand.type, item.type) &&
    exprKey(operand) === exprKey(operands[place]);
  if (operands.some((operand) => !operand || isVolatile(operand))) return undefined;
  if (!rows.every((row) => row.length === operands.length && row.every(isPlain))) return undefined;

  const itemsAt = (place: number): Expr[] => rows.map((row) => row[place].args[1]);
  const columns = operands.map((_, place) => context.newColumn('listed', commonTypeOf(itemsAt(place), 'IN')));
  const values = rows.map((row) => row.map(({ args }) => (args[1] as Literal).value));
  const test = allOf(operands.map((operand, place) => compare('=', operand, columns[place])));
  return {
    kind: 'subquery',
    form: 'any',
    type: BOOLEAN,
    args: [test],
    plan: { kind: 'values', columns, rows: values },
  };
}
