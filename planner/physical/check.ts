import { internalError } from '../../core/errors.ts';
import { type ColumnId, columnsIn, type Expr } from '../logical/expr.ts';
import type { SortKey } from '../logical/plan.ts';
import { operandsOf } from '../logical/traverse.ts';
import type { QueryPlan } from '../plan-query.ts';
import { inputsOfFragment } from './fragments.ts';
import { childrenOf, givesOnlySmallSide, type Operator, type Result } from './operators.ts';

/** What an operator asks of its inputs together. */
interface Needs {
  readonly reads: readonly Expr[];
  readonly order?: readonly SortKey[];
  /** It runs wherever this input gives its rows. */
  readonly runsWith?: Operator;
}

function needsOf(operator: Operator | Result): Needs {
  switch (operator.kind) {
    case 'filter':
      return { reads: operator.predicates, runsWith: operator.input };
    case 'project':
      return { reads: operator.assignments.map(({ expr }) => expr), runsWith: operator.input };
    case 'series':
      return { reads: [operator.count], runsWith: operator.input };
    case 'share':
      return { reads: operator.keys, runsWith: operator.input };
    case 'hashJoin': {
      const keys = operator.keys.flatMap(({ large, small }) => [large, small]);
      const reads = [...keys, ...operator.residual, ...operator.largeColumns, ...operator.smallColumns];
      return { reads, runsWith: operator.large };
    }
    case 'aggregate':
      return { reads: [...operator.keys, ...operator.calls.flatMap(operandsOf)] };
    case 'result':
      return { reads: operator.columns, order: operator.needsOrder, runsWith: operator.input };
    case 'limit':
      return { reads: operator.columns, order: operator.needsOrder };
    case 'sort':
    case 'window':
    case 'materialize':
    case 'recursion':
      return { reads: operator.columns };
    default:
      return { reads: [] };
  }
}

function orderDeliveredBy(operator: Operator): readonly SortKey[] {
  switch (operator.kind) {
    case 'sort':
      return operator.keys;
    case 'filter':
    case 'project':
    case 'limit':
    case 'materialize':
      return orderDeliveredBy(operator.input);
    default:
      return [];
  }
}

function columnsDeliveredBy(operator: Operator): ColumnId[] {
  const ids = (columns: readonly { readonly id: ColumnId }[]): ColumnId[] => columns.map(({ id }) => id);
  const defined = (items: readonly { readonly column: { readonly id: ColumnId } }[]): ColumnId[] =>
    items.map(({ column }) => column.id);
  switch (operator.kind) {
    case 'scan':
      return operator.rowCount ? [operator.rowCount.id] : defined(operator.columns);
    case 'filter':
    case 'share':
      return columnsDeliveredBy(operator.input);
    case 'project':
      return [...columnsDeliveredBy(operator.input), ...defined(operator.assignments)];
    case 'series':
      return [...columnsDeliveredBy(operator.input), operator.column.id];
    case 'hashJoin': {
      const large = givesOnlySmallSide(operator) ? [] : operator.largeColumns;
      const small = ['semi', 'anti', 'mark'].includes(operator.type) ? [] : operator.smallColumns;
      return ids([...large, ...small, ...(operator.mark ? [operator.mark] : [])]);
    }
    case 'aggregate':
      return [...ids(operator.keys), ...defined(operator.calls)];
    case 'window':
      return [...ids(operator.columns), ...defined(operator.calls)];
    case 'union':
      return operator.inputs.map(columnsDeliveredBy).reduce((a, b) => a.filter((id) => b.includes(id)));
    default:
      return ids(operator.columns);
  }
}

/** Throws unless every operator gets the columns, the order and the placement that it needs. */
export function checkPlan(plan: QueryPlan): void {
  const checked = new Set<Operator | Result>();
  const check = (operator: Operator | Result): void => {
    if (checked.has(operator)) return;
    checked.add(operator);
    const fail = (what: string): never => {
      throw internalError(`the plan's ${operator.kind} ${what}`);
    };
    const { reads, order = [], runsWith } = needsOf(operator);
    const children = childrenOf(operator);
    const delivered = new Set(children.flatMap(columnsDeliveredBy));
    for (const { id, name } of columnsIn(reads).values())
      if (!delivered.has(id)) fail(`does not get the column ${name}`);
    const deliveredOrder = order.length > 0 ? orderDeliveredBy(children[0]) : [];
    if (!order.every((key, index) => sameKey(key, deliveredOrder[index]))) fail('does not get the order that it needs');
    if (runsWith && runsWith.runsOn !== operator.runsOn)
      fail(`is placed on the ${operator.runsOn}, apart from its input`);
    if (plan.joinMode === 'centralized' && operator.runsOn !== 'UM') fail('is placed on the PPs of a centralized plan');
    children.forEach(check);
  };
  check(plan.root);
  for (const [id, fragment] of plan.fragments.entries()) {
    for (const input of inputsOfFragment(fragment)) {
      const producer = plan.producers.get(input);
      if (!producer || plan.fragments.indexOf(producer) >= id)
        throw internalError(`fragment ${id} runs before its input`);
    }
  }
}

function sameKey(needed: SortKey, given: SortKey | undefined): boolean {
  return (
    needed.column.id === given?.column.id &&
    needed.descending === given.descending &&
    needed.nullsFirst === given.nullsFirst
  );
}
