/**
 * General unnesting, after Neumann and Kemper, "Unnesting Arbitrary Queries" (BTW 2015).
 *
 * The *domain* is the set of distinct values of the outer columns that a subquery reads. Joined in below every node
 * that reads them, and added to the keys of each aggregate, window and limit above, it lets one run of the subquery
 * answer for all outer rows:
 *
 *     select count(*) from t where t.x < outer.x   →   select d.x, count(*) from domain d join t on t.x < d.x group by d.x
 */

import type { PlanContext } from '../context.ts';
import {
  aggregateCall,
  coalesce,
  exposing,
  extend,
  freshColumn,
  joinOf,
  lookedUp,
  passThrough,
  preferLeft,
} from '../logical/construct.ts';
import { columnIn, copyPlan, type Reading } from '../logical/copy.ts';
import { type Column, compare, type Expr, substitute } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { Aggregate, Branch, Join, LogicalPlan, Recursion, Shared } from '../logical/plan.ts';
import { nonNullIdsOf, outerColumnsOf, outerRecursionsOf } from '../logical/properties.ts';
import { exposeOrder, limitEachPartition } from './row-order.ts';

/** A plan's rows for every value of the domain. `tags` hold that value, one for each of the domain's columns. */
export interface Tagged {
  readonly plan: LogicalPlan;
  readonly tags: readonly Column[];
}

export class OuterDomain {
  private readonly columns: readonly Column[];
  /** How many of the first columns tell the domain's values apart. */
  private readonly keyCount: number;
  private readonly source: Reading;
  private readonly context: PlanContext;
  private readonly taggedSources = new Map<LogicalPlan, Tagged & Reading>();
  private readonly taggedRecursions = new Set<number>();

  /**
   * `outer` is a reading of the outer query that the domain may keep, and `columns` are the original's. If `isNumbered`,
   * the first of them numbers its rows.
   */
  constructor(outer: Reading, columns: readonly Column[], isNumbered: boolean, context: PlanContext) {
    const keys = columns.map((column) => columnIn(outer, column));
    const plan: LogicalPlan = isNumbered ? outer.plan : { kind: 'aggregate', input: outer.plan, keys, calls: [] };
    this.source = { plan, columns: outer.columns };
    this.keyCount = isNumbered ? 1 : columns.length;
    this.columns = columns;
    this.context = context;
  }

  /** The conditions under which two lists of tags hold the same value of the domain. */
  matching(left: readonly Column[], right: readonly Column[]): Expr[] {
    const nonNull = nonNullIdsOf(this.source.plan);
    return this.keysOf(this.columns).map((column, at) =>
      compare(nonNull.has(columnIn(this.source, column).id) ? '=' : 'is not distinct from', left[at], right[at]),
    );
  }

  pushInto(plan: LogicalPlan): Tagged {
    if (!this.isReadBy(plan)) return this.crossWith(plan);
    switch (plan.kind) {
      case 'scan':
      case 'values':
        return this.crossWith(plan);
      case 'shared':
        return this.pushIntoShared(plan);
      case 'join':
        return this.pushIntoJoin(preferLeft(plan));
      case 'aggregate':
        return this.pushIntoAggregate(plan);
      case 'sort':
        return this.pushInto(plan.input);
      case 'limit': {
        const { plan: ordered, keys } = exposeOrder(plan.input);
        const { plan: input, tags } = this.pushInto(ordered);
        return { plan: limitEachPartition(plan, { plan: input, keys }, this.keysOf(tags), this.context), tags };
      }
      case 'unionAll': {
        const tags = this.newTags();
        const branches = plan.branches.map((branch) => this.pushIntoBranch(branch));
        return { plan: { ...plan, columns: [...plan.columns, ...tags], branches }, tags };
      }
      case 'recursion':
        return this.pushIntoRecursion(plan);
      case 'workingTable': {
        const tags = this.newTags();
        return { plan: { ...plan, columns: [...plan.columns, ...tags] }, tags };
      }
      default: {
        const { plan: input, tags } = this.pushInto(plan.input);
        if (plan.kind === 'project') return this.bind(exposing({ ...plan, input }, tags), tags);
        if (plan.kind !== 'window') return this.bind({ ...plan, input }, tags);
        return this.bind({ ...plan, input, partitionBy: [...this.keysOf(tags), ...plan.partitionBy] }, tags);
      }
    }
  }

  private isReadBy(plan: LogicalPlan): boolean {
    const outer = outerColumnsOf(plan);
    if (this.columns.some(({ id }) => outer.has(id))) return true;
    return this.taggedRecursions.size > 0 && outerRecursionsOf(plan).some((id) => this.taggedRecursions.has(id));
  }

