import type { SubLink } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN } from '../../../core/types/sql-type.ts';
import { type Comparator, type Expr, NEGATED, not, type Subquery } from '../../logical/expr.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { isRepeatable } from '../../logical/repeatable.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { projectAs, type Relation } from '../build-plan.ts';
import { bindQuery } from '../queries/query.ts';
import { bindRow } from '../rows/row-syntax.ts';
import type { Scope } from '../scope.ts';
import { arrayOfRows } from './array.ts';
import { compareRows, isComparator, type RepeatedOperand } from './comparison.ts';
import { asCondition } from './expression.ts';
import { arrayOfItemQuery, existsOfItemQuery } from './item-queries.ts';
import { applyOperator } from './operands.ts';

// Binds a subquery in an expression. It stays an expression until decorrelation turns it into joins.

export function bindSubquery({ subLinkType, testexpr, operName, subselect, ...rest }: SubLink, scope: Scope): Expr {
  refuseRest(rest);
  const relation = bindQuery(unwrap(subselect, 'SelectStmt'), scope);
  const { plan } = relation;
  if (subLinkType === 'EXISTS_SUBLINK')
    return existsOfItemQuery(plan, scope) ?? { kind: 'subquery', form: 'exists', type: BOOLEAN, args: [], plan };
  if (subLinkType === 'EXPR_SUBLINK') return scalar(relation);
  if (subLinkType === 'ARRAY_SUBLINK') {
    const column = onlyColumnOf(relation);
    return arrayOfItemQuery(plan, column, scope) ?? arrayOfRows(plan, column, scope);
  }

  // `x op ALL (…)` holds unless `x op column` is false for some row.
  const all = subLinkType === 'ALL_SUBLINK';
  const symbol = operName ? builtInName(operName) : '=';
  const row = bindRow(testexpr, scope);
  const columns = columnsFor(row.length, relation);
  let test: Expr;
  if (isComparator(symbol)) test = compareRows(all ? NEGATED[symbol] : symbol, row, columns);
  else if (row.length > 1) throw unsupported(`The operator ${symbol} between rows`);
  else {
    const holds = asCondition(applyOperator(symbol, [row[0](), columns[0]()], scope), all ? 'ALL' : 'ANY');
    test = all ? not(holds) : holds;
  }
  const any: Subquery = { kind: 'subquery', form: 'any', type: BOOLEAN, args: [test], plan };
  return all ? not(any) : any;
}

/** `(a, b) < (select x, y …)` becomes `(select (a, b) < (x, y) …)`. */
export function compareWithSubquery(
  op: Comparator,
  row: readonly RepeatedOperand[],
  link: SubLink,
  scope: Scope,
): Expr {
  const { subLinkType: _scalar, subselect, ...rest } = link;
  refuseRest(rest);
  if (op.startsWith('is')) throw unsupported('IS DISTINCT FROM between a row and a subquery');
  if (scope.collectors.grouping?.isGrouped) throw unsupported('Comparing a row with a subquery after GROUP BY');
  const relation = bindQuery(unwrap(subselect, 'SelectStmt'), scope);
  const expr = compareRows(op, row, columnsFor(row.length, relation));
  return scalar(projectAs(scope.binder.context, relation.plan, [{ name: 'comparison', expr }]));
}

/** One of the `count` columns of the subquery in `SET (a, b) = (select …)`, each of which runs it anew. */
export function bindColumnOfSubquery(link: SubLink, index: number, count: number, scope: Scope): Expr {
  const { subLinkType: _scalar, subselect, ...rest } = link;
  refuseRest(rest);
  const relation = bindQuery(unwrap(subselect, 'SelectStmt'), scope);
  const expr = columnsFor(count, relation)[index]();
  const value = scalar(projectAs(scope.binder.context, relation.plan, [{ name: 'value', expr }]));
  if (count > 1 && (!isRepeatable(relation.plan) || hasVolatileCall(relation.plan))) {
    const advice = 'Use UPDATE … FROM, with DISTINCT ON to choose a row.';
    throw unsupported('Setting several columns from a subquery with LIMIT or random values', advice);
  }
  return value;
}

function scalar(relation: Relation): Subquery {
  return { kind: 'subquery', form: 'scalar', type: onlyColumnOf(relation).type, args: [], plan: relation.plan };
}

export function onlyColumnOf(relation: Relation): Expr {
  const [column] = columnsFor(1, relation);
  return column();
}

function columnsFor(count: number, { outputs }: Relation): RepeatedOperand[] {
  if (outputs.length !== count) {
    const wanted = count === 1 ? 'one column' : `${count} columns`;
    throw new QuoinError('SYNTAX', `This subquery must return ${wanted}, but it returns ${outputs.length}.`);
  }
  return outputs.map(
    ({ column }) =>
      () =>
        column,
  );
}
