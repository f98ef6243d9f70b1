import { required } from '../../core/errors.ts';
import type { Placement } from '../../core/explanation.ts';
import { distinct } from '../bind/build-plan.ts';
import { equalityKey } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { smallSideOf } from '../join-order/sides.ts';
import { isPassThrough } from '../logical/construct.ts';
import { type Column, type ColumnId, columnsIn, compare, type Expr, isConstant, isVolatile } from '../logical/expr.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type * as logical from '../logical/plan.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { isUniqueOn } from '../logical/properties.ts';
import { expressionsOf, inputsOf, outputIdsOf, outputsOf } from '../logical/traverse.ts';
import { SIZE_THRESHOLDS } from './fast-paths.ts';
import { rangeIn } from './join-range.ts';
import type { HashJoinType, JoinRange, Materialize, Operator, Result, Scan, Slice } from './operators.ts';
import { sharesFor } from './shares.ts';
import { wantedRanks } from './wanted-ranks.ts';

export type JoinMode = 'auto' | 'distributed' | 'centralized';

export interface PhysicalOptions {
  readonly joinMode: JoinMode;
  /** Above 1, the largest hash maps, aggregations and windows run in this many passes. */
  readonly shares: number;
}

/** Below this many rows, handing a pipeline to the PPs costs more than running it. */
export const DISPATCH_ROWS = 20_000;

/** So few rows are tried in turn about as quickly as they are searched. */
const MIN_RANGE_ROWS = 8;

/** What the operators above ask of a node. */
interface Demand {
  readonly columns: ReadonlyMap<ColumnId, Column>;
  /** The most rows that any operator further along the pipeline gives. */
  readonly pipelineRows: number;
  /** No more rows than this will be read. */
  readonly enough?: number;
}

const EVERYTHING: Slice = { offset: 0, count: Number.POSITIVE_INFINITY };

const WITH_SIDES_SWAPPED: Readonly<Record<Exclude<logical.JoinType, 'lookup'>, HashJoinType>> = {
  inner: 'inner',
  left: 'right',
  right: 'left',
  full: 'full',
  semi: 'rightSemi',
  anti: 'rightAnti',
  mark: 'rightMark',
};

/** Chooses an operator for each node of an optimized plan. */
export function lower(
  query: logical.Query,
  context: PlanContext,
  estimator: Estimator,
  options: PhysicalOptions,
): Result {
  const sharesOf = sharesFor(query.plan, estimator, options.shares);
  return new Lowering(context, estimator, options.joinMode, sharesOf, sharedIdsIn(query.plan)).result(query);
}

/** The columns of shared sources that some reader takes. */
export function sharedIdsIn(root: logical.LogicalPlan): Set<ColumnId> {
  const ids = new Set<ColumnId>();
  const trees = new Set([root]);
  const visit = (plan: logical.LogicalPlan): void => {
    inputsOf(plan).forEach(visit);
    if (plan.kind !== 'shared') return;
    trees.add(plan.source);
    for (const { from } of plan.columns) ids.add(from.id);
  };
  trees.forEach(visit);
  return ids;
}

class Lowering {
  private operatorCount = 0;
  private readonly sharedSources = new Map<logical.LogicalPlan, Materialize>();
  private readonly recursionIds = new Map<number, number>();

  constructor(
    private readonly context: PlanContext,
    private readonly estimator: Estimator,
    private readonly joinMode: JoinMode,
    private readonly sharesOf: (hashed: logical.LogicalPlan) => number,
    private readonly sharedIds: ReadonlySet<ColumnId>,
  ) {}

  result({ plan, outputs }: logical.Query): Result {
    const columns = outputs.map(({ column }) => column);
    const input = this.pipeline(plan, columns);
    return { kind: 'result', ...this.above(input), columns, needsOrder: orderOf(plan) };
  }

  /** Lowers a plan whose rows end in a breaker. */
  private pipeline(plan: logical.LogicalPlan, reads: readonly Expr[], enough?: number): Operator {
    return this.lower(plan, { columns: columnsIn(reads), pipelineRows: 0, enough });
  }

