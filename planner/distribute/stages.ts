// Cuts a placed plan at its exchanges.

import { unknownColumn } from '../../core/columns.ts';
import type { ExchangeKind } from '../../core/explanation.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { asColumn, distinctColumns, extend } from '../logical/construct.ts';
import type { Column } from '../logical/expr.ts';
import { TRUE } from '../logical/expr.ts';
import type { Assignment, LogicalPlan, Query, Scan, Shared } from '../logical/plan.ts';
import { derived, inputsOf, mapInputs, outputsOf } from '../logical/traverse.ts';
import { inlineShared } from '../rewrite/inline-shared.ts';
import { ScannedTable } from '../scanned-table.ts';
import type { Exchange } from './exchange.ts';
import { isExchange, runsOnAllNodes } from './exchange.ts';

/** The work between exchanges: an ordinary query, which scans the rows of earlier stages as given tables. */
export interface ClusterStage {
  readonly query: Query;
  readonly runsOnAllNodes: boolean;
  /** The last stage has none, and gives the result. */
  readonly exchange?: ExchangeKind;
  /** How many of its outputs are sent. The rest are only there to be hashed. */
  readonly sentCount: number;
  /** Of a shuffle: the places of its keys among the outputs. */
  readonly keyPlaces: readonly number[];
  /** The earlier stages that it reads, by their places, and the table that each is to it. */
  readonly inputs: readonly { readonly stage: number; readonly table: ScannedTable }[];
}

type Input = ClusterStage['inputs'][number];

/** Each comes after those that it reads. */
export function cutIntoStages(query: Query, context: PlanContext, estimator: Estimator): ClusterStage[] {
  const stages: ClusterStage[] = [];
  const isInlined = inlinedKeeps(query.plan);
  const made = new Map<Exchange, Input>();

  const addStage = (
    { plan, outputs }: Query,
    sink: Pick<ClusterStage, 'exchange' | 'sentCount' | 'keyPlaces'>,
  ): number => {
    const inputs = new Set<Input>();
    const sources = new Map<LogicalPlan, LogicalPlan>();
    const scanOf = (exchange: Exchange, columns: Shared['columns']): Scan => {
      const input = made.get(exchange) ?? send(exchange);
      inputs.add(input);
      const placeOf = ({ id }: Column): number => outputsOf(exchange).findIndex((sent) => sent.id === id);
      const scanned = columns.map(({ column, from }) => ({ column, index: placeOf(from) }));
      return { kind: 'scan', table: input.table, columns: scanned };
    };
    const cut = (node: LogicalPlan): LogicalPlan => {
      if (isExchange(node)) {
        if (isInlined(node)) return cut(node.input);
        return scanOf(
          node,
          outputsOf(node).map((column) => ({ column, from: column })),
        );
      }
      if (node.kind !== 'shared') return mapInputs(node, cut);
      if (isExchange(node.source) && !isInlined(node.source)) return scanOf(node.source, node.columns);
      const source = sources.get(node.source) ?? cut(node.source);
      sources.set(node.source, source);
      return { ...node, source };
    };
    const own = inlineShared(cut(plan), context);
    return (
      stages.push({
        query: { plan: own, outputs, isOptimized: true },
        runsOnAllNodes: runsOnAllNodes(plan),
        ...sink,
        inputs: [...inputs],
      }) - 1
    );
  };

  const send = (exchange: Exchange): Input => {
    const added: Assignment[] = [];
    // A table has at least one column, even if only its rows are counted.
    const sent = exchange.assignments.length > 0 ? outputsOf(exchange) : [asColumn(TRUE, added, context)];
    const keys = exchange.keys.map((key) => asColumn(key, added, context));
    const columns = distinctColumns([...sent, ...keys]);
    const stage = addStage(
      { plan: extend(exchange.input, added), outputs: columns.map((column) => ({ name: column.name, column })) },
      {
        exchange: exchange.exchange,
        sentCount: sent.length,
        keyPlaces: keys.map((key) => columns.findIndex(({ id }) => id === key.id)),
      },
    );
    const rowCount = Math.max(2, Math.round(estimator.rows(exchange)));
    const facts = sent.map(({ name, type }) => unknownColumn(name, type, rowCount));
    const input = {
      stage,
      table: new ScannedTable({ name: `stage ${stage}`, isGiven: true, rowCount, columns: facts }),
    };
    made.set(exchange, input);
    return input;
  };

  addStage(query, { sentCount: query.outputs.length, keyPlaces: [] });
  return stages;
}

/** Rows need not be kept between stages if one stage has all their readers. */
function inlinedKeeps(root: LogicalPlan): (exchange: Exchange) => boolean {
  /** For each exchange, the nearest exchanges above it, or the root. */
  const readers = new Map<LogicalPlan, Set<LogicalPlan>>([[root, new Set()]]);
  for (const top of readers.keys()) {
    const nodes = new Set(top === root ? [root] : inputsOf(top));
    for (const node of nodes) {
      if (isExchange(node)) readers.set(node, (readers.get(node) ?? new Set<LogicalPlan>()).add(top));
      else for (const input of node.kind === 'shared' ? [node.source] : inputsOf(node)) nodes.add(input);
    }
  }
  const stageOf: (top: LogicalPlan) => LogicalPlan = derived((top): LogicalPlan => {
    if (!isExchange(top) || top.exchange !== 'keep') return top;
    const [only, ...others] = new Set([...(readers.get(top) ?? [])].map(stageOf));
    return others.length === 0 ? only : top;
  });
  return (exchange) => stageOf(exchange) !== exchange;
}
