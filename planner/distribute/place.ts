import type { Value } from '../../core/types/value.ts';
import type { PlanContext } from '../context.ts';
import { freshColumn } from '../logical/construct.ts';
import type { ColumnId } from '../logical/expr.ts';
import type { LogicalPlan, Project, Scan, Shared, UnionAll } from '../logical/plan.ts';
import { outerRecursionsOf } from '../logical/properties.ts';
import { givesSameRows } from '../logical/repeatable.ts';
import { inputsOf, mapInputs, outputIdsOf, outputsOf } from '../logical/traverse.ts';
import type { ScannedTable } from '../scanned-table.ts';
import { ANYWHERE, hashedOn, isSpread, keysAmong, REPLICATED, renamed, SINGLE } from './distribution.ts';
import type { Needed } from './exchange.ts';
import { exchangeOf, neededBelow } from './exchange.ts';
import { placeAggregate } from './place-aggregate.ts';
import { placeJoin } from './place-join.ts';
import type { Placed, Placing } from './placing.ts';
import { gathered, regrouped } from './placing.ts';

/** Operators with one input that treat each row by itself, and so run wherever it is. */
const ROW_WISE: ReadonlySet<LogicalPlan['kind']> = new Set(['filter', 'project', 'series']);

/**
 * Gives each node of an optimized plan a distribution, and puts an exchange wherever an operator needs another than
 * its input has. An operator that no rule knows gets all its rows on one node, which is always right.
 */
export class Placer {
  private readonly sources = new Map<LogicalPlan, Placed>();

  /** `sharedIds` are the columns that the readers of shared sources take. */
  constructor(
    private readonly placing: Placing,
    private readonly sharedIds: Needed,
    private readonly listRows: (table: ScannedTable) => readonly (readonly Value[])[],
  ) {}

  /** No more than the first `enough` rows will be read. */
  place(whole: LogicalPlan, needed: Needed, enough = Number.POSITIVE_INFINITY): Placed {
    const { placing } = this;
    const rows = placing.estimator.rows(whole);
    if (whole.kind === 'scan') return { ...this.scan(whole), rows };
    if (whole.kind === 'shared') return { ...this.reading(whole), rows };
    const plan = whole.kind === 'project' ? withOnly(whole, needed) : whole;
    const below = neededBelow(plan, needed);
    const enoughBelow = plan.kind === 'limit' ? plan.offset + plan.count : plan.kind === 'project' ? enough : undefined;
    const inputs = inputsOf(plan).map((input) => this.place(input, below, enoughBelow));
    const onOneNode = (placed: readonly Placed[]): Placed => ({
      plan: withInputs(
        plan,
        placed.map((input) => gathered(input, below)),
      ),
      distribution: SINGLE,
      rows,
    });

    // The rounds of a recursion are not cut by an exchange.
    if (plan.kind === 'recursion' || outerRecursionsOf(plan).length > 0) return onOneNode(inputs);
    if (inputs.every(({ distribution }) => distribution.kind === 'replicated') && givesSameRows(whole)) {
      return { plan: withInputs(plan, inputs), distribution: REPLICATED, rows };
    }
    if (!inputs.some(({ distribution }) => isSpread(distribution))) return onOneNode(inputs);

    const [input] = inputs;
    switch (plan.kind) {
      case 'join':
        return { ...placeJoin(placing, plan, input, inputs[1], below), rows };
      case 'aggregate':
        return placeAggregate(placing, plan, input, below, rows);
      case 'window': {
        const isTogether = keysAmong(input.distribution, plan.partitionBy);
        return above(plan, isTogether ? input : regrouped(placing, input, below, plan.partitionBy), rows);
      }
      case 'sort':
        return onOneNode([firstRows(input, { ...plan, input: input.plan }, enough)]);
      case 'limit':
        return onOneNode([firstRows(input, input.plan, plan.offset + plan.count)]);
      case 'unionAll':
        return { plan: spreadUnion(plan, inputs, placing.context), distribution: ANYWHERE, rows };
      default:
        return ROW_WISE.has(plan.kind) ? above(plan, input, rows) : onOneNode(inputs);
    }
  }