  private lower(plan: logical.LogicalPlan, demand: Demand): Operator {
    const rows = this.estimator.rows(plan);
    const pipelineRows = Math.max(rows, demand.pipelineRows);
    const node = { id: this.operatorCount++, rows, runsOn: this.placementFor(pipelineRows) };
    const wanted = (input: logical.LogicalPlan): Column[] =>
      outputsOf(input).filter(({ id }) => demand.columns.has(id));
    const streamed = (input: logical.LogicalPlan): { input: Operator; runsOn: Placement } => {
      const columns = columnsIn(expressionsOf(plan), new Map(demand.columns));
      const lowered = this.lower(input, {
        columns,
        pipelineRows,
        enough: plan.kind === 'project' ? demand.enough : undefined,
      });
      return { input: lowered, runsOn: lowered.runsOn };
    };
    switch (plan.kind) {
      case 'scan':
        return { kind: 'scan', ...node, table: plan.table, columns: plan.columns };
      case 'values':
        return { kind: 'values', ...node, columns: plan.columns, tuples: plan.rows };
      case 'shared': {
        const assignments = plan.columns.map(({ column, from }) => ({ column, expr: from }));
        return { kind: 'project', ...this.above(this.sharedSource(plan.source)), assignments };
      }
      case 'filter': {
        const { predicates } = plan;
        const { input, runsOn } = streamed(plan.input);
        const filter: Operator = { kind: 'filter', ...node, input, runsOn, predicates };
        if (plan.input.kind !== 'window' || input.kind !== 'window' || input.shares > 1) return filter;
        return {
          ...filter,
          input: { ...input, wanted: wantedRanks(predicates, plan.input, this.estimator, this.context) },
        };
      }
      case 'project': {
        const assignments = plan.assignments.filter((assignment) => !isPassThrough(assignment));
        const source = streamed(plan.input);
        if (assignments.length === 0) return source.input;
        const project: Operator = { kind: 'project', ...node, ...source, assignments };
        // A projection may be computed in several stages, and a volatile one would differ between them.
        return assignments.some(({ expr }) => isVolatile(expr)) ? this.materialize(project, wanted(plan)) : project;
      }
      case 'series': {
        const { count, column } = plan;
        const counted = [...columnsIn([count]).values()];
        if (counted.every(({ id, type }) => type.kind !== 'array' || isAtHand(id, plan.input)))
          return { kind: 'series', ...node, ...streamed(plan.input), count, column };
        // A projection is computed where it is read, so an array would be made again for each of its items.
        const kept = [...columnsIn([...wanted(plan.input), ...counted]).values()];
        const input = { ...this.materialize(this.pipeline(plan.input, kept), kept), runsOn: node.runsOn };
        return { kind: 'series', ...node, input, count, column };
      }
      case 'join':
        return this.join(plan, node.id, { columns: demand.columns, pipelineRows });
      case 'aggregate': {
        const { keys, calls, leading } = plan;
        const counted = this.context.disabled.has('row-count') ? undefined : rowCountIn(plan);
        if (counted) return { kind: 'scan', ...node, columns: [], ...counted };
        const shares = keys.length > 0 ? this.sharesOf(plan) : 1;
        const input = this.share(this.pipeline(plan.input, expressionsOf(plan)), node.id, keys, shares);
        return {
          kind: 'aggregate',
          ...node,
          input,
          keys,
          calls,
          leading,
          perOuterRow: plan.perOuterRow === true,
          shares,
        };
      }
      case 'sort':
        return { ...node, ...this.sort(plan, wanted(plan), EVERYTHING) };
      case 'limit': {
        const slice = { offset: plan.offset, count: plan.count };
        if (plan.input.kind === 'sort') return { ...node, ...this.sort(plan.input, wanted(plan), slice) };
        if (plan.input.kind === 'project' && orderOf(plan).length > 0) {
          return this.lower({ ...plan.input, input: { ...plan, input: plan.input.input } }, demand);
        }
        const columns = wanted(plan);
        const input = this.pipeline(plan.input, columns, plan.offset + plan.count);
        return { kind: 'limit', ...node, input, columns, slice, needsOrder: orderOf(plan.input) };
      }
      case 'window': {
        const { partitionBy, orderBy, calls } = plan;
        const columns = [...columnsIn([...wanted(plan.input), ...expressionsOf(plan)]).values()];
        const shares = partitionBy.length > 0 ? this.sharesOf(plan) : 1;
        const input = this.share(this.pipeline(plan.input, columns), node.id, partitionBy, shares);
        return { kind: 'window', ...node, input, columns, partitionBy, orderBy, calls, shares };
      }
      case 'unionAll': {
        const inputs = plan.branches.map((branch) => this.branch(branch, plan.columns, pipelineRows));
        return { kind: 'union', ...node, inputs };
      }
      case 'recursion': {
        this.recursionIds.set(plan.id, node.id);
        const { anchor, step } = plan.distinct ? this.withoutRepeats(plan) : plan;
        return {
          kind: 'recursion',
          ...node,
          columns: plan.columns,
          enough: demand.enough ?? Number.POSITIVE_INFINITY,
          input: this.branch(anchor, plan.columns, 0),
          step: this.materialize(this.branch(step, plan.columns, 0), plan.columns),
        };
      }
      case 'workingTable': {
        const reads = plan.recursionId < 0 ? 'all rounds' : 'last round';
        const recursionId = this.recursionIds.get(plan.recursionId < 0 ? ~plan.recursionId : plan.recursionId);
        const { columns } = plan;
        return { kind: 'workingTable', ...node, columns, reads, recursionId: required(recursionId, 'a recursion') };
      }
    }
  }

