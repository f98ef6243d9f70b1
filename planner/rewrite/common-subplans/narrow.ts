/** Leaves out of a common subplan the rows that none of its readers wants. */

import type { PlanContext } from '../../context.ts';
import {
  allOf,
  type Column,
  type ColumnId,
  conjunctsOf,
  type Expr,
  readsOnly,
  substitute,
} from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { canFail, hasVolatileCall, isUniqueOn } from '../../logical/properties.ts';
import { outputIdsOf } from '../../logical/traverse.ts';
import { connect } from '../simplify-expressions.ts';
import { assemble, idsIn } from './join-sets.ts';
import type { CommonSubplan } from './overlap.ts';

/** Gives each table the OR of what the readers ask of it, if all ask something. */
export function withReadersFilters(common: CommonSubplan): CommonSubplan {
  const { inputs, predicates, readers } = common;
  const wishes = readers.map(({ residual, names }) =>
    residual.filter((predicate) => !canFail(predicate)).map((predicate) => substitute(predicate, names)),
  );
  const filters = inputs.flatMap((input) => {
    const asked = wishes.map((wish) => wish.filter((predicate) => readsOnly(predicate, outputIdsOf(input))));
    return asked.every(({ length }) => length > 0) ? conjunctsOf(connect('or', asked.map(allOf))) : [];
  });
  return { ...common, predicates: [...predicates, ...filters] };
}

/**
 * A correlated subquery's groups are wanted only for the keys that its outer query has. So the outer query's other
 * tables may join the subplan, if they keep or drop whole groups and repeat no row (Zuzarte et al., "WinMagic", 2003):
 *
 * 1. Each key is looked up by the outer query's own copy of it, or by a column that it holds equal to that.
 * 2. The other tables join on those keys alone, and at most once.
 */
export function withOuterTables(common: CommonSubplan, context: PlanContext): CommonSubplan | undefined {
  const [outer, inner] = common.readers;
  const { aggregate, lookup } = inner.set;
  const others = outer.set.inputs.filter((input) => !outer.replaced.includes(input));
  if (!aggregate?.keys.length || !lookup || others.length === 0 || !streamsFrom(lookup.left, outer.set.root)) return;
  if (others.some(hasVolatileCall) || !aggregate.keys.every(({ id }) => inner.names.has(id))) return;

  const outerIdOf = ({ id }: Column): ColumnId => inner.names.get(id)?.id ?? id;
  const [keyIds, otherIds] = [new Set(aggregate.keys.map(outerIdOf)), idsIn(others)];
  const links = outer.residual.flatMap((predicate) => asEquality(predicate, keyIds, otherIds) ?? []);
  const isLookedUpByItself = (key: Column): boolean => {
    const id = outerIdOf(key);
    const equals = new Set([id, ...links.filter(({ left }) => left === id).map(({ right }) => right)]);
    return lookup.conditions.some((condition) => asEquality(condition, new Set([key.id]), equals));
  };
  if (!aggregate.keys.every(isLookedUpByItself)) return;
  const amongOthers = outer.residual.filter((predicate) => readsOnly(predicate, otherIds));
  if (!isUniqueOn(assemble(others, amongOthers, context), new Set(links.map(({ right }) => right)))) return;

  const added = [...amongOthers, ...links.map(({ predicate }) => predicate)];
  const residual = outer.residual.filter((predicate) => !added.includes(predicate));
  return {
    inputs: [...common.inputs, ...others],
    predicates: [...common.predicates, ...added],
    readers: [{ ...outer, replaced: outer.set.inputs, residual }, inner],
  };
}

/** Whether each of the plan's rows carries on one of the set's. */
function streamsFrom(plan: LogicalPlan, set: LogicalPlan): boolean {
  if (plan === set) return true;
  if (plan.kind === 'join') return streamsFrom(plan.left, set);
  return 'input' in plan && streamsFrom(plan.input, set);
}

interface Equality {
  readonly predicate: Expr;
  readonly left: ColumnId;
  readonly right: ColumnId;
}

/** The predicate as an equality between one column of each set, if it is that. */
function asEquality(
  predicate: Expr,
  lefts: ReadonlySet<ColumnId>,
  rights: ReadonlySet<ColumnId>,
): Equality | undefined {
  if (predicate.kind !== 'compare' || predicate.op !== '=') return;
  const ids = predicate.args.flatMap((arg) => (arg.kind === 'column' ? [arg.id] : []));
  const [left, right] = [ids.find((id) => lefts.has(id)), ids.find((id) => rights.has(id))];
  if (left !== undefined && right !== undefined && left !== right) return { predicate, left, right };
}
