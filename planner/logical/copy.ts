/** A column is defined once, so a plan that is needed in two places is either copied or shared. */

import type { PlanContext } from '../context.ts';
import { freshColumn } from './construct.ts';
import { type Column, type ColumnId, type Expr, mapArgs } from './expr.ts';
import { mapExpressions, renameOwnColumns } from './map-expressions.ts';
import type { LogicalPlan } from './plan.ts';
import { hasVolatileCall, outerColumnsOf } from './properties.ts';
import { mapInputs, outputsOf } from './traverse.ts';

/** Another plan with the same rows, and the column that stands for each of the original's. */
export interface Reading {
  readonly plan: LogicalPlan;
  readonly columns: ReadonlyMap<ColumnId, Column>;
}

export function columnIn({ columns }: Reading, original: Column): Column {
  return columns.get(original.id) ?? original;
}

/** Copies a plan that has no subqueries. Its outer columns stay, except for those that `replaced` maps. */
export function copyPlan(root: LogicalPlan, context: PlanContext, replaced?: ReadonlyMap<ColumnId, Column>): Reading {
  const columns = new Map([...outerColumnsOf(root), ...(replaced ?? [])]);
  const sources = new Map<LogicalPlan, LogicalPlan>();
  const rename = (column: Column): Column => {
    const renamed = columns.get(column.id) ?? freshColumn(column, context);
    columns.set(column.id, renamed);
    return renamed;
  };
  const renameIn = (expr: Expr): Expr => (expr.kind === 'column' ? rename(expr) : mapArgs(expr, renameIn));
  const copy = (plan: LogicalPlan): LogicalPlan => {
    const node = renameOwnColumns(mapExpressions(mapInputs(plan, copy), renameIn), rename);
    if (node.kind !== 'shared') return node;
    if ([...outerColumnsOf(node.source).values()].every((column) => rename(column).id === column.id)) return node;
    const source = sources.get(node.source) ?? copy(node.source);
    sources.set(node.source, source);
    return { ...node, source, columns: node.columns.map(({ column, from }) => ({ column, from: rename(from) })) };
  };
  return { plan: copy(root), columns };
}

export interface Rereadable {
  /** Takes the plan's place, and has its columns. */
  readonly original: LogicalPlan;
  readAgain(): Reading;
}

/** Prepares a plan to be read several times. It is computed once, unless that would cost more than reading it anew. */
export function rereadable(plan: LogicalPlan, context: PlanContext): Rereadable {
  const original = isPlainRead(plan) && !hasVolatileCall(plan) ? plan : shareRows(plan, context);
  return { original, readAgain: () => copyPlan(original, context) };
}

function shareRows(plan: LogicalPlan, context: PlanContext): LogicalPlan {
  const source = copyPlan(plan, context);
  const columns = outputsOf(plan).map((column) => ({ column, from: columnIn(source, column) }));
  return { kind: 'shared', source: source.plan, columns };
}

function isPlainRead(plan: LogicalPlan): boolean {
  if (plan.kind === 'filter' || plan.kind === 'project') return isPlainRead(plan.input);
  return plan.kind === 'scan' || plan.kind === 'values' || plan.kind === 'shared' || plan.kind === 'workingTable';
}