  private keysOf(tags: readonly Column[]): Column[] {
    return tags.slice(0, this.keyCount);
  }

  private newTags(): Column[] {
    return this.columns.map((column) => freshColumn(column, this.context));
  }

  private read(): Tagged {
    const tags = this.newTags();
    const columns = tags.map((column, at) => ({ column, from: columnIn(this.source, this.columns[at]) }));
    return { plan: { kind: 'shared', source: this.source.plan, columns }, tags };
  }

  private crossWith(plan: LogicalPlan): Tagged {
    const { plan: domain, tags } = this.read();
    return { plan: joinOf('inner', plan, domain), tags };
  }

  /** Makes the node's own expressions read the tags in place of the outer columns. */
  private bind(node: LogicalPlan, tags: readonly Column[]): Tagged {
    const replacements = new Map(this.columns.map(({ id }, at) => [id, tags[at]]));
    return { plan: mapExpressions(node, (expr) => substitute(expr, replacements)), tags };
  }

  private pushIntoJoin(join: Join): Tagged {
    if (join.type === 'inner' && !this.isReadBy(join.left)) {
      const { plan: right, tags } = this.pushInto(join.right);
      return this.bind({ ...join, right }, tags);
    }
    const { plan: left, tags } = this.pushInto(join.left);
    if (join.type !== 'full' && !this.isReadBy(join.right)) return this.bind({ ...join, left }, tags);

    const right = this.pushInto(join.right);
    const conditions = [...join.conditions, ...this.matching(tags, right.tags)];
    const joined = this.bind({ ...join, left, right: right.plan, conditions }, tags);
    if (join.type !== 'full') return joined;
    const eitherTags = this.newTags();
    const merged = eitherTags.map((column, at) => ({ column, expr: coalesce(tags[at], right.tags[at]) }));
    return { plan: extend(joined.plan, merged), tags: eitherTags };
  }

  private pushIntoAggregate(aggregate: Aggregate): Tagged {
    const { plan: input, tags } = this.pushInto(aggregate.input);
    if (aggregate.keys.length > 0 || aggregate.perOuterRow) {
      const keys = this.keysOf(tags);
      const held = tags
        .slice(keys.length)
        .map((tag) => aggregateCall(freshColumn(tag, this.context), 'any_value', [tag]));
      const calls = [...aggregate.calls, ...held];
      const { plan } = this.bind({ ...aggregate, input, keys: [...keys, ...aggregate.keys], calls }, tags);
      return { plan, tags: [...keys, ...held.map(({ column }) => column)] };
    }
    // An aggregate without keys owes a row to each value of the domain, even one that has no input.
    const calls = aggregate.calls.map((call) => ({ ...call, column: freshColumn(call.column, this.context) }));
    const groups = this.bind({ kind: 'aggregate', input, keys: this.keysOf(tags), calls, perOuterRow: true }, tags);
    const all = this.read();
    const results = calls.map((call, at) => ({
      column: aggregate.calls[at].column,
      expr: lookedUp(call),
    }));
    const lookup = joinOf('lookup', all.plan, groups.plan, this.matching(all.tags, tags));
    const assignments = [...all.tags.map(passThrough), ...results];
    return { plan: { kind: 'project', input: lookup, assignments }, tags: all.tags };
  }

  private pushIntoBranch(branch: Branch): Branch {
    const { plan, tags } = this.pushInto(branch.plan);
    return { plan, columns: [...branch.columns, ...tags] };
  }

  private pushIntoRecursion(recursion: Recursion): Tagged {
    const tags = this.newTags();
    const anchor = this.pushIntoBranch(recursion.anchor);
    this.taggedRecursions.add(recursion.id);
    const step = this.pushIntoBranch(recursion.step);
    this.taggedRecursions.delete(recursion.id);
    return { plan: { ...recursion, columns: [...recursion.columns, ...tags], anchor, step }, tags };
  }

  private pushIntoShared(shared: Shared): Tagged {
    const source = this.taggedSource(shared.source);
    const tags = this.newTags();
    const columns = [
      ...shared.columns.map(({ column, from }) => ({ column, from: columnIn(source, from) })),
      ...tags.map((column, at) => ({ column, from: source.tags[at] })),
    ];
    return { plan: { kind: 'shared', source: source.plan, columns }, tags };
  }

  private taggedSource(source: LogicalPlan): Tagged & Reading {
    let tagged = this.taggedSources.get(source);
    if (!tagged) {
      // Another domain may tag the same source, so each works on its own copy.
      const copy = copyPlan(source, this.context);
      tagged = { ...this.pushInto(copy.plan), columns: copy.columns };
      this.taggedSources.set(source, tagged);
    }
    return tagged;
  }
}
