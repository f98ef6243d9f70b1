/**
 * Moves each predicate to the lowest node that has its columns, so that rows are dropped early and a cross product
 * under a WHERE clause becomes a join:
 *
 *     from a, b where a.k = b.k and b.x > 0   →   a join (b where b.x > 0) on a.k = b.k
 *
 * A volatile predicate stays where it is, and one that can fail stays above a fence.
 */

import type { PlanContext } from '../context.ts';
import { filterOf, joinOf, preferLeft } from '../logical/construct.ts';
import {
  type Column,
  type ColumnId,
  columnsIn,
  type Expr,
  isVolatile,
  readsOnly,
  substitute,
} from '../logical/expr.ts';
import type { Join, LogicalPlan, Project } from '../logical/plan.ts';
import { canFail } from '../logical/properties.ts';
import { mapInputs, outputIdsOf, outputsOf } from '../logical/traverse.ts';
import { boundsOf, deriveAcrossEqualities, deriveFromDisjunctions } from './derive-predicates.ts';
import { definitionsFor } from './lift-projections.ts';
import { withoutRepeats } from './simplify-expressions.ts';

export function pushDownPredicates(plan: LogicalPlan, context: PlanContext): LogicalPlan {
  return new Pushdown(!context.disabled.has('derive-predicates'), false).push(plan, []);
}

class Pushdown {
  constructor(
    private readonly derives: boolean,
    private readonly isBelowFence: boolean,
  ) {}

  /** The rows of `plan` that satisfy the predicates. */
  push(plan: LogicalPlan, predicates: readonly Expr[]): LogicalPlan {
    switch (plan.kind) {
      case 'filter': {
        const [pinned, movable] = split(plan.predicates, isVolatile);
        return filterOf(this.push(plan.input, [...movable, ...predicates]), pinned);
      }
      case 'project':
        return plan.isFence ? this.pushIntoFence(plan, predicates) : this.pushIntoProject(plan, predicates);
      case 'join':
        return plan.type === 'inner'
          ? this.pushIntoInnerJoins(plan, predicates)
          : this.pushIntoJoin(preferLeft(plan), predicates);
      case 'aggregate':
        return plan.keys.length === 0 ? this.stopAt(plan, predicates) : this.pushPast(plan, plan.keys, predicates);
      case 'window':
        return this.pushPast(plan, plan.partitionBy, predicates);
      case 'sort':
      case 'series':
        return this.pushPast(plan, outputsOf(plan.input), predicates);
      case 'unionAll': {
        const branches = plan.branches.map(({ plan: branch, columns }) => {
          const names = new Map(plan.columns.map(({ id }, at) => [id, columns[at]]));
          const renamed = predicates.map((predicate) => substitute(predicate, names));
          return { plan: this.push(branch, renamed), columns };
        });
        return { ...plan, branches };
      }
      default:
        return this.stopAt(plan, predicates);
    }
  }

  private stopAt(plan: LogicalPlan, predicates: readonly Expr[]): LogicalPlan {
    const pushed = mapInputs(plan, (input) => this.push(input, []));
    return filterOf(pushed, withoutRepeats(predicates));
  }

  private pushIntoFence(fence: Project, predicates: readonly Expr[]): LogicalPlan {
    const [staying, passing] = split(predicates, canFail);
    const input = new Pushdown(this.derives, true).push(fence.input, passing);
    return filterOf({ ...fence, input }, withoutRepeats(staying));
  }

  /** A predicate that was safe at a fence may take in a definition that is not. */
  private pushIntoProject(project: Project, predicates: readonly Expr[]): LogicalPlan {
    const definitions = predicates.length > 0 && definitionsFor(project, predicates);
    if (!definitions) return this.stopAt(project, predicates);
    const inline = (predicate: Expr): Expr => substitute(predicate, definitions);
    const [staying, passing] = split(predicates, (predicate) => this.isBelowFence && canFail(inline(predicate)));
    return filterOf({ ...project, input: this.push(project.input, passing.map(inline)) }, withoutRepeats(staying));
  }

  /** Passes on the predicates that read only `columns`. */
  private pushPast(plan: LogicalPlan, columns: readonly Column[], predicates: readonly Expr[]): LogicalPlan {
    if (predicates.length === 0) return this.stopAt(plan, predicates);
    const ids = new Set(columns.map(({ id }) => id));
    const [passing, staying] = split(predicates, (predicate) => readsOnly(predicate, ids));
    const pushed = mapInputs(plan, (input) => this.push(input, [...passing, ...this.implied(staying, ids)]));
    return filterOf(pushed, withoutRepeats(staying));
  }

