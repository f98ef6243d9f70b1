import { describe, expect, test } from 'vitest';
import { INTEGER } from '../../core/types/sql-type.ts';
import { PlanContext } from '../../planner/context.ts';
import { Estimator } from '../../planner/estimate/estimator.ts';
import { searchExhaustively } from '../../planner/join-order/dphyp.ts';
import { searchGreedily } from '../../planner/join-order/greedy.ts';
import { orderJoins } from '../../planner/join-order/order-joins.ts';
import { collectBlock, extractRelations } from '../../planner/join-order/relations.ts';
import { type JoinTree, SearchSpace } from '../../planner/join-order/search-space.ts';
import { type Column, columnsIn, compare, type Expr } from '../../planner/logical/expr.ts';
import { splitConditions } from '../../planner/logical/join-keys.ts';
import type { Join, LogicalPlan, Scan } from '../../planner/logical/plan.ts';
import { expressionsOf, inputsOf, outputIdsOf } from '../../planner/logical/traverse.ts';
import { ScannedTable } from '../../planner/scanned-table.ts';
import { Random } from './random.ts';

const context = new PlanContext(
  { scalars: new Map(), aggregates: new Map(), windows: new Map() },
  { fold: () => [], trySample: () => undefined },
);

function randomScan(random: Random, name: string, columnCount: number): Scan {
  const rowCount = Math.ceil(10 ** (1 + 5 * random.fraction()));
  const columns = Array.from({ length: columnCount }, (_, index) => ({
    name: `${name}.c${index}`,
    type: INTEGER,
    notNull: true,
    nullCount: 0,
    unique: false,
    sorted: false,
    distinct: Math.ceil(rowCount ** Math.sqrt(random.fraction())),
    averageBytes: 4,
    longestBytes: 0,
  }));
  return {
    kind: 'scan',
    table: new ScannedTable({ name, rowCount, columns }),
    columns: columns.map((facts, index) => ({ column: context.newColumn(facts.name, INTEGER), index })),
  };
}

function either(a: Column, b: Column): Expr {
  return { kind: 'coalesce', type: INTEGER, args: [a, b] };
}

/** Joins with plain, implied, non-equality and three-relation conditions, semi and anti joins, and missing links. */
function randomJoins(random: Random, size: number): LogicalPlan {
  const scans = Array.from({ length: size }, (_, index) => randomScan(random, `t${index}`, size));
  const column = (table: number, index: number): Column => scans[table].columns[index].column;
  const density = 0.15 + 0.7 * random.fraction();
  const sharesKey = scans.map(() => random.fraction() < 0.3);
  const visible = [0];
  let plan: LogicalPlan = scans[0];
  for (let next = 1; next < size; next++) {
    const conditions: Expr[] = [];
    const sharer = visible.findLast((other) => sharesKey[other]);
    if (sharesKey[next] && sharer !== undefined)
      conditions.push(compare('=', column(sharer, sharer), column(next, next)));
    for (const other of visible) {
      if ((sharesKey[other] && sharesKey[next]) || random.fraction() > density) continue;
      const form = random.below(10);
      const operand =
        form === 0 ? either(column(other, next), column(random.pick(visible), next)) : column(other, next);
      conditions.push(compare(form === 1 ? '<' : '=', operand, column(next, other)));
    }
    const type = random.fraction() < 0.8 ? 'inner' : random.pick(['semi', 'anti'] as const);
    if (type === 'inner') visible.push(next);
    plan = { kind: 'join', type, left: plan, right: scans[next], conditions };
  }
  return plan;
}

function spaceOf(plan: LogicalPlan): SearchSpace {
  const written = collectBlock(plan);
  if (!written) throw new Error('The plan has no joins.');
  return new SearchSpace(extractRelations(written), new Estimator(context), new Set());
}