  private scan(scan: Scan): Omit<Placed, 'rows'> {
    const { table, columns } = scan;
    const { sharding } = table.estimates;
    this.placing.noteWidths(scan);
    if (!sharding) {
      const rows = this.listRows(table).map((row) => columns.map(({ index }) => row[index]));
      return { plan: { kind: 'values', columns: outputsOf(scan), rows }, distribution: REPLICATED };
    }
    const { isReplicated, partitionBy } = sharding;
    const keys = partitionBy?.map((place) => columns.flatMap(({ column, index }) => (index === place ? column : [])));
    return { plan: scan, distribution: isReplicated ? REPLICATED : keys ? hashedOn(keys) : ANYWHERE };
  }

  /** Its readers may end up in different stages. Each of those can compute replicated rows for itself. */
  private source(plan: LogicalPlan): Placed {
    const { placing, sharedIds } = this;
    const placed = this.place(plan, sharedIds);
    if (placed.distribution.kind === 'replicated' || outerRecursionsOf(plan).length > 0) return placed;
    if (isSpread(placed.distribution) && placing.gathers(placed, sharedIds)) return gathered(placed, sharedIds);
    return { ...placed, plan: exchangeOf('keep', placed.plan, sharedIds) };
  }

  private reading(shared: Shared): Omit<Placed, 'rows'> {
    let source = this.sources.get(shared.source);
    if (!source) {
      source = this.source(shared.source);
      this.sources.set(shared.source, source);
    }
    const namesOf = (id: ColumnId): ColumnId[] =>
      shared.columns.flatMap(({ column, from }) => (from.id === id ? column.id : []));
    return { plan: { ...shared, source: source.plan }, distribution: renamed(source.distribution, namesOf) };
  }
}

function withOnly(project: Project, needed: Needed): Project {
  return { ...project, assignments: project.assignments.filter(({ column }) => needed.has(column.id)) };
}

function withInputs(plan: LogicalPlan, inputs: readonly Placed[]): LogicalPlan {
  let next = 0;
  return mapInputs(plan, () => inputs[next++].plan);
}

/** An operator that leaves its input's rows where they are. */
function above(plan: LogicalPlan, input: Placed, rows: number): Placed {
  const namesOf = (id: ColumnId): ColumnId[] =>
    plan.kind === 'project'
      ? plan.assignments.flatMap(({ column, expr }) => (expr.kind === 'column' && expr.id === id ? column.id : []))
      : [id];
  return { plan: withInputs(plan, [input]), distribution: renamed(input.distribution, namesOf), rows };
}

/** Each node's first rows of `ordered`, among which are the first of all. */
function firstRows(input: Placed, ordered: LogicalPlan, count: number): Placed {
  if (count === Number.POSITIVE_INFINITY) return input;
  return { ...input, plan: { kind: 'limit', input: ordered, offset: 0, count } };
}

/** The branches that are not spread are gathered, in one stage, so that only the first node gives their rows. */
function spreadUnion(union: UnionAll, inputs: readonly Placed[], context: PlanContext): UnionAll {
  const branches = union.branches.map(({ columns }, place) => ({ plan: inputs[place].plan, columns }));
  const spread = branches.filter((_, place) => isSpread(inputs[place].distribution));
  const others = branches.filter((branch) => !spread.includes(branch));
  if (others.length === 0) return { ...union, branches };
  const columns = union.columns.map((column) => freshColumn(column, context));
  const rest: UnionAll = { kind: 'unionAll', columns, branches: others };
  return { ...union, branches: [...spread, { plan: exchangeOf('gather', rest, outputIdsOf(rest)), columns }] };
}