  private implied(predicates: readonly Expr[], ids: ReadonlySet<ColumnId>): Expr[] {
    return this.derives ? deriveFromDisjunctions(predicates, ids) : [];
  }

  /**
   * Any join but an inner one keeps or drops left rows by their matches. So later predicates may filter only its left
   * side, and its conditions only its right.
   */
  private pushIntoJoin(join: Join, predicates: readonly Expr[]): LogicalPlan {
    if (join.type === 'full') return this.stopAt(join, predicates);
    const leftIds = outputIdsOf(join.left);
    const rightIds = outputIdsOf(join.right);
    const [forLeft, staying] = split(predicates, (predicate) => readsOnly(predicate, leftIds));
    const conditions: Expr[] = [];
    const forRight: Expr[] = [];
    for (const condition of join.conditions) {
      if (isVolatile(condition)) conditions.push(condition);
      else if (join.type !== 'lookup' && readsOnly(condition, rightIds)) forRight.push(condition);
      else if (join.type === 'semi' && readsOnly(condition, leftIds)) forLeft.push(condition);
      else conditions.push(condition);
    }
    const left = this.push(join.left, [...forLeft, ...this.implied(staying, leftIds)]);
    if (this.derives) {
      const bounds = deriveAcrossEqualities(conditions, boundsOf(left));
      forRight.push(...bounds.filter((bound) => readsOnly(bound, rightIds)));
      if (join.type !== 'lookup') forRight.push(...this.implied(conditions, rightIds));
    }
    return filterOf({ ...join, left, right: this.push(join.right, forRight), conditions }, withoutRepeats(staying));
  }

  /** Adjacent inner joins are one pool of relations and predicates, which is dealt out again in the same shape. */
  private pushIntoInnerJoins(root: Join, incoming: readonly Expr[]): LogicalPlan {
    const [pinned, conditions] = split(root.conditions, isVolatile);
    const relations: LogicalPlan[] = [];
    const pool = [...incoming];
    const shape = collectRelations({ ...root, conditions }, relations, pool);
    if (this.derives) pool.push(...deriveAcrossEqualities(pool, [...pool, ...relations.flatMap(boundsOf)]));

    const owners = new Map<ColumnId, number>();
    for (const [at, relation] of relations.entries()) for (const { id } of outputsOf(relation)) owners.set(id, at);
    const filters = relations.map((): Expr[] => []);
    const spanning: Spanning[] = [];
    for (const predicate of pool) {
      const read = new Set([...columnsIn([predicate]).keys()].map((id) => owners.get(id) ?? 0));
      if (read.size <= 1) {
        filters[[...read][0] ?? 0].push(predicate);
        continue;
      }
      spanning.push({ predicate, first: Math.min(...read), last: Math.max(...read) });
      if (predicate.kind !== 'or') continue;
      for (const at of read) filters[at].push(...this.implied([predicate], outputIdsOf(relations[at])));
    }

    const rebuild = (node: Shape, within: readonly Spanning[]): LogicalPlan => {
      if (typeof node === 'number') return this.push(relations[node], filters[node]);
      const [onLeft, others] = split(within, ({ last }) => last < node.firstOnRight);
      const [onRight, here] = split(others, ({ first }) => first >= node.firstOnRight);
      const own = withoutRepeats(here.map(({ predicate }) => predicate));
      return joinOf('inner', rebuild(node.left, onLeft), rebuild(node.right, onRight), own);
    };
    return filterOf(rebuild(shape, spanning), pinned);
  }
}

/** A tree of inner joins over relations that are numbered from left to right. */
type Shape = number | { readonly left: Shape; readonly right: Shape; readonly firstOnRight: number };

/** A predicate on several relations, with the numbers of the outermost two. */
interface Spanning {
  readonly predicate: Expr;
  readonly first: number;
  readonly last: number;
}

function collectRelations(plan: LogicalPlan, relations: LogicalPlan[], pool: Expr[]): Shape {
  if (plan.kind === 'filter' && !plan.predicates.some(isVolatile)) {
    for (const predicate of plan.predicates) pool.push(predicate);
    return collectRelations(plan.input, relations, pool);
  }
  if (plan.kind !== 'join' || plan.type !== 'inner' || plan.conditions.some(isVolatile))
    return relations.push(plan) - 1;
  for (const condition of plan.conditions) pool.push(condition);
  const left = collectRelations(plan.left, relations, pool);
  const firstOnRight = relations.length;
  return { left, right: collectRelations(plan.right, relations, pool), firstOnRight };
}

function split<T>(items: readonly T[], test: (item: T) => boolean): [passing: T[], failing: T[]] {
  const parts: [T[], T[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}