  private join(plan: logical.Join, id: number, demand: Demand): Operator {
    const swapped = plan.type !== 'lookup' && smallSideOf(plan, this.estimator) === 'left';
    const [largePlan, smallPlan] = swapped ? [plan.right, plan.left] : [plan.left, plan.right];
    const type = plan.type === 'lookup' ? 'left' : swapped ? WITH_SIDES_SWAPPED[plan.type] : plan.type;
    const { keys: equalities, residual } = splitConditions(plan);
    const keys = equalities.map(({ left, right, nullSafe }) =>
      swapped ? { large: right, small: left, nullSafe } : { large: left, small: right, nullSafe },
    );
    const largeKeys = keys.map((key) => key.large);
    const smallKeys = keys.map((key) => key.small);
    const read = columnsIn(residual, new Map(demand.columns));
    const largeColumns = outputsOf(largePlan).filter((column) => read.has(column.id));
    const smallColumns = outputsOf(smallPlan).filter((column) => read.has(column.id));
    const uniqueIds = keys.flatMap((key) => (key.small.kind === 'column' && !key.nullSafe ? [key.small.id] : []));
    const shares = keys.length > 0 ? this.sharesOf(smallPlan) : 1;
    const large = this.lower(largePlan, {
      columns: columnsIn([...largeKeys, ...largeColumns]),
      // Without keys, every pair is tried however few of them match.
      pipelineRows: Math.max(
        demand.pipelineRows,
        keys.length === 0 ? this.estimator.rows(largePlan) * this.estimator.rows(smallPlan) : 0,
      ),
    });
    return {
      kind: 'hashJoin',
      id,
      rows: this.estimator.rows(plan),
      runsOn: large.runsOn,
      type,
      large: this.share(large, id, largeKeys, shares),
      small: this.share(this.pipeline(smallPlan, [...smallKeys, ...smallColumns]), id, smallKeys, shares),
      keys,
      residual,
      range: keys.length === 0 ? this.rangeOf(residual, smallPlan, largePlan) : undefined,
      largeColumns,
      smallColumns,
      mark: plan.mark,
      unique: plan.type === 'lookup' || isUniqueOn(smallPlan, new Set(uniqueIds)),
      shares,
    };
  }

  private rangeOf(
    residual: readonly Expr[],
    small: logical.LogicalPlan,
    large: logical.LogicalPlan,
  ): JoinRange | undefined {
    const { disabled } = this.context;
    const isWorthSorting = this.estimator.rows(small) >= MIN_RANGE_ROWS || disabled.has(SIZE_THRESHOLDS);
    if (!isWorthSorting || disabled.has('range-joins')) return undefined;
    return rangeIn(residual, outputIdsOf(small), outputIdsOf(large));
  }

