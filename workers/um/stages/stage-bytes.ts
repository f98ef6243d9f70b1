// A stage's plan as bytes. A logical plan is plain data but for its tables, which go by name. Structured cloning keeps
// its bigints and negative zeros, and the identity of its shared sources.

import { deserialize, serialize } from 'node:v8';
import { required } from '../../../core/errors.ts';
import type { Catalog } from '../../../planner/catalog.ts';
import type { PlanContext } from '../../../planner/context.ts';
import type { ClusterStage } from '../../../planner/distribute/stages.ts';
import type { LogicalPlan, Query } from '../../../planner/logical/plan.ts';
import { mapInputs, rewriteWithSources, tablesScannedBy } from '../../../planner/logical/traverse.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { ScannedTable } from '../../../planner/scanned-table.ts';
import type { StageSpec } from '../../cluster-protocol.ts';

function withTables(root: LogicalPlan, replace: (table: ScannedTable) => ScannedTable): LogicalPlan {
  const inTree = (plan: LogicalPlan): LogicalPlan =>
    plan.kind === 'scan' ? { ...plan, table: replace(plan.table) } : mapInputs(plan, inTree);
  return rewriteWithSources(root, inTree);
}

export function specOf({ query, inputs, ...stage }: ClusterStage, context: PlanContext): StageSpec {
  const plan = withTables(query.plan, ({ key }) => ({ key }) as ScannedTable);
  return {
    ...stage,
    plan: serialize({ ...query, plan, columnCount: context.columnCount }),
    tables: tablesScannedBy(query.plan).flatMap(({ key: { name }, estimates: { sharding } }) =>
      sharding ? { name, id: sharding.id } : [],
    ),
    inputs: inputs.map(({ stage, table }) => ({
      stage,
      name: table.key.name,
      columns: table.columns.map(({ name, type }) => ({ name, type })),
    })),
  };
}

/** The catalog has the stage's inputs as temporary tables. */
export function queryOfStage({ plan }: StageSpec, catalog: Catalog, context: PlanContext): Query {
  const { columnCount, ...query }: Query & Pick<PlanContext, 'columnCount'> = deserialize(plan);
  const find = ({ key: { name, isGiven } }: ScannedTable): ScannedTable =>
    context.scanned(required(tableIn(catalog, { name, temporary: isGiven }), `the table ${name}`));
  context.columnCount = columnCount;
  return { ...query, plan: withTables(query.plan, find) };
}
