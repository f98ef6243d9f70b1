import type { ScannedTable } from '../scanned-table.ts';
import type { Column } from './expr.ts';
import type { LogicalPlan, Query, Scan } from './plan.ts';

/** Some columns of a table, by their places in it. */
export interface PlainColumns {
  readonly table: ScannedTable;
  readonly places: readonly number[];
}

/** What a query selects, if that is all the rows of one table and it only picks and renames their columns. */
export function plainColumnsOf({ plan, outputs }: Query): PlainColumns | undefined {
  const scan = scanUnder(plan);
  const places = outputs.flatMap(({ column }) => placeOf(column, plan) ?? []);
  return scan && places.length === outputs.length ? { table: scan.table, places } : undefined;
}

function scanUnder(plan: LogicalPlan): Scan | undefined {
  if (plan.kind === 'project') return scanUnder(plan.input);
  return plan.kind === 'scan' ? plan : undefined;
}

function placeOf({ id }: Column, plan: LogicalPlan): number | undefined {
  if (plan.kind === 'scan') return plan.columns.find(({ column }) => column.id === id)?.index;
  if (plan.kind !== 'project') return undefined;
  const source = plan.assignments.find(({ column }) => column.id === id)?.expr;
  return source?.kind === 'column' ? placeOf(source, plan.input) : undefined;
}