  private sort({ input, keys }: logical.Sort, wanted: readonly Column[], slice: Slice) {
    const columns = [...columnsIn([...keys.map(({ column }) => column), ...wanted]).values()];
    return { kind: 'sort', input: this.pipeline(input, columns), keys, columns, slice } as const;
  }

  private branch(branch: logical.Branch, columns: readonly Column[], pipelineRows: number): Operator {
    const input = this.lower(branch.plan, { columns: columnsIn(branch.columns), pipelineRows });
    const assignments = columns.map((column, index) => ({ column, expr: branch.columns[index] }));
    return { kind: 'project', ...this.above(input), assignments };
  }

  /** UNION in a recursion: each round's distinct rows, less those of all rounds so far, which a negated id names. */
  private withoutRepeats({ id, anchor, step, columns }: logical.Recursion): Pick<logical.Recursion, 'anchor' | 'step'> {
    const { context } = this;
    const distinctRows = ({ plan, columns }: logical.Branch): logical.LogicalPlan =>
      distinct(context, plan, [...columnsIn(columns).values()]);
    const seen = columns.map(({ name, type }) => context.newColumn(name, type));
    const unseen: logical.Join = {
      kind: 'join',
      type: 'anti',
      left: distinctRows(step),
      right: { kind: 'workingTable', recursionId: ~id, columns: seen },
      conditions: seen.map((column, index) =>
        compare('is not distinct from', equalityKey(context, step.columns[index]), equalityKey(context, column)),
      ),
    };
    return { anchor: { ...anchor, plan: distinctRows(anchor) }, step: { ...step, plan: unseen } };
  }

  private sharedSource(source: logical.LogicalPlan): Materialize {
    let materialized = this.sharedSources.get(source);
    if (!materialized) {
      const columns = outputsOf(source).filter(({ id }) => this.sharedIds.has(id));
      materialized = this.materialize(this.pipeline(source, columns), columns);
      this.sharedSources.set(source, materialized);
    }
    return materialized;
  }

  private materialize(input: Operator, columns: readonly Column[]): Materialize {
    return { kind: 'materialize', ...this.above(input), runsOn: this.placementFor(input.rows), columns };
  }

  private share(input: Operator, of: number, keys: readonly Expr[], shares: number): Operator {
    return shares > 1 ? { kind: 'share', ...this.above(input), of, keys } : input;
  }

  /** The fields of an operator that gives its input's rows. */
  private above(input: Operator): { id: number; input: Operator; rows: number; runsOn: Placement } {
    return { id: this.operatorCount++, input, rows: input.rows, runsOn: input.runsOn };
  }

  private placementFor(rows: number): Placement {
    if (this.joinMode === 'auto') return rows < DISPATCH_ROWS ? 'UM' : 'PP';
    return this.joinMode === 'distributed' ? 'PP' : 'UM';
  }
}

/** The order that a logical plan promises. */
function orderOf(plan: logical.LogicalPlan): readonly logical.SortKey[] {
  if (plan.kind === 'sort') return plan.keys;
  return plan.kind === 'filter' || plan.kind === 'project' || plan.kind === 'limit' ? orderOf(plan.input) : [];
}

/** Whether reading the column computes nothing. */
function isAtHand(id: ColumnId, plan: LogicalPlan): boolean {
  if (plan.kind === 'scan' || plan.kind === 'values') return true;
  if (plan.kind === 'project') {
    const expr = plan.assignments.find(({ column }) => column.id === id)?.expr;
    return expr !== undefined && (isConstant(expr) || (expr.kind === 'column' && isAtHand(expr.id, plan.input)));
  }
  if (plan.kind !== 'filter' && plan.kind !== 'series' && plan.kind !== 'join') return false;
  return inputsOf(plan).some((input) => outputIdsOf(input).has(id) && isAtHand(id, input));
}

/** The table that an aggregate counts all the rows of, if that is all that it does. */
function rowCountIn({ input, keys, calls }: logical.Aggregate): Pick<Scan, 'table' | 'rowCount'> | undefined {
  const [call] = calls;
  const onlyCounts = calls.length === 1 && call.name === 'count' && call.args.length === 0 && !call.filter;
  return onlyCounts && keys.length === 0 && input.kind === 'scan'
    ? { table: input.table, rowCount: call.column }
    : undefined;
}