/** Every tree that the graph allows over some leaves, with nothing pruned or remembered. */
function allTrees(space: SearchSpace, leaves: readonly JoinTree[]): JoinTree[] {
  if (leaves.length === 1) return [...leaves];
  const trees: JoinTree[] = [];
  for (let split = 1; split < 2 ** (leaves.length - 1); split++) {
    const [lefts, rights] = [0, 1].map((side) =>
      allTrees(
        space,
        leaves.filter((_, at) => ((split >> at) & 1) === side),
      ),
    );
    for (const left of lefts) for (const right of rights) trees.push(...[space.join(left, right) ?? []].flat());
  }
  return trees;
}

function nodesOf(plan: LogicalPlan): LogicalPlan[] {
  return [plan, ...inputsOf(plan).flatMap(nodesOf)];
}

function joinsIn(plan: LogicalPlan): Join[] {
  return nodesOf(plan).filter((node) => node.kind === 'join');
}

function expectWellFormed(ordered: LogicalPlan, written: LogicalPlan): void {
  expect(outputIdsOf(ordered)).toEqual(outputIdsOf(written));
  const typesOf = (plan: LogicalPlan) => joinsIn(plan).map(({ type }) => type);
  expect(typesOf(ordered).sort()).toEqual(typesOf(written).sort());
  for (const node of nodesOf(ordered)) {
    const read = [...columnsIn(expressionsOf(node)).keys()];
    expect(read.filter((id) => !inputsOf(node).some((input) => outputIdsOf(input).has(id)))).toEqual([]);
  }
}

describe('the search', () => {
  test('finds the same cost as brute force on random graphs of up to seven relations', () => {
    for (let seed = 0; seed < 120; seed++) {
      const space = spaceOf(randomJoins(new Random(seed), 2 + (seed % 6)));
      const cheapest = allTrees(space, space.leaves).reduce((least, { cost }) => Math.min(least, cost), Infinity);
      expect((searchExhaustively(space, Infinity)?.cost ?? 0) / cheapest, `seed ${seed}`).toBeCloseTo(1, 9);
    }
  });

  test('gives up past its budget', () => {
    expect(searchExhaustively(spaceOf(randomJoins(new Random(1), 12)), 20)).toBeUndefined();
  });

  test('falls back on a tree that is usually close to the best', () => {
    const ratios = Array.from({ length: 60 }, (_, seed) => {
      const space = spaceOf(randomJoins(new Random(seed), 9));
      return searchGreedily(space).cost / (searchExhaustively(space, Infinity)?.cost ?? Number.NaN);
    }).sort((a, b) => a - b);
    expect(ratios[0]).toBeGreaterThan(1 - 1e-9);
    expect(ratios[30]).toBeLessThan(1.2);
  });

  test('keeps every join, and places every condition where its columns are', () => {
    for (let seed = 0; seed < 40; seed++) {
      const written = randomJoins(new Random(seed), 2 + (seed % 40));
      expectWellFormed(orderJoins(written, new Estimator(context), context), written);
    }
  });

  test.each([
    ['chain', (next: number) => [next - 1]],
    ['star', () => [0]],
    ['clique', (next: number) => Array.from({ length: next }, (_, other) => other)],
  ])('orders a %s of 70 tables with a key for every join', (_, partnersOf) => {
    const random = new Random(7);
    const scans = Array.from({ length: 70 }, (_, index) => randomScan(random, `t${index}`, 70));
    const written = scans.slice(1).reduce((left: LogicalPlan, right, at): LogicalPlan => {
      const equalTo = (other: number) => compare('=', scans[other].columns[at + 1].column, right.columns[other].column);
      return { kind: 'join', type: 'inner', left, right, conditions: partnersOf(at + 1).map(equalTo) };
    }, scans[0]);
    const estimator = new Estimator(context);
    const ordered = orderJoins(written, estimator, context);
    expectWellFormed(ordered, written);
    expect(joinsIn(ordered).filter((join) => splitConditions(join).keys.length === 0)).toEqual([]);
    expect(estimator.rows(ordered)).toBeLessThan(Infinity);
  });
});
