import type { Value } from '../../core/types/value.ts';
import type { PlanContext } from '../context.ts';
import { Estimator } from '../estimate/estimator.ts';
import type { Query } from '../logical/plan.ts';
import { optimize } from '../optimize.ts';
import { sharedIdsIn } from '../physical/lower.ts';
import type { ScannedTable } from '../scanned-table.ts';
import { Placer } from './place.ts';
import type { ClusterOptions } from './placing.ts';
import { Placing } from './placing.ts';
import { sendFilters } from './send-filters.ts';
import type { ClusterStage } from './stages.ts';
import { cutIntoStages } from './stages.ts';

export interface DistributedPlan {
  readonly stages: readonly ClusterStage[];
  /** If it raises an overflow, only a plan made without `risksOverflow` tells whether the query does. */
  readonly mayOverflow: boolean;
}

/** From a normalized query over a cluster's tables to the stages that its nodes run. `listRows` gives a system table's. */
export function distribute(
  query: Query,
  context: PlanContext,
  options: ClusterOptions,
  listRows: (table: ScannedTable) => readonly (readonly Value[])[],
): DistributedPlan {
  const estimator = new Estimator(context);
  estimator.useSamples();
  const { plan, outputs } = optimize(query, context, estimator);
  const placing = new Placing(context, estimator, options);
  const wanted = new Set(outputs.map(({ column }) => column.id));
  const sharedIds = sharedIdsIn(plan);
  const placed = new Placer(placing, sharedIds, listRows).place(plan, wanted).plan;
  const filtered = context.disabled.has('join-filters') ? placed : sendFilters(placed, wanted, sharedIds, placing);
  const stages = cutIntoStages({ plan: filtered, outputs }, context, estimator);
  return { stages, mayOverflow: placing.hasRiskedOverflow };
}
